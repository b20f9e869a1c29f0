// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/support/numerics.h"

#include "core/support/planar.h"

namespace gr::clutter::core {

double quantile(const Eigen::Ref<const Eigen::ArrayXd>& sample, double share)
{
    thread_local planar_matrix copy;
    thread_local planar_matrix scratch;
    resized(copy, sample.size()) = sample;
    const double place = share * double(sample.size() - 1);
    const double below = simd::select(copy, index(place), scratch);
    const double rest = place - std::floor(place);
    return rest == 0
               ? below
               : below + rest * (simd::select(copy, index(place) + 1, scratch) - below);
}

float order_statistic(const Eigen::Ref<const Eigen::ArrayXf>& sample, double share)
{
    thread_local planar_floats copy;
    thread_local planar_floats scratch;
    resized(copy, sample.size()) = sample;
    return simd::select(copy, index(share * double(sample.size() - 1)), scratch);
}

} // namespace gr::clutter::core
