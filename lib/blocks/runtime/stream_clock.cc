// SPDX-License-Identifier: GPL-3.0-or-later

#include "blocks/runtime/stream_clock.h"

#include "core/support/require.h"

namespace gr::clutter {

namespace {

struct radio_tags {
    explicit radio_tags(const std::vector<gr::tag_t>& tags)
    {
        for (const gr::tag_t& tag : tags) {
            if (tag.key == keys().rx_time)
                time = to_timestamp(tag.value);
            else if (tag.key == keys().rx_freq)
                frequency = to_number(tag.value);
            else if (tag.key == keys().rx_rate && to_number(tag.value) > 0.0)
                rate = to_number(tag.value);
            else if (tag.key == keys().calibration)
                recalibrated = true;
        }
    }

    std::optional<core::timestamp> time;
    std::optional<double> rate;
    std::optional<double> frequency;
    bool recalibrated = false;
};

} // namespace

stream_clock::stream_clock(double fixed_rate) : d_fixed_rate(fixed_rate)
{
    core::require(fixed_rate >= 0 && std::isfinite(fixed_rate), "snapshot_rate",
                  fixed_rate, "above 0, or 0 to follow the rx_rate tags");
}

stream_break stream_clock::judge(const std::vector<gr::tag_t>& tags,
                                 std::int64_t position) const
{
    const radio_tags seen(tags);
    if (seen.recalibrated || (seen.frequency && seen.frequency != d_frequency) ||
        (seen.rate && d_rate && seen.rate != d_rate))
        return stream_break::new_scene;
    if (seen.time && d_time) {
        const std::optional<double> pace = rate() ? rate() : d_observed_rate;
        const bool on_time = pace && std::abs((*seen.time - *d_time) * *pace -
                                              double(position - d_time_position)) < 0.5;
        return on_time ? stream_break::none : stream_break::gap;
    }
    // A radio without a clock shows an overflow only by repeating its other tags.
    return (seen.rate && d_rate) || seen.frequency ? stream_break::gap
                                                   : stream_break::none;
}

void stream_clock::follow(const std::vector<gr::tag_t>& tags, std::int64_t position)
{
    const radio_tags seen(tags);
    if (!seen.time && judge(tags, position) == stream_break::gap)
        lose_time();
    if (seen.time && d_time && *seen.time - *d_time > 0)
        d_observed_rate = double(position - d_time_position) / (*seen.time - *d_time);
    if (seen.time || (seen.rate && seen.rate != d_rate)) {
        d_time = seen.time ? seen.time : time_at(position);
        d_time_position = position;
    }
    if (seen.rate)
        d_rate = seen.rate;
    if (seen.frequency)
        d_frequency = seen.frequency;
}

std::optional<core::timestamp> stream_clock::time_at(std::int64_t position) const
{
    if (!d_time || position == d_time_position)
        return d_time;
    if (!rate())
        return std::nullopt;
    return *d_time + double(position - d_time_position) / *rate();
}

} // namespace gr::clutter
