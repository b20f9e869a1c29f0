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
 * Up to a bound in memory, messages just wait. Past it, a slow reader slows the block
 * down, as a slow stream output does, and misses nothing. One that has stopped reading
 * would stall the flowgraph for ever, so it loses its oldest messages, with a warning.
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

    std::size_t most_unread(const pmt::pmt_t& port) const;
    void wait_for(gr::basic_block& reader, const pmt::pmt_t& port, std::size_t limit);
    void drop_oldest(gr::basic_block& reader,
                     const pmt::pmt_t& port,
                     std::size_t kept,
                     reader_record& record);

    gr::basic_block& d_publisher;
    gr::logger& d_log;
    //! By the reader's unique_id() and its port.
    std::map<std::pair<long, const pmt::pmt_base*>, reader_record> d_records;
};

//! Tells a block which of its message ports are connected, which GNU Radio does not.
template <class Block>
class connection_aware : public Block
{
public:
    //! GNU Radio asks this of both ends of each connection, before any block starts.
    bool has_msg_port(pmt::pmt_t port) final
    {
        connected(port);
        return Block::has_msg_port(port);
    }

protected:
    using Block::Block;
    virtual void connected(const pmt::pmt_t& port) = 0;
};

} // namespace gr::clutter
