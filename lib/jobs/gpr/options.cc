// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/jobs/gpr.h>

#include "core/support/require.h"

namespace gr::clutter::gpr {

void gpr_sampling::check() const
{
    // Far beyond any radar, and close enough for every derived size to stay in range.
    constexpr double least_step = 1e-6;
    constexpr double most_step = 1e6;
    require_between("samples", samples, least_samples, most_samples);
    require(dt_ns >= least_step && dt_ns <= most_step, "dt_ns", dt_ns, "from ",
            least_step, " to ", most_step);
    require(dx_m >= least_step && dx_m <= most_step, "dx_m", dx_m, "from ", least_step,
            " to ", most_step);
}

void gpr_sampling::check_frequency(double frequency_mhz) const
{
    const double sample_rate_mhz = 1e3 / dt_ns;
    const double one_cycle_a_trace = sample_rate_mhz / double(samples);
    require(frequency_mhz >= one_cycle_a_trace && frequency_mhz <= sample_rate_mhz / 2,
            "frequency_mhz", frequency_mhz, "from ", one_cycle_a_trace, " to ",
            sample_rate_mhz / 2, " at this sampling");
}

gpr_method gpr_method_named(const std::string& name)
{
    return choice_named<gpr_method>("method", name, { "anmf", "paper", "stack" });
}

gpr_background gpr_background_named(const std::string& name)
{
    return choice_named<gpr_background>("background", name, { "median", "mean", "none" });
}

} // namespace gr::clutter::gpr
