// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "blocks/internals/buffers.h"
#include "blocks/internals/message_queues.h"
#include "blocks/runtime/block_tags.h"
#include "blocks/runtime/reporting_block.h"
#include "blocks/runtime/snapshot_ports.h"
#include "blocks/runtime/stream_clock.h"
#include "core/detect/snapshot_history.h"

#include <thread>

namespace gr::clutter {

using core::snapshot_history;

/*!
 * The scheduling, tags and life cycle of every block that takes snapshots.
 *
 * A derived block says where the next snapshots go, works on those it holds, and writes
 * its results. It is never handed input while it has work or output left, so nothing that
 * it sees depends on how the scheduler cuts the stream. A position counts snapshots, or
 * output items, since the block was made. lock() is held in every virtual call. A block
 * that holds snapshots back, or changes their rate, says so in its stream_timing.
 */
template <class Interface, class Sample>
class snapshot_block : public reporting_block<Interface>, public stream_timing
{
public:
    bool start() final
    {
        // After lock() and unlock(), the samples that were under way are gone.
        const auto guard = this->lock();
        d_resumed = d_position > 0;
        d_ending = false;
        if (d_resumed)
            interrupt(stream_break::gap);
        d_finished = !this->record_failure([&] {
            d_lag_room.make();
            d_clock.start();
        });
        return true;
    }

    void forecast(int /*noutput_items*/, gr_vector_int& required) final
    {
        std::fill(required.begin(), required.end(), 0);
        if (d_awaited != nullptr && !d_awaited->has_ended(*this, 0))
            std::fill_n(required.begin() + d_awaited->first, d_awaited->count(), 1);
    }

    int general_work(int noutput_items,
                     gr_vector_int& ninput_items,
                     gr_vector_const_void_star& inputs,
                     gr_vector_void_star& outputs) final
    {
        d_pace.wait_for_readers();
        if (std::exchange(d_is_held_up, false))
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        const auto guard = this->lock();
        call now{ ninput_items, inputs, outputs, noutput_items };
        const bool has_run = this->record_failure([&] { run(now); });
        return !has_run || (d_finished && now.produced == 0) ? gr::block::WORK_DONE
                                                             : int(now.produced);
    }

protected:
    using wide = core::wide<Sample>;

    //! \param side_input Whether a second series of snapshots follows the first.
    snapshot_block(const std::string& block_name,
                   index dim,
                   const input_options& input,
                   gr::io_signature::sptr output_signature,
                   bool side_input = false,
                   index most_dim = core::limits::dim)
        : reporting_block<Interface>(
              block_name,
              snapshot_ports<Sample>{ dim, input.streams }.signature(side_input ? 2 : 1,
                                                                     most_dim),
              std::move(output_signature)),
          d_main{ dim, input.streams },
          d_side{ dim, input.streams, d_main.count() },
          d_has_side(side_input),
          d_clock(*this, *this->d_logger, input.snapshot_rate)
    {
        this->set_tag_propagation_policy(gr::block::TPP_DONT);
        if (input.streams && dim <= most_roomy_ports)
            ask_for_roomy_buffers(*this);
        this->on_message(keys().reset, [this](const pmt::pmt_t&) { reset(); });
    }

    //! Room for at least one more snapshot.
    virtual core::matrix_out<wide> space() { return d_no_space; }
    virtual void filled(index /*count*/) {}
    //! Takes up to `count` snapshots, and returns how many. A block that keeps them in a
    //! form of its own overrides this instead of space() and filled().
    virtual index take(const snapshot_ports<Sample>& ports,
                       const gr_vector_const_void_star& inputs,
                       index offset,
                       index count)
    {
        auto room = space();
        count = std::min(count, room.cols());
        ports.read(inputs, offset, room.leftCols(count));
        filled(count);
        return count;
    }
    /*!
     * Does the next piece of work, and returns how many output items it made ready.
     * \param draining No more snapshots will join those held.
     */
    virtual index process(bool draining) = 0;
    //! Whether neither process() nor more input can help until a message has come.
    virtual bool is_held_up(bool /*draining*/) { return false; }
    //! Has process() called again, although no input has come.
    void wake() { d_awaited = nullptr; }
    //! Writes `count` of the ready items, from `first` on, at `offset` in the outputs.
    virtual void
    write(gr_vector_void_star& outputs, index offset, index first, index count) = 0;
    //! Follows the draining that a break has caused.
    virtual void restart(stream_break /*cause*/) {}
    //! Answers a message to the port `reset`.
    virtual void reset() { interrupt(stream_break::new_scene); }
    //! Whether the draining is the last.
    bool has_ended() const { return d_ending; }
    //! Follows the restart at which frequency() has changed.
    virtual void retuned() {}
    //! The stream's latest `rx_freq`.
    std::optional<double> frequency() const { return d_clock.frequency(); }
    //! Snapshots per second, if that is known.
    std::optional<double> snapshot_rate() const { return d_clock.rate(); }

    //! Room for the side input that is needed before more of the main one; often none.
    virtual core::matrix_out<wide> side_space() { return d_no_space; }
    virtual void side_filled(index /*count*/) {}
    virtual void side_ended() {}

    virtual bool ends_window(const gr::tag_t& /*tag*/) const { return false; }
    //! Sees the tags of the snapshot that comes next. By default it hands them on.
    virtual void follow(const std::vector<gr::tag_t>& tags)
    {
        for (const gr::tag_t& tag : tags)
            forward(tag, d_position);
    }

    stream_place place_of(index position) const
    {
        return { static_cast<std::uint64_t>(position + d_index_offset),
                 d_clock.time_at(position) };
    }

    //! The position of the first item that the running process() makes ready.
    index output_position() const { return d_output_position; }

