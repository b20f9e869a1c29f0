// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/jobs/radar.h>

#include <cmath>

namespace gr::clutter::radar {

// The ANMF's tail is (1 - t)^n, and the threshold tells n.
bool is_clear_of_chance(double statistic, double threshold, double pfa, double tests)
{
    // A peak between the points of the grid, and a fit's error, lengthen that tail.
    constexpr double exponent_share = 0.8;
    constexpr double most_chance = 0.05;
    const auto log_rest = [](double t) {
        return std::log(std::clamp(1 - t, 1e-12, 1 - 1e-12));
    };
    const double exponent = exponent_share * log_rest(statistic) / log_rest(threshold);
    return tests * std::pow(pfa, exponent) < most_chance;
}

} // namespace gr::clutter::radar
