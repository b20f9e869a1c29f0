// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/core/radar.h>

#include "core/require.h"

namespace gr::clutter::core {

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

void radar_units::check() const
{
    for (const auto& [name, value] : { std::pair{ "prf", prf },
                                       { "frequency", frequency },
                                       { "sample_rate", sample_rate } }) {
        if (value)
            require(*value > 0 && std::isfinite(*value), name, *value, "above 0");
    }
    require(std::isfinite(first_range_m), "first_range_m", first_range_m, "finite");
}

double radar_units::doppler_hz(const radar_target& target) const
{
    return target.doppler * prf.value_or(1);
}

std::optional<double> radar_units::range_m(const radar_target& target) const
{
    if (!sample_rate)
        return std::nullopt;
    return first_range_m + double(target.cell) * speed_of_light / (2 * *sample_rate);
}

std::optional<double> radar_units::velocity_mps(const radar_target& target) const
{
    if (!prf || !frequency)
        return std::nullopt;
    return doppler_hz(target) * speed_of_light / (2 * *frequency);
}

} // namespace gr::clutter::core
