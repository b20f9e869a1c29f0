// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "blocks/internals/tag_route.h"
#include "blocks/runtime/messages.h"

#include <gnuradio/tags.h>

#include <vector>

namespace gr::clutter {

//! What parts a stream from its past, from the mildest to the most severe.
enum class stream_break {
    none,
    window_end, //!< Only the window ends.
    gap,        //!< Samples are missing, but the scene is the same.
    new_scene,  //!< A retune, a new calibration, or a request to start again.
};

//! Follows a radio's `rx_time`, `rx_rate` and `rx_freq` tags on a block's input 0.
class stream_clock
{
public:
    //! \param fixed_rate Overrides `rx_rate` unless it is 0.
    stream_clock(gr::block& block, gr::logger& log, double fixed_rate);

    //! For the block's start().
    void start();
    //! For each call of its work: the blocks upstream may no longer keep their rates.
    void check_rate();

    //! What the tags on the snapshot at `position` say about the stream before it.
    stream_break judge(const std::vector<gr::tag_t>& tags, std::int64_t position) const;
    void follow(const std::vector<gr::tag_t>& tags, std::int64_t position);
    //! Samples went missing without a new `rx_time`.
    void lose_time() { d_time.reset(); }

    std::optional<core::timestamp> time_at(std::int64_t position) const;
    std::optional<double> frequency() const { return d_frequency; }
    //! Snapshots per second, behind whatever has changed the rate since `rx_rate`.
    std::optional<double> rate() const;

private:
    //! By how many snapshots an `rx_time` tag may have been moved on its way.
    double rounding() const;

    gr::block& d_block;
    gr::logger& d_log;
    double d_fixed_rate;
    std::optional<tag_route> d_rate_route;
    std::optional<tag_route> d_time_route;
    std::optional<double> d_rate_factor;
    bool d_keeps_tags = false;
    bool d_has_warned = false;

    std::optional<double> d_rate;
    //! Between the last two times. With no stated rate, it tells regular tags from gaps.
    std::optional<double> d_observed_rate;
    std::optional<double> d_frequency;
    std::optional<core::timestamp> d_time;
    std::int64_t d_time_position = 0;
};

} // namespace gr::clutter
