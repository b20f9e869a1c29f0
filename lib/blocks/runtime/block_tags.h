// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block_detail.h>
#include <gnuradio/clutter/core/types.h>

#include <limits>
#include <map>

namespace gr::clutter {

using core::index;

//! The tags on input 0 during one call of general_work(), item by item.
class input_tags
{
public:
    //! Returns how many of the `available` items have been looked at.
    index look(gr::block& block, index available);
    //! Those on the item at `offset`, until pass() has been called.
    const std::vector<gr::tag_t>& at(std::uint64_t offset);
    void pass() { d_next += d_here.size(); }
    //! How many of `count` items from `offset` on come before the next tag.
    index untagged(std::uint64_t offset, index count) const;
    void end_call(index taken);

private:
    std::vector<gr::tag_t> d_tags;
    std::vector<gr::tag_t> d_here;
    std::size_t d_next = 0;
    index d_reach = std::numeric_limits<int>::max();
};

//! Tags that wait for their output items, by the items' positions.
class output_tags
{
public:
    void add(index position, const gr::tag_t& tag) { d_waiting.emplace(position, tag); }
    //! Tags every output's `count` items from `position` on, which follow `produced`.
    void release(gr::block& block, index position, index count, index produced);

private:
    std::multimap<index, gr::tag_t> d_waiting;
};

} // namespace gr::clutter
