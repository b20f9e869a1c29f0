// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/jobs/radar.h>

#include "core/support/require.h"

namespace gr::clutter::radar {

index burst_shape::pulse_limit() const
{
    return std::min(most_pulses, std::min(most_dim, most_values / cells) / channels);
}

void burst_shape::check() const
{
    require_between("pulses", pulses, 1, most_pulses);
    require_between("channels", channels, 1, most_channels);
    require_between("pulses times channels", dim(), 2, most_dim);
    require_between("cells", cells, 1, most_values / dim());
}

radar_options radar_units::tune(radar_options options) const
{
    for (const auto& [name, value] : { std::pair{ "prf", prf },
                                       { "frequency", frequency },
                                       { "sample_rate", sample_rate } }) {
        if (value)
            require(*value > 0 && std::isfinite(*value), name, *value, "above 0");
    }
    // No radar works under this, and any carrier in MHz or GHz is under it.
    constexpr double least_frequency = 1e6;
    require(!frequency || *frequency >= least_frequency, "frequency",
            frequency.value_or(0), "at least ", least_frequency,
            ": it is in Hz, not in MHz or GHz");
    require(std::isfinite(first_range_m), "first_range_m", first_range_m, "finite");
    if (frequency)
        options.array.frequency = frequency;
    return options;
}

detection radar_units::describe(const radar_target& target, index frame) const
{
    detection found{ target.bin, target.statistic, target.threshold };
    found.frame = frame;
    found.cell = target.cell;
    found.power_db = decibels(target.power);
    found.azimuth_deg = target.azimuth_deg;
    const double doppler = target.doppler * prf.value_or(1);
    found.doppler_hz = doppler;
    if (sample_rate)
        found.range_m =
            first_range_m + double(target.cell) * speed_of_light / (2 * *sample_rate);
    if (prf && frequency)
        found.velocity_mps = doppler * speed_of_light / (2 * *frequency);
    return found;
}

} // namespace gr::clutter::radar
