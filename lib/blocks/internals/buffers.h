// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "blocks/internals/graph.h"

#include <limits>
#include <map>

//! The sizes of the stream buffers around a block.
namespace gr::clutter {

//! Asks for output buffers of `most_items`, halved until they fit in `most_bytes`.
void ask_for_roomy_outputs(gr::block& block, long most_items, long most_bytes);
//! For a block with a stream for each value. Its relative rate is false from then on.
void ask_for_roomy_buffers(gr::block& block);

/*!
 * Lets a block's output meet a stream that has not waited for it.
 *
 * A block that reads both takes nothing of the earlier stream while the later one lags.
 * Once that stream's buffer is full its source stops, and the lag would never end. So
 * the buffer grows by the lag. The lags of blocks in a row add up, as each adds its own.
 */
class lag_room
{
public:
    lag_room(gr::block& block, const stream_timing& timing)
        : d_block(block),
          d_timing(timing)
    {
    }

    //! Only for start(), when the buffers are empty and no block has begun to work.
    void make();
    //! Throws, with what to set, once the block lags more than a buffer could be grown.
    void check() const;

private:
    void widen(const gr::buffer_sptr& buffer, double items, double items_per_output);

    gr::block& d_block;
    const stream_timing& d_timing;
    //! A buffer outlives lock() and unlock(), and must not grow at each.
    std::map<std::weak_ptr<gr::buffer>, long, std::owner_less<>> d_added;
    double d_bearable_lag = std::numeric_limits<double>::infinity();
    std::string d_remedy;
};

} // namespace gr::clutter