    void tag_output(index position, const pmt::pmt_t& key, const pmt::pmt_t& value)
    {
        gr::tag_t tag;
        tag.key = key;
        tag.value = value;
        tag.srcid = this->alias_pmt();
        d_output_tags.add(position, tag);
    }

    void forward(const gr::tag_t& tag, index position)
    {
        if (tag.key != keys().status)
            d_output_tags.add(position, tag);
    }

    //! Gives the status of the output from `position` on.
    void report(core::status_flags flags, index position)
    {
        this->raise(flags);
        if (std::exchange(d_flags, flags) != flags)
            tag_output(position, keys().status, pmt::from_long(flags));
    }

private:
    //! Bounds how long a setter waits for general_work().
    static constexpr int most_steps_per_call = 256;
    static constexpr index most_roomy_ports = 32;

    struct call {
        const gr_vector_int& counts;
        const gr_vector_const_void_star& inputs;
        gr_vector_void_star& outputs;
        index room;
        index produced = 0;
        index offered = 0;
        index taken = 0;
        index side_taken = 0;
    };

    void interrupt(stream_break cause)
    {
        d_break = std::max(d_break, cause);
        wake();
    }

    void run(call& now)
    {
        now.offered = d_input_tags.look(*this, d_main.available(now.counts));
        d_clock.check_rate();
        d_awaited = nullptr;
        for (int steps = 0; steps < most_steps_per_call && d_awaited == nullptr;
             ++steps) {
            if (!write_ready(now) || d_finished)
                break;
            d_is_held_up = is_held_up(d_break != stream_break::none);
            if (d_is_held_up)
                break;
            d_written = 0;
            d_ready = process(d_break != stream_break::none);
            if (d_ready > 0)
                continue;
            if (d_break != stream_break::none) {
                restart(d_break);
                d_drained_for = std::exchange(d_break, stream_break::none);
                d_finished = d_ending;
            } else if (!take_side_input(now)) {
                take_input(now);
            }
        }
        d_input_tags.end_call(now.taken);
        d_main.consume(*this, now.taken);
        if (d_has_side)
            d_side.consume(*this, now.side_taken);
        if (now.produced == 0)
            d_lag_room.check();
    }

    //! Returns whether all was written.
    bool write_ready(call& now)
    {
        const index count = std::min(d_ready - d_written, now.room - now.produced);
        if (count > 0) {
            write(now.outputs, now.produced, d_written, count);
            d_output_tags.release(*this, d_output_position, count, now.produced);
            d_written += count;
            d_output_position += count;
            now.produced += count;
        }
        return d_written == d_ready;
    }

    //! Returns whether the main input has to wait.
    bool take_side_input(call& now)
    {
        if (!d_has_side)
            return false;
        auto room = side_space();
        const index count =
            std::min(room.cols(), d_side.available(now.counts) - now.side_taken);
        if (count > 0) {
            d_side_ended = false;
            d_side.read(now.inputs, now.side_taken, room.leftCols(count));
            now.side_taken += count;
            side_filled(count);
        } else if (room.cols() > 0 && !d_side_ended) {
            d_side_ended = d_side.has_ended(*this, now.side_taken);
            if (d_side_ended)
                side_ended();
            else
                d_awaited = &d_side;
        }
        return room.cols() > 0 && !d_side_ended;
    }

    void take_input(call& now)
    {
        index count = now.offered - now.taken;
        if (count == 0) {
            d_ending = d_main.has_ended(*this, now.taken);
            if (d_ending)
                interrupt(stream_break::window_end);
            else
                d_awaited = &d_main;
            return;
        }
        if (std::exchange(d_resumed, false))
            d_clock.lose_time();
        const std::uint64_t offset = this->nitems_read(0) + now.taken;
        d_index_offset = static_cast<index>(offset) - d_position;
        if (!pass_tags(d_input_tags.at(offset)))
            return;
        count = take(d_main, now.inputs, now.taken, d_input_tags.untagged(offset, count));
        now.taken += count;
        d_position += count;
        d_drained_for = stream_break::none;
    }

    //! Returns false if the next snapshot's tags are a break that is drained first.
    bool pass_tags(const std::vector<gr::tag_t>& tags)
    {
        if (tags.empty())
            return true;
        stream_break cause = d_clock.judge(tags, d_position);
        for (const gr::tag_t& tag : tags) {
            if (ends_window(tag))
                cause = std::max(cause, stream_break::window_end);
        }
        if (cause > d_drained_for) {
            interrupt(cause);
            return false;
        }
        const std::optional<double> frequency_before = frequency();
        d_clock.follow(tags, d_position);
        if (frequency() != frequency_before)
            retuned();
        follow(tags);
        d_input_tags.pass();
        return true;
    }

    const snapshot_ports<Sample> d_main;
    const snapshot_ports<Sample> d_side;
    const bool d_has_side;
    const snapshot_ports<Sample>* d_awaited = nullptr;
    bool d_side_ended = false;
    core::matrix<wide> d_no_space;

    stream_clock d_clock;
    index d_position = 0;
    index d_index_offset = 0;
    stream_break d_break = stream_break::none;
    //! The break that has been dealt with since the last snapshot came.
    stream_break d_drained_for = stream_break::new_scene;
    bool d_resumed = false;
    bool d_ending = false;
    bool d_finished = false;
    bool d_is_held_up = false;

    index d_ready = 0;
    index d_written = 0;
    index d_output_position = 0;
    core::status_flags d_flags = core::status::ok;
    input_tags d_input_tags;
    output_tags d_output_tags;

    publishing_pace d_pace{ *this, *this->d_logger };
    lag_room d_lag_room{ *this, *this };
};

} // namespace gr::clutter
