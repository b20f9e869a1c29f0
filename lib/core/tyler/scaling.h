// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/support/planar.h"
#include "core/support/special_functions.h"

#include <gnuradio/clutter/core/covariance.h>

#include <boost/math/special_functions/gamma.hpp>

//! From sums of snapshots to covariances.
namespace gr::clutter::core {

//! A robust mean of Mahalanobis distances, which on Gaussian data are Gamma distributed.
class median_scale
{
public:
    //! \param degrees Real numbers in a snapshot.
    template <class Real>
    double mean_of(const simd::basic_planar<Real>& distances,
                   simd::basic_planar<Real>& scratch,
                   index degrees)
    {
        if (std::exchange(d_degrees, degrees) != degrees) {
            const double shape = double(degrees) / 2;
            d_median_over_mean =
                boost::math::gamma_p_inv(shape, 0.5, in_double()) / shape;
        }
        return simd::select(distances, distances.cols() / 2, scratch) /
               d_median_over_mean;
    }

private:
    index d_degrees = 0;
    double d_median_over_mean = 1;
};

//! \param sum The upper triangle of the sum of x x^H over `count` snapshots.
template <class T>
fit_summary store_sample_covariance(const planar_matrix& sum,
                                    index count,
                                    const shrinkage_setting& setting,
                                    matrix_out<T> covariance)
{
    const double shrinkage =
        setting.kind() == shrinkage_setting::rule::fixed ? setting.value() : 0;
    const double share = 1 / double(std::max<index>(count, 1));
    store_hermitian<T>(sum, (1 - shrinkage) * share, covariance);
    covariance.diagonal().array() += shrinkage * share * trace(sum) / double(sum.rows());
    index live_channels = 0;
    for (index i = 0; i < sum.rows(); ++i)
        live_channels += sum.re(i)[i] > 0 ? 1 : 0;
    return { status::ok, shrinkage, 0, std::min(live_channels, count), count };
}

} // namespace gr::clutter::core
