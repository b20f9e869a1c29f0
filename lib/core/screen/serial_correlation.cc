// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/screen/serial_correlation.h"

#include "core/screen/constants.h"

namespace gr::clutter::core {

void serial_correlation::assign(const planar_matrix& series,
                                const planar_matrix& energies,
                                double dims)
{
    d_series = &series;
    d_energies = &energies;
    d_dims = dims;
    resized(d_lengths, count()) = values(energies).sqrt();
    d_correlations.assign(1, 1);
    while (index(d_correlations.size()) < std::min<index>(3, count()))
        measure_next_lag();
}

void serial_correlation::measure_next_lag()
{
    const index pairs = count() - index(d_correlations.size());
    const double most =
        (values(d_lengths).head(pairs) * values(d_lengths).tail(pairs)).sum();
    d_correlations.push_back(most > 0 ? lagged_product(*d_series, count() - pairs) / most
                                      : 0);
}

bool serial_correlation::is_significant() const
{
    return count() > 2 &&
           std::max(std::norm(at(1)), std::norm(at(2))) * d_dims * double(count() - 1) >
               chosen::serial_significance;
}

double serial_correlation::variance_factor(index most_lags, index length, double gain)
{
    constexpr index few_lags = 8; // These are all summed, so that the sum has no bias.
    const auto energies = values(*d_energies);
    const double squares = energies.square().sum();
    double sum = 0;
    // A band's correlation passes through zero, so the lags go on past the first one that
    // chance can explain.
    index end = std::min({ count(), length, most_lags + 1 });
    for (index lag = 1; lag < end && squares > 0; ++lag) {
        if (lag == index(d_correlations.size()))
            measure_next_lag();
        const index pairs = count() - lag;
        const double squared = std::norm(at(lag));
        const double chance = std::min(1 + 2 * std::max(sum, 0.0), double(pairs)) /
                              (d_dims * double(pairs));
        if (most_lags > few_lags && lag > 1 && squared < chance)
            end = std::min(end, 3 * lag);
        const double overlap =
            length < count()
                ? 1 - double(lag) / double(length)
                : (energies.head(pairs) * energies.tail(pairs)).sum() / squares;
        sum += (squared - chance * (1 - std::min(squared, 1.0))) * overlap * gain;
    }
    return 1 + 2 * sum;
}

double serial_correlation::redundancy(index length, double gain)
{
    constexpr index most_lags = 256;
    return is_significant() ? std::max(1.0, variance_factor(most_lags, length, gain)) : 1;
}

// From the trace of the cube of the snapshots' correlation matrix.
double serial_correlation::skew_factor(double variance_factor) const
{
    double triples = 0;
    for (index span = 2; variance_factor > 1 && span < index(d_correlations.size());
         ++span)
        for (index lag = 1; lag < span; ++lag)
            triples += (1 - double(span) / double(count())) *
                       std::real(at(lag) * at(span - lag) * std::conj(at(span)));
    return std::clamp((3 * variance_factor - 2 + 6 * triples) /
                          (variance_factor * variance_factor),
                      1.0, 2.0);
}

} // namespace gr::clutter::core
