// SPDX-License-Identifier: GPL-3.0-or-later

#include "jobs/array/offsets.h"

#include "core/screen/screen.h"
#include "core/support/dense.h"
#include "core/support/numerics.h"
#include "core/support/require.h"
#include "jobs/array/constants.h"

namespace gr::clutter::array {

namespace {

Eigen::ArrayXd usable_powers(const Eigen::VectorXcd& samples)
{
    return samples.array().abs2().unaryExpr(
        [](double power) { return is_usable(power) ? power : 0; });
}

//! Of the samples that are there: a source may come in bursts, with zeros between.
double median_power(const Eigen::ArrayXd& powers)
{
    Eigen::ArrayXd present((powers > 0).count());
    std::copy_if(powers.begin(), powers.end(), present.begin(),
                 [](double power) { return power > 0; });
    return present.size() > 0 ? median(present) : 0;
}

} // namespace

Eigen::VectorXcd centred(const Eigen::VectorXcd& samples)
{
    const Eigen::ArrayXd powers = usable_powers(samples);
    const auto is_usual =
        (powers > 0 && powers <= chosen::burst_over_median * median_power(powers)).eval();
    const complex offset =
        is_usual.select(samples, 0).sum() / double(std::max<index>(1, is_usual.count()));
    return (powers > 0).select(samples.array() - offset, samples);
}

void remove_offsets(matrix<complex>& snapshots)
{
    matrix<complex> rest(snapshots.rows(), snapshots.cols());
    for (index i = 0; i < rest.rows(); ++i)
        rest.row(i) = centred(snapshots.row(i));
    const auto finite = [](const complex& x) {
        return is_usable(std::norm(x)) ? x : 0.0;
    };
    const Eigen::VectorXcd offsets =
        (snapshots - rest).unaryExpr(finite).rowwise().mean();
    const matrix<complex> usable = rest.unaryExpr(finite);
    const matrix<complex> gram = product(usable, usable.adjoint()) / double(rest.cols());
    const Eigen::VectorXd powers =
        gram.diagonal().real().cwiseMax(1e-12 * offsets.cwiseAbs2());
    const index related = (gram.array().abs2() >
                           chosen::least_related * (powers * powers.transpose()).array())
                              .count();

    const double strength = median(offsets.array().abs2() / powers.array().max(1e-300));
    const bool is_carrier =
        strength > (related > rest.rows() ? chosen::carrier_beside_source
                                          : chosen::carrier_alone) &&
        distance_between(offsets, Eigen::VectorXcd::Ones(offsets.size())) >
            chosen::least_carrier_tilt;
    if (!is_carrier)
        snapshots = std::move(rest);
}

index first_live_channel(matrix_in<complex> snapshots)
{
    Eigen::ArrayXd powers(snapshots.rows());
    for (index i = 0; i < powers.size(); ++i)
        powers[i] = median_power(usable_powers(centred(snapshots.row(i))));
    return first_live_antenna(powers);
}

} // namespace gr::clutter::array
