// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/jobs/radar/front_ends.h>

#include "blocks/radar/pulse_timing.h"
#include "blocks/runtime/snapshot_block.h"

namespace gr::clutter {

//! A buffer that holds a whole burst saves a wake-up for every few cells.
constexpr long most_burst_buffer_bytes = 1 << 22;

//! In the dictionary of the tag `burst`: the number of the burst's first cell.
inline pmt::pmt_t first_cell_key() { return pmt::mp("first_cell"); }

//! Takes as many snapshots as `room` has columns.
template <class Columns>
void read_samples(const snapshot_ports<gr_complex>& ports,
                  const gr_vector_const_void_star& inputs,
                  index offset,
                  Columns room)
{
    // One copy of it all is several times quicker than one for each short column.
    if (ports.streams)
        ports.read<gr_complex>(inputs, offset, room);
    else
        std::copy_n(static_cast<const gr_complex*>(inputs[0]) + offset * ports.dim,
                    room.size(), room.data());
}

//! Gathers a radar's frames from a stream, and has a front end form each into a burst.
template <class Interface>
class framing_block : public snapshot_block<Interface, gr_complex>
{
public:
    std::uint64_t dropped_bursts() const final
    {
        const auto guard = this->lock();
        return d_timing.dropped_bursts();
    }

    std::uint64_t blind_restarts() const final
    {
        const auto guard = this->lock();
        return d_timing.blind_restarts();
    }

protected:
    framing_block(const std::string& name,
                  const std::shared_ptr<radar::front_end>& front,
                  const framing_options& framing,
                  const input_options& input,
                  gr::io_signature::sptr outputs)
        : snapshot_block<Interface, gr_complex>(
              name, front->layout().channels, input, std::move(outputs)),
          d_front(front),
          d_framing(framing),
          d_pulse_key(key_or_none(framing.pulse_tag)),
          d_start_key(key_or_none(framing.burst_tag)),
          d_frame(front->layout().channels, front->layout().samples()),
          d_timing(front->layout().pulses, front->layout().window, framing)
    {
        const auto cells = double(front->shape().cells);
        this->outputs_per_input =
            cells / double(front->layout().pulses) / d_timing.period();
        this->most_lag = cells + double(d_timing.delay()) * this->outputs_per_input;
        ask_for_roomy_outputs(*this, 2 * front->shape().cells, most_burst_buffer_bytes);
        if (framing.find_leakage) {
            constexpr double periods = 3;
            const auto length =
                index(periods * d_timing.period()) + framing.waveform.size();
            core::require_window("three periods, to find the leakage in", length,
                                 d_frame.rows());
            d_leakage.resize(d_frame.rows(), length);
            d_sought = 0;
        }
    }

    //! Returns how many output items it made ready. The burst lasts until they are out.
    virtual index use(const radar::front_end::result& formed,
                      const stream_place& start) = 0;

    //! Whether use() leaves the burst to be read after the input has moved on.
    virtual bool keeps_burst() const = 0;

    const pulse_timing& timing() const { return d_timing; }
    index first_cell() const { return d_framing.delay; }

    void restart(stream_break cause) override
    {
        if (cause == stream_break::window_end)
            return; // The stream has ended, unless a restart follows as a gap.
        if (cause == stream_break::new_scene)
            d_timing.abandon();
        if (!d_break || cause == stream_break::gap)
            d_break = { cause, this->place_of(d_next).time, this->snapshot_rate() };
    }

private:
    static pmt::pmt_t key_or_none(const std::string& name)
    {
        return name.empty() ? pmt::PMT_EOF : pmt::mp(name);
    }

    //! What the clock said at a break, before it saw the tags that follow it.
    struct interruption {
        stream_break cause;
        std::optional<core::timestamp> time;
        std::optional<double> rate;
    };

    //! \param is_timed Whether the next sample has an `rx_time` of its own.
    void bridge_break(bool is_timed)
    {
        if (!d_break)
            return;
        const auto [cause, expected, rate] = *d_break;
        d_break.reset();
        const auto time = this->place_of(d_next).time;
        std::optional<index> lost;
        if (is_timed && time && expected && rate &&
            std::abs(this->snapshot_rate().value_or(0) / *rate - 1) < 1e-9) {
            const double samples = std::round((*time - *expected) * *rate);
            if (samples >= 0 && samples < 1e15)
                lost = static_cast<index>(samples);
        } else if (cause == stream_break::new_scene && !(is_timed && expected)) {
            lost = 0;
        }
        const std::uint64_t blind = d_timing.blind_restarts();
        d_timing.bridge(lost);
        if (d_timing.blind_restarts() == blind)
            return;
        if (d_leakage.size() > 0)
            d_sought = 0;
        else if (blind == 0 && d_front->layout().pulses > 1)
            this->d_logger->warn(
                "an unknown number of samples was lost, so ranges may be off; "
                "the stream needs rx_time and a rate, or a pulse tag");
    }

