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
                time_tag = &tag;
            else if (tag.key == keys().rx_freq)
                frequency = to_number(tag.value);
            else if (tag.key == keys().rx_rate && to_number(tag.value) > 0.0)
                rate_tag = &tag;
            else if (tag.key == keys().calibration)
                recalibrated = true;
        }
        if (time_tag != nullptr)
            time = to_timestamp(time_tag->value);
        if (rate_tag != nullptr)
            rate = to_number(rate_tag->value);
    }

    const gr::tag_t* time_tag = nullptr;
    const gr::tag_t* rate_tag = nullptr;
    std::optional<core::timestamp> time;
    std::optional<double> rate;
    std::optional<double> frequency;
    bool recalibrated = false;
};

} // namespace

stream_clock::stream_clock(gr::block& block, gr::logger& log, double fixed_rate)
    : d_block(block),
      d_log(log),
      d_fixed_rate(fixed_rate)
{
    core::require(fixed_rate >= 0 && std::isfinite(fixed_rate), "snapshot_rate",
                  fixed_rate, "above 0, or 0 to follow the rx_rate tags");
}

void stream_clock::start()
{
    tag_route::keep_tags_for(d_block);
    d_keeps_tags = false;
    d_time_route.reset();
    if (d_rate_route && !d_rate_route->leads_to(d_block))
        d_rate_route.reset();
}

void stream_clock::check_rate()
{
    // Other blocks may have grown the buffers upstream while this one started.
    if (!std::exchange(d_keeps_tags, true))
        tag_route::keep_tags_for(d_block);
    if (d_time_route)
        d_time_route->rate(); // Its rounding depends on the rates that this measures.
    d_rate_factor = d_rate_route ? d_rate_route->rate() : std::nullopt;
    if (d_rate_route && !d_rate_factor && d_time && !std::exchange(d_has_warned, true))
        d_log.warn("there are no times while the rate behind {} is not known; "
                   "snapshot_rate can give it",
                   d_rate_route->doubter());
}

std::optional<double> stream_clock::rate() const
{
    if (d_fixed_rate > 0)
        return d_fixed_rate;
    return d_rate && d_rate_factor ? std::optional(*d_rate * *d_rate_factor)
                                   : std::nullopt;
}

double stream_clock::rounding() const
{
    return d_time_route ? d_time_route->rounding(d_block.nitems_read(0)) : 0;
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
        // Both tags may have been moved, and so may those that gave an observed rate.
        const double leeway = 0.5 + (rate() ? 2 : 4) * rounding();
        const bool on_time =
            pace && std::abs((*seen.time - *d_time) * *pace -
                             double(position - d_time_position)) < leeway;
        return on_time ? stream_break::none : stream_break::gap;
    }
    // A radio without a clock shows an overflow only by repeating its other tags.
    return (seen.rate && d_rate) || seen.frequency ? stream_break::gap
                                                   : stream_break::none;
}

void stream_clock::follow(const std::vector<gr::tag_t>& tags, std::int64_t position)
{
    const radio_tags seen(tags);
    const stream_break cause = judge(tags, position);
    if (!seen.time && cause == stream_break::gap)
        lose_time();
    if (seen.time && d_time && *seen.time - *d_time > 0)
        d_observed_rate = double(position - d_time_position) / (*seen.time - *d_time);
    if (seen.time || (seen.rate && seen.rate != d_rate)) {
        const std::optional<core::timestamp> counted = time_at(position);
        d_time = seen.time ? seen.time : counted;
        d_time_position = position;
        // A tag that has been moved corrects the count only by what it can be sure of.
        if (seen.time && counted && rate() && cause == stream_break::none) {
            const double doubt = rounding() / rate().value_or(1);
            d_time = *seen.time + std::clamp(*counted - *seen.time, -doubt, doubt);
        }
    }
    const bool is_first_time = seen.time && !d_time_route;
    const bool is_new_rate =
        seen.rate && d_fixed_rate == 0 && (seen.rate != d_rate || !d_rate_route);
    if (is_first_time)
        d_time_route.emplace(d_block, *seen.time_tag);
    if (is_new_rate)
        d_rate_route.emplace(d_block, *seen.rate_tag);
    if (is_first_time || is_new_rate)
        check_rate();
    if (seen.rate)
        d_rate = seen.rate;
    if (seen.frequency)
        d_frequency = seen.frequency;
}

std::optional<core::timestamp> stream_clock::time_at(std::int64_t position) const
{
    const std::optional<double> pace = rate();
    if (d_time && pace)
        return *d_time + double(position - d_time_position) / *pace;
    // Behind a block whose rate is in doubt, so is the place of a tag.
    return position == d_time_position && !d_rate ? d_time : std::nullopt;
}

} // namespace gr::clutter
