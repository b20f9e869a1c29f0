// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/anmf/drift_meter.h"

#include "core/anmf/constants.h"
#include "core/support/special_functions.h"
#include "simd/mixtures.h"

#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/trigamma.hpp>

namespace gr::clutter::core {

void drift_meter::observe(const planar_matrix& powers,
                          const Eigen::ArrayXd& loudness,
                          index renewed,
                          double half,
                          double independent)
{
    const index count = powers.cols();
    const double fresh =
        independent * (d_seen > 0 ? std::min(1.0, double(renewed) / double(count)) : 1);
    if (d_seen == 0) {
        d_is_drifting = false;
        d_correlations.setZero(powers.rows() + 1);
        d_spreads.setZero(powers.rows());
    }
    d_enough = chosen::least_steady_windows * independent;
    d_seen = std::min(d_seen + fresh, std::max(chosen::drift_memory, d_enough));

    // Past the lags at which an oversampled stream repeats itself.
    const index lag =
        std::min(std::lround(2 * double(count) / independent) - 1, long(count / 2));
    const double gaussian = std::log(half) - boost::math::digamma(half, in_double()) -
                            1 / (2 * half * independent);
    const auto correlate = [&](index row, const auto& series, double mean) {
        const auto centred = series - mean;
        const double correlation =
            (centred.head(count - lag) * centred.tail(count - lag)).sum() /
            (centred.square().sum() + 1e-12);
        d_correlations[row] += (correlation - d_correlations[row]) * fresh / d_seen;
    };
    correlate(powers.rows(), loudness, loudness.mean());
    simd::sums_of_logs(powers, d_logs);
    for (index j = 0; j < powers.rows(); ++j) {
        const double mean = values(powers, j).mean();
        correlate(j, values(powers, j), mean);
        const double spread =
            std::log(mean) - values(d_logs)[j] / double(count) - gaussian;
        d_spreads[j] += (spread - d_spreads[j]) * fresh / d_seen;
    }
    d_spread_error =
        std::sqrt((boost::math::trigamma(half, in_double()) - 1 / half) / d_seen);
    // By chance, the largest of so many reaches about this many standard errors.
    const double usual = std::sqrt(2 * std::log(double(d_correlations.size())));
    d_is_drifting = d_correlations.maxCoeff() * std::sqrt(d_seen) >
                    usual + (d_is_drifting ? 0 : chosen::drift_sigmas);
}

clutter_change drift_meter::change() const
{
    if (d_seen > 0 && d_is_drifting)
        return clutter_change::drifting;
    return d_seen >= d_enough ? clutter_change::steady : clutter_change::unknown;
}

double drift_meter::level_variance(index filter) const
{
    const double spread = d_spreads[filter];
    const double chance =
        (d_is_drifting ? chosen::spread_sigmas_in_drift : chosen::spread_sigmas) *
        d_spread_error;
    return (d_is_drifting ? chosen::level_variance_in_drift : 0) +
           (spread > chance ? 2 * (spread - chance * chance / spread) : 0);
}

} // namespace gr::clutter::core
