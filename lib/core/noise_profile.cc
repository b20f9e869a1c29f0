// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/noise_profile.h"

namespace gr::clutter::core {

namespace {

constexpr index most_lags = 256;

//! The sum over rows and columns of conj(x[d]) x[d + lag].
complex lagged_product(const planar_matrix& x, index lag)
{
    const index length = x.cols() - lag;
    const auto dot = [&](index early, index late) {
        return (values(x, early).head(length) * values(x, late).tail(length)).sum();
    };
    complex sum = 0;
    for (index re = 0, im = x.rows(); re < x.rows(); ++re, ++im) {
        sum += dot(re, re);
        if (x.is_complex())
            sum += complex(dot(im, im), dot(re, im) - dot(im, re));
    }
    return sum;
}

//! The sum of the squared correlations over the lags at which they stand out from chance.
double correlation_sum(const planar_matrix& residual,
                       const Eigen::ArrayXd& energies,
                       double shape)
{
    const index count = energies.size();
    const Eigen::ArrayXd lengths = energies.sqrt();
    double sum = 0;
    for (index lag = 1; lag < std::min(count, most_lags); ++lag) {
        const index pairs = count - lag;
        const double most = (lengths.head(pairs) * lengths.tail(pairs)).sum();
        const double squared = std::norm(lagged_product(residual, lag)) / (most * most);
        const double chance = (1 + 2 * sum) / double(residual.rows() * pairs);
        if (!(squared >= (lag == 1 ? 4 : 1) * chance))
            break;
        sum += squared * (energies.head(pairs) * energies.tail(pairs)).sum() /
               energies.square().sum() * (shape + 1) / shape;
    }
    return sum;
}

} // namespace

noise_profile profile_noise(planar_matrix& residual,
                            const Eigen::ArrayXd& signal,
                            index dim,
                            int parts,
                            double pfa)
{
    const auto count = double(residual.cols());
    noise_profile profile{ Eigen::ArrayXd::Ones(residual.cols()), count };
    planar_matrix scratch;
    simd::column_dots(residual, residual, scratch);
    Eigen::ArrayXd energies = values(scratch);
    // Without noise, all that is left is rounding error far under the fitted floor.
    if (count < 4 || !(energies.mean() > 1e-2))
        return profile;

    // In steady Gaussian noise the energies are Gamma distributed with this shape.
    const double shape = double(parts * residual.rows()) / 2;
    const double spikiness =
        shape * (energies.square().mean() / std::pow(energies.mean(), 2) - 1);
    if (spikiness > 1 + 1.5 * std::sqrt(2 / count)) {
        const Eigen::ArrayXd distances = energies + signal;
        profile.weights = (1 + (spikiness - 1) * distances / distances.mean()).inverse();
        profile.weights /= profile.weights.mean();
        profile.power_gain = energies.sum() / (profile.weights * energies).sum();
        values(scratch) = profile.weights.sqrt();
        scale_columns(residual, scratch);
        energies *= profile.weights;
        profile.effective_snapshots = std::pow(energies.sum(), 2) /
                                      energies.square().sum() * shape /
                                      (shape + 1 - 1 / spikiness);
    }

    const double sum = correlation_sum(residual, energies, shape);
    const double fitted_share = std::min(double(dim) / double(residual.rows()), 2.0);
    const double hidden = std::pow(
        fitted_share, std::min(2.0, 7 * (1 + 2 * sum) / profile.effective_snapshots));
    const double tail =
        (parts == 2 ? 2.1 : 2.7) * (1 + 0.1 * std::max(0.0, std::log10(0.002 / pfa)));
    profile.effective_snapshots =
        std::clamp(profile.effective_snapshots / (1 + tail * sum * hidden), 1.0, count);
    return profile;
}

} // namespace gr::clutter::core
