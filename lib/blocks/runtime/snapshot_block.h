// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "blocks/runtime/last_error.h"
#include "blocks/runtime/publishing.h"
#include "blocks/runtime/snapshot_ports.h"
#include "blocks/runtime/stream_clock.h"
#include "core/detect/snapshot_history.h"

#include <gnuradio/clutter/snapshot_processor.h>

#include <atomic>
#include <map>
#include <mutex>

namespace gr::clutter {

using core::snapshot_history;

/*!
 * The scheduling, tags and life cycle of every block that takes snapshots.
 *
 * A derived block says where the next snapshots go, works on those it holds, and writes
 * its results. It is never handed input while it has work or output left, so nothing that
 * it sees depends on how the scheduler cuts the stream. A position counts snapshots, or
 * output items, since the block was made.
 */
template <class Interface, class Sample>
class snapshot_block : public Interface
{
public:
    core::status_flags status() const final { return d_all_flags; }
    std::uint64_t bad_snapshots() const final { return d_bad_snapshots; }
    std::string error() const final { return d_error.text(); }

    bool start() final
    {
        // After lock() and unlock(), the samples that were under way are gone.
        const auto guard = lock();
        d_resumed = d_position > 0;
        d_ending = d_finished = false;
        if (d_resumed)
            interrupt(stream_break::gap);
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
        const auto guard = lock();
        try {
            call now{ ninput_items, inputs, outputs, noutput_items };
            run(now);
            return d_finished && now.produced == 0 ? gr::block::WORK_DONE
                                                   : int(now.produced);
        } catch (const std::exception& failure) {
            // An exception would kill this thread and leave the flowgraph hanging.
            d_error.record(failure, *this->d_logger);
            return gr::block::WORK_DONE;
        }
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
        : Interface(block_name,
                    snapshot_ports<Sample>{ dim, input.streams }.signature(
                        side_input ? 2 : 1, most_dim),
                    std::move(output_signature)),
          d_main{ dim, input.streams },
          d_side{ dim, input.streams, d_main.count() },
          d_has_side(side_input),
          d_clock(input.snapshot_rate)
    {
        this->set_tag_propagation_policy(gr::block::TPP_DONT);
        if (input.streams)
            ask_for_roomy_buffers();
        on_message(keys().reset, [this](const pmt::pmt_t&) { reset(); });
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

    //! Keeps general_work() out. It is held in every virtual call above.
    [[nodiscard]] std::unique_lock<std::mutex> lock() const
    {
        return std::unique_lock(d_mutex);
    }

    //! A handler that throws has its message logged and ignored.
    template <class Handler>
    void on_message(const pmt::pmt_t& port, Handler handler)
    {
        this->message_port_register_in(port);
        this->set_msg_handler(port, [this, handler](const pmt::pmt_t& message) {
            const auto guard = lock();
            log_failure("a message", [&] { handler(message); });
        });
    }

    template <class Action>
    bool log_failure(const char* subject, const Action& action)
    {
        try {
            action();
            return true;
        } catch (const std::exception& failure) {
            this->d_logger->warn("ignored {}: {}", subject, failure.what());
            return false;
        }
    }

    //! Asks for output buffers of `most_items`, halved until they fit in `most_bytes`.
    void ask_for_roomy_outputs(long most_items, long most_bytes)
    {
        const auto outputs = this->output_signature();
        for (int port = 0; port < outputs->max_streams(); ++port) {
            long count = most_items;
            while (count > 4 && count * outputs->sizeof_stream_item(port) > most_bytes)
                count /= 2;
            this->set_min_output_buffer(port, count);
        }
    }

    bool has_listener(const pmt::pmt_t& port)
    {
        return !pmt::is_null(this->message_subscribers(port));
    }

    void publish(core::detection found,
                 const stream_place& place,
                 const pmt::pmt_t& port = keys().detections)
    {
        if (!has_listener(port))
            return;
        found.index = place.index;
        found.rx_time = place.time;
        this->message_port_pub(port, to_message(found));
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
        d_output_tags.emplace(position, tag);
    }

    void forward(const gr::tag_t& tag, index position)
    {
        if (tag.key != keys().status)
            d_output_tags.emplace(position, tag);
    }

    //! Gives the status of the output from `position` on.
    void report(core::status_flags flags, index position)
    {
        d_all_flags |= flags;
        if (std::exchange(d_flags, flags) != flags)
            tag_output(position, keys().status, pmt::from_long(flags));
    }

    //! Adds to status() without a tag.
    void raise(core::status_flags flags) { d_all_flags |= flags; }

    void count_bad_snapshots(index count) { d_bad_snapshots += count; }

private:
    //! Bounds how long a setter waits for general_work().
    static constexpr int most_steps_per_call = 256;
    static constexpr std::size_t most_spare_tags = 32;

    struct call {
        const gr_vector_int& counts;
        const gr_vector_const_void_star& inputs;
        gr_vector_void_star& outputs;
        index room;
        index produced = 0;
        index offered = 0;
        index taken = 0;
        index side_taken = 0;
        std::size_t next_tag = 0;
    };

    //! Each call wakes a thread for every stream, which costs more than the work on the
    //! contents of a default buffer.
    void ask_for_roomy_buffers()
    {
        constexpr long roomy_items = 1 << 16;
        constexpr long most_bytes = 1 << 19;
        constexpr int most_ports = 32;
        if (d_main.count() > most_ports)
            return;
        // GNU Radio sizes the buffers upstream by this rate, and has no other use for it.
        this->set_relative_rate(1, roomy_items / 2);
        ask_for_roomy_outputs(roomy_items, most_bytes);
    }

    void interrupt(stream_break cause)
    {
        d_break = std::max(d_break, cause);
        d_awaited = nullptr;
    }

    void run(call& now)
    {
        const std::uint64_t first = this->nitems_read(0);
        now.offered = std::min(d_main.available(now.counts), d_reach);
        this->get_tags_in_range(d_input_tags, 0, first, first + now.offered);
        std::stable_sort(d_input_tags.begin(), d_input_tags.end(),
                         gr::tag_t::offset_compare);

        d_awaited = nullptr;
        for (int steps = 0; steps < most_steps_per_call && d_awaited == nullptr;
             ++steps) {
            if (!write_ready(now) || d_finished)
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
        // Tags are copied at every call, so a call that takes few must not look at many.
        const bool has_spare_tags = d_input_tags.size() > now.next_tag + most_spare_tags;
        d_reach = has_spare_tags
                      ? std::max<index>(2 * now.taken, 1)
                      : std::min<index>(2 * d_reach, std::numeric_limits<int>::max());
        d_main.consume(*this, now.taken);
        if (d_has_side)
            d_side.consume(*this, now.side_taken);
    }

    //! Returns whether all was written.
    bool write_ready(call& now)
    {
        const index count = std::min(d_ready - d_written, now.room - now.produced);
        if (count > 0) {
            write(now.outputs, now.produced, d_written, count);
            const auto due = d_output_tags.lower_bound(d_output_position + count);
            for (auto entry = d_output_tags.begin(); entry != due; ++entry) {
                gr::tag_t& tag = entry->second;
                for (std::size_t port = 0; port < now.outputs.size(); ++port) {
                    tag.offset = this->nitems_written(port) + now.produced +
                                 (entry->first - d_output_position);
                    this->add_item_tag(port, tag);
                }
            }
            d_output_tags.erase(d_output_tags.begin(), due);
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
        if (!pass_tags(now, offset))
            return;
        if (now.next_tag < d_input_tags.size())
            count = std::min<index>(count, d_input_tags[now.next_tag].offset - offset);

        count = take(d_main, now.inputs, now.taken, count);
        now.taken += count;
        d_position += count;
        d_drained_for = stream_break::none;
    }

    //! Returns false if the tags at `offset` are a break that has to be drained first.
    bool pass_tags(call& now, std::uint64_t offset)
    {
        d_tags_here.clear();
        for (std::size_t i = now.next_tag;
             i < d_input_tags.size() && d_input_tags[i].offset == offset; ++i)
            d_tags_here.push_back(d_input_tags[i]);
        if (d_tags_here.empty())
            return true;

        stream_break cause = d_clock.judge(d_tags_here, d_position);
        for (const gr::tag_t& tag : d_tags_here) {
            if (ends_window(tag))
                cause = std::max(cause, stream_break::window_end);
        }
        if (cause > d_drained_for) {
            interrupt(cause);
            return false;
        }
        const std::optional<double> frequency_before = frequency();
        d_clock.follow(d_tags_here, d_position);
        if (frequency() != frequency_before)
            retuned();
        follow(d_tags_here);
        now.next_tag += d_tags_here.size();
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
    index d_reach = std::numeric_limits<int>::max();
    index d_index_offset = 0;
    stream_break d_break = stream_break::none;
    //! The break that has been dealt with since the last snapshot came.
    stream_break d_drained_for = stream_break::new_scene;
    bool d_resumed = false;
    bool d_ending = false;
    bool d_finished = false;

    index d_ready = 0;
    index d_written = 0;
    index d_output_position = 0;
    std::vector<gr::tag_t> d_input_tags;
    std::vector<gr::tag_t> d_tags_here;
    std::multimap<index, gr::tag_t> d_output_tags;

    publishing_pace d_pace{ *this, *this->d_logger };

    mutable std::mutex d_mutex;
    core::status_flags d_flags = core::status::ok;
    std::atomic<core::status_flags> d_all_flags{ core::status::ok };
    std::atomic<std::uint64_t> d_bad_snapshots{ 0 };
    last_error d_error;
};

} // namespace gr::clutter
