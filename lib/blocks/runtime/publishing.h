// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/basic_block.h>

#include <cstdint>
#include <map>

namespace gr::clutter {

/*!
 * Keeps a block from publishing faster than its messages are read, because GNU Radio's
 * message queues have no bound.
 *
 * A slow reader slows the block down, as a slow stream output does, and misses nothing.
 * One that has stopped reading would stall the flowgraph for ever, so it loses its oldest
 * messages instead, with a warning.
 *
 * snapshot_block has one. Any other block that publishes calls wait_for_readers() first
 * thing in work(), or in the handler that publishes.
 */
class publishing_pace
{
public:
    publishing_pace(gr::basic_block& publisher, gr::logger& log)
        : d_publisher(publisher),
          d_log(log)
    {
    }

    //! Hold no lock meanwhile: a reader may be calling the publisher's setters.
    void wait_for_readers();

private:
    struct reader_record {
        bool is_stalled = false;
        std::uint64_t dropped = 0;
        std::uint64_t dropped_at_last_warning = 0;
    };

    std::size_t most_unread() const;
    void wait_for(gr::basic_block& reader, const pmt::pmt_t& port);
    void
    drop_oldest(gr::basic_block& reader, const pmt::pmt_t& port, reader_record& record);

    gr::basic_block& d_publisher;
    gr::logger& d_log;
    //! By the reader's unique_id() and its port.
    std::map<std::pair<long, const pmt::pmt_base*>, reader_record> d_records;
};

} // namespace gr::clutter
