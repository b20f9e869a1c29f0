// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/types.h>

#include <algorithm>
#include <numeric>
#include <optional>
#include <vector>

//! Small formulas that several jobs share.
namespace gr::clutter::core {

inline std::vector<index> first_indices(index count)
{
    std::vector<index> indices(count);
    std::iota(indices.begin(), indices.end(), 0);
    return indices;
}

//! Of at least one value.
double quantile(const Eigen::Ref<const Eigen::ArrayXd>& sample, double share);

//! The last value at or under that quantile, which is several times quicker to find.
float order_statistic(const Eigen::Ref<const Eigen::ArrayXf>& sample, double share);

inline double median(const Eigen::Ref<const Eigen::ArrayXd>& sample)
{
    return quantile(sample, 0.5);
}

//! The vertex of the parabola through values at -1, 0 and 1, if that is a minimum.
inline std::optional<double> vertex_between(double before, double at, double after)
{
    const double curvature = before - 2 * at + after;
    return curvature > 0 ? std::optional((before - after) / (2 * curvature))
                         : std::nullopt;
}

//! The squared cosine between two vectors.
inline double coherence(const Eigen::Ref<const Eigen::VectorXcd>& a,
                        const Eigen::Ref<const Eigen::VectorXcd>& b)
{
    return std::norm(a.dot(b)) / (a.squaredNorm() * b.squaredNorm());
}

//! The squared sine.
inline double distance_between(const Eigen::Ref<const Eigen::VectorXcd>& a,
                               const Eigen::Ref<const Eigen::VectorXcd>& b)
{
    return 1 - coherence(a, b);
}

} // namespace gr::clutter::core
