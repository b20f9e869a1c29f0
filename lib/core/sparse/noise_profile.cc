// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/sparse/noise_profile.h"

#include "core/sparse/power_test.h"

namespace gr::clutter::core {

namespace {

constexpr index most_lags = 256;
//! A squared correlation counts from so many times its mean on independent data.
constexpr double significance = 4;

// Each constant stands for an effect that the moments miss, and comes from simulations.
//! The weights are estimates themselves.
constexpr double weighting_noise = 1.28;
//! The search's price has its own allowance for few snapshots.
double correlation_gain(double independent) { return 0.855 * (1 - 0.48 / independent); }
//! The tail lies beyond the third cumulant's reach.
double skew_gain(int parts) { return parts == 2 ? 1.72 : 2.04; }

} // namespace

auto noise_profiler::unevenness_of_power(double shape) const -> unevenness
{
    const auto relative = values(d_energies) / values(d_energies).mean();
    const double second = relative.square().mean() / (1 + 1 / shape);
    const double third = relative.cube().mean() / ((1 + 1 / shape) * (1 + 2 / shape));
    return { second * (1 + weighting_noise / shape), third / (second * second) };
}

auto noise_profiler::unevenness_of_spectrum(const planar_matrix& residual,
                                            index dims,
                                            double shape) -> unevenness
{
    const auto energies = values(d_energies);
    const index count = energies.size();
    auto lengths = resized(d_lengths, count);
    lengths = energies.sqrt();
    const double squares = energies.square().sum();
    std::vector<complex>& correlations = d_correlations;
    correlations.assign(1, 1);
    double sum = 0;
    // A sharp filter's correlation passes through zero, so the lags go on past the first
    // one that chance can explain.
    index end = std::min(count, most_lags);
    for (index lag = 1; lag < end; ++lag) {
        const index pairs = count - lag;
        const double most = (lengths.head(pairs) * lengths.tail(pairs)).sum();
        correlations.push_back(lagged_product(residual, lag) / most);
        const double squared = std::norm(correlations.back());
        const double chance =
            std::min(1 + 2 * std::max(sum, 0.0), double(pairs)) / double(dims * pairs);
        if (lag == 1 && !(squared > significance * chance))
            return {};
        if (squared < chance)
            end = std::min(end, 3 * lag);
        const double overlap =
            (energies.head(pairs) * energies.tail(pairs)).sum() / squares;
        sum += (squared - chance * (1 - squared)) * overlap * (shape + 1) / shape;
    }

    double triples = 0;
    for (index span = 2; span < end; ++span)
        for (index lag = 1; lag < span; ++lag)
            triples += (1 - double(span) / double(count)) *
                       std::real(correlations[lag] * correlations[span - lag] *
                                 std::conj(correlations[span]));
    const double second = 1 + 2 * std::max(sum, 0.0);
    return { second,
             std::clamp((3 * second - 2 + 6 * triples) / (second * second), 1.0, 2.0) };
}

const noise_profile& noise_profiler::measure(planar_matrix& residual,
                                             index dims,
                                             const planar_matrix& signal,
                                             int parts,
                                             double pfa)
{
    const auto count = double(residual.cols());
    noise_profile& profile = d_profile;
    profile.set_regular(residual.cols());
    simd::column_dots(residual, residual, d_energies);
    auto energies = values(d_energies);
    // Without noise, all that is left is rounding error far under the fitted floor.
    if (count < 4 || !(energies.mean() > 1e-2))
        return profile;

    const double shape = double(parts * dims) / 2;
    const double spikiness =
        shape * (energies.square().mean() / std::pow(energies.mean(), 2) - 1);
    unevenness power;
    if (spikiness > 1 + 1.5 * std::sqrt(2 / count)) {
        const auto distances = energies + values(signal);
        profile.weights = (1 + (spikiness - 1) * distances / distances.mean()).inverse();
        profile.weights /= profile.weights.mean();
        profile.power_gain = energies.sum() / (profile.weights * energies).sum();
        resized(d_lengths, residual.cols()) = profile.weights.sqrt();
        scale_columns(residual, d_lengths);
        energies *= profile.weights;
        power = unevenness_of_power(shape);
    }
    const unevenness spectrum = unevenness_of_spectrum(residual, dims, shape);
    double effective =
        count / (power.variance * (1 + correlation_gain(count / spectrum.variance) *
                                           (spectrum.variance - 1)));

    // Fewer equal snapshots match the skewed sum's quantile (Cornish and Fisher).
    const double normal = std::max(1.0, normal_threshold(pfa));
    const double bend = (normal - 1 / normal) / (3 * std::sqrt(parts * effective / 2));
    const double excess_skew =
        skew_gain(parts) * std::max(0.0, power.skew * spectrum.skew - 1);
    effective /= std::pow(1 + excess_skew * bend / (1 + bend / 2), 2);
    profile.effective_snapshots = std::clamp(effective, 1.0, count);
    return profile;
}

} // namespace gr::clutter::core
