// SPDX-License-Identifier: GPL-3.0-or-later

#include "blocks/internals/message_queues.h"

#include "blocks/runtime/messages.h"

#include <gnuradio/block_registry.h>

#include <boost/thread/thread.hpp>

#include <algorithm>
#include <utility>

namespace gr::clutter {

namespace {

//! Each takes 1 to 2 KiB.
constexpr std::size_t most_unread_detections = 1 << 17;
constexpr std::size_t most_unread_bytes = 64 << 20;
constexpr std::size_t most_unread_small_messages = 4096;
constexpr std::size_t most_unread_huge_messages = 8;
constexpr int patience_ms = 5000;
//! Long enough to see that a stalled reader has come back.
constexpr int patience_once_stalled_ms = 20;

} // namespace

void publishing_pace::wait_for_readers()
{
    const pmt::pmt_t ports = d_publisher.message_ports_out();
    for (std::size_t i = 0; i < pmt::length(ports); ++i) {
        const pmt::pmt_t port = pmt::vector_ref(ports, i);
        for (pmt::pmt_t rest = d_publisher.message_subscribers(port); pmt::is_pair(rest);
             rest = pmt::cdr(rest)) {
            const auto reader = global_block_registry.block_lookup(pmt::caar(rest));
            if (reader.get() != &d_publisher)
                wait_for(*reader, pmt::cdar(rest), most_unread(port));
        }
    }
}

std::size_t publishing_pace::most_unread(const pmt::pmt_t& port) const
{
    if (port == keys().detections || port == keys().events)
        return most_unread_detections;
    // The only large messages are copies of an output item, such as a covariance matrix.
    const auto outputs = d_publisher.output_signature();
    const std::size_t item_bytes =
        outputs->max_streams() == 0 ? 1 : outputs->sizeof_stream_item(0);
    return std::clamp(most_unread_bytes / item_bytes, most_unread_huge_messages,
                      most_unread_small_messages);
}

void publishing_pace::wait_for(gr::basic_block& reader,
                               const pmt::pmt_t& port,
                               std::size_t limit)
{
    reader_record& record = d_records[{ reader.unique_id(), port.get() }];
    // GNU Radio offers no locked count, and its scheduler reads this one in the same way.
    // A stale value costs a nap, or lets one more batch through.
    std::size_t unread = reader.nmsgs(port);
    if (unread < limit / 2)
        record.is_stalled = false;
    // Naps are counted, not timed, so that a suspended process blames no reader.
    for (int idle_ms = 0; unread > limit; ++idle_ms) {
        if (idle_ms >= (record.is_stalled ? patience_once_stalled_ms : patience_ms))
            return drop_oldest(reader, port, limit - limit / 8, record);
        // Unlike the standard library's, this sleep ends when the flowgraph is stopped.
        boost::this_thread::sleep(boost::posix_time::milliseconds(1));
        const std::size_t before = std::exchange(unread, reader.nmsgs(port));
        if (unread < before) {
            idle_ms = 0;
            record.is_stalled = false;
        }
    }
}

void publishing_pace::drop_oldest(gr::basic_block& reader,
                                  const pmt::pmt_t& port,
                                  std::size_t kept,
                                  reader_record& record)
{
    while (reader.nmsgs(port) > kept && reader.delete_head_nowait(port))
        ++record.dropped;
    const bool is_news = !std::exchange(record.is_stalled, true);
    if (is_news || record.dropped >= 2 * record.dropped_at_last_warning) {
        record.dropped_at_last_warning = record.dropped;
        d_log.warn("{} has stopped reading its port '{}': {} messages dropped so far",
                   reader.alias(), pmt::symbol_to_string(port), record.dropped);
    }
}

} // namespace gr::clutter