    void follow(const std::vector<gr::tag_t>& tags) override
    {
        const auto has = [&](const pmt::pmt_t& key) {
            return std::any_of(tags.begin(), tags.end(),
                               [&](const gr::tag_t& tag) { return tag.key == key; });
        };
        bridge_break(has(keys().rx_time));
        if (has(d_start_key) || has(d_pulse_key))
            d_timing.mark(has(d_start_key));
        // The input's times and rate do not hold for cells.
        for (const gr::tag_t& tag : tags) {
            if (tag.key != keys().rx_time && tag.key != keys().rx_rate &&
                tag.key != keys().burst && tag.key != d_pulse_key &&
                tag.key != d_start_key)
                d_held_tags[tag.key] = tag;
        }
    }

    index take(const snapshot_ports<gr_complex>& ports,
               const gr_vector_const_void_star& inputs,
               index offset,
               index count) final
    {
        bridge_break(false);
        if (d_sought) {
            count = std::min(count, d_leakage.cols() - *d_sought);
            read_samples(ports, inputs, offset, d_leakage.middleCols(*d_sought, count));
            d_next += count;
            if ((*d_sought += count) == d_leakage.cols())
                seek_leakage();
            return count;
        }

        const index window = d_front->layout().window;
        const index held = d_timing.offset();
        if (held == 0 && d_timing.pulse() == 0) {
            d_start = this->place_of(d_next - d_timing.delay());
            if (!ports.streams &&
                take_in_place(static_cast<const gr_complex*>(inputs[0]) +
                                  offset * ports.dim,
                              count))
                return d_frame.cols();
        }
        count = std::min(count, held < 0 ? -held : window - held);
        if (held >= 0)
            read_samples(ports, inputs, offset,
                         d_frame.middleCols(d_timing.pulse() * window + held, count));
        if (pass(count))
            complete(d_front->form(d_frame));
        return count;
    }

    //! A whole frame that lies in the input's buffer may need no copy.
    bool take_in_place(const gr_complex* samples, index count)
    {
        if (count < d_frame.cols() || !d_timing.is_gapless() || keeps_burst())
            return false;
        const std::optional<radar::front_end::result> formed = d_front->view(samples);
        if (!formed)
            return false;
        while (!pass(d_front->layout().window)) {
        }
        complete(*formed);
        return true;
    }

    //! Returns whether these samples end a frame.
    bool pass(index count)
    {
        d_next += count;
        if (d_timing.dropped_bursts() > 0)
            this->raise(core::status::dropped_snapshots);
        return d_timing.advance(count) && d_timing.pulse() == 0;
    }

    void seek_leakage()
    {
        const auto start =
            radar::find_leakage(d_leakage, d_timing.period(), d_framing.waveform);
        d_sought = start ? std::nullopt : std::optional<index>(0);
        if (start)
            d_timing.started_ago(d_leakage.cols() - *start);
        else
            this->raise(core::status::no_estimate);
    }

    // A block without outputs is not called again once its input has ended.
    void complete(const radar::front_end::result& formed)
    {
        this->count_bad_snapshots(formed.bad_samples);
        if (formed.bad_samples > 0)
            this->raise(core::status::dropped_snapshots);
        const auto tags = std::exchange(d_held_tags, {});
        d_ready = use(formed, d_start);
        if (d_ready == 0)
            return;
        const index first = this->output_position();
        this->tag_output(first, keys().burst,
                         pmt::dict_add(d_start.to_dict(), first_cell_key(),
                                       pmt::from_long(first_cell())));
        if (d_start.time)
            this->tag_output(first, keys().rx_time, to_pmt(*d_start.time));
        for (const auto& held : tags)
            this->forward(held.second, first);
    }

    index process(bool /*draining*/) final { return std::exchange(d_ready, 0); }

    const std::shared_ptr<radar::front_end> d_front;
    const framing_options d_framing;
    const pmt::pmt_t d_pulse_key;
    const pmt::pmt_t d_start_key;
    core::matrix<gr_complex> d_frame;
    pulse_timing d_timing;
    core::matrix<gr_complex> d_leakage;
    std::optional<index> d_sought; //!< The samples of that, while the leakage is sought.

    index d_next = 0; //!< The position of the next sample.
    std::optional<interruption> d_break;
    stream_place d_start{};
    index d_ready = 0;
    //! The latest tag of each key, for the next burst.
    std::map<pmt::pmt_t, gr::tag_t> d_held_tags;
};

} // namespace gr::clutter
