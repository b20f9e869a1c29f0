// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/tyler/centring.h"

#include "core/tyler/constants.h"

namespace gr::clutter::core {

// Chance gives a mean the share N / K of its whitened dimension. A further sqrt(N / K)
// lifts an eigenvalue out of the noise's.
bool window_centring::is_visible(const planar_matrix& factor, index count)
{
    simd::whiten(factor, d_mean, d_whitened_mean, d_share);
    const double chance = double(factor.rows()) / double(count);
    return !(d_share.re()[0] < chance + std::sqrt(chance) / 2);
}

bool window_centring::find_mean(const planar_floats& window,
                                index count,
                                planar_matrix& covariance)
{
    const index dim = window.rows();
    if (count < 2 * dim)
        return false;
    covariance.add_to_diagonal(1e-9 * trace(covariance));
    if (!simd::cholesky(covariance))
        return false;
    d_mean.resize(dim, 1, window.is_complex());
    for (index line = 0; line < lines_of(window); ++line)
        d_mean.re(line)[0] = values(window, line).head(count).mean();
    if (!is_visible(covariance, count))
        return false;

    // Bursts and bad snapshots would shift the mean, so it is taken again without them.
    simd::narrow(covariance, d_factor);
    simd::whiten(d_factor, window, d_whitened, d_distances);
    const auto farthest = float(chosen::burst_distance * double(dim));
    auto weights = resized(d_weights, count);
    weights = values(d_distances).head(count).unaryExpr([&](float distance) {
        return float((distance > 0) & (distance < farthest));
    });
    const float kept = weights.sum();
    if (kept == 0)
        return false;
    for (index line = 0; line < lines_of(window); ++line) {
        const auto samples = values(window, line).head(count);
        float sum = (weights * samples).sum();
        if (!std::isfinite(sum))
            sum = (weights > 0).select(samples, 0).sum();
        d_mean.re(line)[0] = sum / kept;
    }
    resized(d_is_present, window.cols()) = (values(d_distances) != 0).cast<float>();
    return is_visible(covariance, count);
}

void window_centring::subtract_mean(const planar_floats& window,
                                    planar_floats& centred) const
{
    for_each_line(centred, [&](auto line, index i) {
        line = values(window, i) - float(d_mean.re(i)[0]) * values(d_is_present);
    });
}

} // namespace gr::clutter::core
