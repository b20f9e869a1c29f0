// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/tyler/snapshot_worth.h"

#include "core/support/require.h"

namespace gr::clutter::core {

double snapshot_worth::of(const planar_floats& snapshots,
                          index usable,
                          const planar_matrix& covariance)
{
    constexpr index stretch_values = 512;
    constexpr double significance = 8;

    const index dim = snapshots.rows();
    const auto count = double(usable);
    if (usable < std::max<index>(16, 2 * dim))
        return count;
    d_factor.assign(covariance);
    d_factor.add_to_diagonal(1e-9 * trace(covariance));
    if (!simd::cholesky(d_factor))
        return count;

    // Without noise, the correlation is the signals' own, and nothing can pass for them.
    const double least = 1e-8 * trace(covariance);
    for (index i = 0; i < dim; ++i) {
        if (std::pow(d_factor.re(i)[i], 2) < least && covariance.re(i)[i] > least)
            return count;
    }

    // Whitened, so that the noise counts and not the strongest source.
    const index length = std::min(usable, std::max<index>(32, stretch_values / dim));
    copy_columns(snapshots, length, d_stretch);
    simd::whiten(d_factor, d_stretch, d_stretch, d_energies);
    // Of unit length, so that no burst rules; bad snapshots drop out.
    auto scales = values(d_energies);
    scales = scales.unaryExpr(
        [](double energy) { return is_usable(energy) ? 1 / std::sqrt(energy) : 0; });
    for_each_line(d_stretch, [&](auto line, index) {
        line = (scales > 0).select(line * scales, 0);
    });
    const auto pairs =
        double((scales.head(length - 1) * scales.tail(length - 1) > 0).count());
    const double squared =
        std::min(1.0, std::norm(lagged_product(d_stretch, 1) / std::max(pairs, 1.0)));
    if (!(squared * double(dim) * pairs > significance))
        return count;
    // The first holds for one pole; a sharp filter leaves more than the second.
    return std::max({ 1.0, count * (1 - squared) / (1 + squared),
                      count * std::sqrt(1 - squared) / 4 });
}

} // namespace gr::clutter::core
