// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "blocks/runtime/last_error.h"
#include "blocks/runtime/messages.h"

#include <gnuradio/clutter/snapshot_processor.h>

#include <atomic>
#include <mutex>

namespace gr::clutter {

//! What a block shows to other threads: its status, its messages, and its setters' lock.
template <class Interface>
class reporting_block : public Interface
{
public:
    core::status_flags status() const final { return d_all_flags; }
    std::uint64_t bad_snapshots() const final { return d_bad_snapshots; }
    std::string error() const final { return d_error.text(); }

protected:
    using Interface::Interface;

    //! Keeps general_work() out.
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

    //! An exception would kill the block's thread and leave the flowgraph hanging.
    template <class Action>
    bool record_failure(const Action& action)
    {
        try {
            action();
            return true;
        } catch (const std::exception& failure) {
            d_error.record(failure, *this->d_logger);
            return false;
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

    //! Adds to status() without a tag.
    void raise(core::status_flags flags) { d_all_flags |= flags; }
    void count_bad_snapshots(core::index count) { d_bad_snapshots += count; }

private:
    mutable std::mutex d_mutex;
    std::atomic<core::status_flags> d_all_flags{ core::status::ok };
    std::atomic<std::uint64_t> d_bad_snapshots{ 0 };
    last_error d_error;
};

} // namespace gr::clutter
