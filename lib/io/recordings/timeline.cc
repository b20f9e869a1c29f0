// SPDX-License-Identifier: GPL-3.0-or-later

#include "io/recordings/timeline.h"

namespace gr::clutter::io {

namespace {

constexpr double most_position = 1e18;
constexpr double longest_s = 1e12;
//! Times that are coarser than milliseconds may well be round by design.
constexpr double coarsest_rounding_s = 2e-3;

//! Follows a file's captures, and tells how many samples were lost before each.
class loss_counter
{
public:
    loss_counter(const dataset& set, bool are_times_exact)
        : d_rate(set.facts.sample_rate),
          d_resolution(set.time_resolution),
          d_are_times_exact(are_times_exact),
          d_time(set.captures[0].time),
          d_first_count(set.captures[0].counter.value_or(0))
    {
    }

    /*!
     * Returns the capture's position, and sets its time and `follows_loss`.
     * \param position Where it would be with nothing lost.
     */
    std::int64_t place(capture& next, std::int64_t position)
    {
        const std::optional<std::int64_t> counted = counted_loss(next, position);
        const std::optional<double> lost =
            counted ? double(*counted) : timed_loss(next, position);
        const bool is_known = lost >= 0.0 && *lost + double(position) < most_position;
        next.follows_loss |= lost != 0.0;
        if (is_known)
            position += std::llround(*lost);
        // A count is exact, so it outlives the stamps that merely agree with it.
        const bool runs_on = is_known && (counted || !next.follows_loss);
        if (!runs_on || (next.time && (!d_time || !d_rate))) {
            d_time = next.time;
            d_time_position = position;
        }
        next.time = time_after(d_time, position - d_time_position, d_rate);
        if (next.counter)
            d_first_count = *next.counter - position;
        return position;
    }

    //! Small gaps pass for rounding until they add up. Rounding never does.
    bool has_seen_creep() const { return d_has_seen_creep; }

private:
    std::optional<std::int64_t> counted_loss(const capture& next,
                                             std::int64_t position) const
    {
        if (!next.counter)
            return std::nullopt;
        const std::int64_t counted = *next.counter - d_first_count;
        if (next.time && d_time && d_rate &&
            !clocks_agree(double(counted - d_time_position) / *d_rate,
                          *next.time - *d_time, d_resolution))
            return std::nullopt;
        return counted - position;
    }

    //! Empty if there may be a loss of any length.
    std::optional<double> timed_loss(const capture& next, std::int64_t position)
    {
        if (!next.time || !d_time)
            return 0;
        if (!d_rate)
            return std::nullopt;
        const double elapsed = double(position - d_time_position) / *d_rate;
        const double late = (*next.time - *d_time) - elapsed;
        const double last_digits = std::abs(late) / d_resolution;
        d_has_seen_creep |= last_digits >= 0.999 && last_digits < 2;
        // A gap is likelier than a rounding that would be most of the interval.
        const bool is_rounding =
            !d_are_times_exact && last_digits < 0.999 &&
            (late < 0 || (late < elapsed / 2 && d_resolution < coarsest_rounding_s));
        return is_rounding ? 0 : std::round(late * *d_rate);
    }

    const std::optional<double> d_rate;
    const double d_resolution;
    const bool d_are_times_exact;
    bool d_has_seen_creep = false;
    std::optional<core::timestamp> d_time;
    std::int64_t d_time_position = 0;
    std::int64_t d_first_count; //!< The counter at position 0.
};

bool continues(const capture& earlier, const capture& next)
{
    return !next.follows_loss && next.frequency == earlier.frequency &&
           next.phase_offset_deg == earlier.phase_offset_deg &&
           next.is_calibration == earlier.is_calibration;
}

std::vector<span> follow_captures(const dataset& set, loss_counter& counter)
{
    std::vector<span> spans;
    std::int64_t position = 0;
    for (auto each = set.captures.begin();
         each != set.captures.end() && each->first_sample < set.facts.samples; ++each) {
        capture next = *each;
        if (each != set.captures.begin())
            position = counter.place(next, position);
        const std::int64_t end =
            each + 1 == set.captures.end() ? set.facts.samples : (each + 1)->first_sample;
        const std::int64_t count = std::min(end, set.facts.samples) - next.first_sample;
        if (spans.empty() || !continues(spans.back().start, next))
            spans.push_back({ position, 0, next });
        span& last = spans.back();
        if (!last.start.time)
            last.start.time = time_after(next.time, -last.count, set.facts.sample_rate);
        last.count += count;
        position += count;
    }
    return spans;
}

} // namespace

std::vector<span> spans_of(const dataset& set)
{
    loss_counter lenient(set, false);
    std::vector<span> spans = follow_captures(set, lenient);
    if (!lenient.has_seen_creep())
        return spans;
    loss_counter exact(set, true);
    return follow_captures(set, exact);
}

const span* span_at(const std::vector<span>& spans, std::int64_t position)
{
    const auto found =
        std::partition_point(spans.begin(), spans.end(),
                             [&](const span& each) { return each.end() <= position; });
    return found != spans.end() && found->position <= position ? &*found : nullptr;
}

std::optional<core::timestamp> time_after(const std::optional<core::timestamp>& time,
                                          std::int64_t samples,
                                          const std::optional<double>& rate)
{
    if (!time || samples == 0)
        return time;
    if (!rate || std::abs(double(samples) / *rate) > longest_s)
        return std::nullopt;
    return *time + double(samples) / *rate;
}

bool clocks_agree(double counted_s, double stamped_s, double resolution_s)
{
    constexpr double latency_s = 0.1;
    constexpr double drift = 1e-4;
    return std::abs(counted_s - stamped_s) <
           latency_s + resolution_s + drift * std::abs(counted_s);
}

} // namespace gr::clutter::io
