// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/burst_framer.h>

#include <optional>

namespace gr::clutter {

using core::index;

/*!
 * Says which samples of a stream make up the pulses of a burst.
 *
 * It counts in ticks of the radio's clock, which go on through the samples that are lost.
 */
class pulse_timing
{
public:
    //! \param window The samples that are kept of each pulse.
    pulse_timing(index pulses, index window, const framing_options& options);

    //! Samples from pulse to pulse. Tagged pulses may be further apart.
    double period() const { return d_period; }
    //! Samples from a pulse's start to the first that is kept.
    index delay() const { return d_delay; }
    //! Whether the samples that are kept of a burst follow each other.
    bool is_gapless() const { return !d_tagged_pulses && d_period == double(d_window); }
    //! The pulse of the burst that is being gathered or awaited.
    index pulse() const { return d_pulse; }
    //! The samples of it that are held; if negative, those to skip before its first.
    index offset() const;
    //! Passes samples that are all skipped or all kept. True if they complete a pulse.
    bool advance(index count);

    //! A tag on the next sample.
    void mark(bool starts_burst);
    //! \param lost How many samples are missing before the next one, if that is known.
    void bridge(std::optional<index> lost);
    //! Takes up the rhythm of a pulse that started so many samples before the next one.
    void started_ago(index samples);
    //! Gives up the burst under way, and keeps the pulses' rhythm.
    void abandon();

    std::uint64_t dropped_bursts() const { return d_dropped; }
    std::uint64_t blind_restarts() const { return d_blind; }

private:
    bool follows_tags() const { return d_tagged_pulses || d_tagged_bursts; }
    void drop_burst();
    void seek_pulse();

    const index d_pulses;
    const index d_window;
    const double d_period;
    const index d_delay;
    const bool d_tagged_pulses;
    const bool d_tagged_bursts;

    //! Ticks since the pulse's start, or less than 0 before it. Empty until a tag comes.
    std::optional<double> d_phase;
    index d_pulse = 0;
    index d_since_mark = 0;
    index d_first_interval = 0;
    std::uint64_t d_dropped = 0;
    std::uint64_t d_blind = 0;
};

} // namespace gr::clutter
