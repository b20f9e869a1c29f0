// SPDX-License-Identifier: GPL-3.0-or-later

#include "blocks/runtime/block_tags.h"

#include <gnuradio/block.h>

#include <algorithm>

namespace gr::clutter {

index input_tags::look(gr::block& block, index available)
{
    const std::uint64_t first = block.nitems_read(0);
    const index count = std::min(available, d_reach);
    block.detail()->get_tags_in_range(d_tags, 0, first, first + count, block.unique_id());
    std::stable_sort(d_tags.begin(), d_tags.end(), gr::tag_t::offset_compare);
    d_next = 0;
    return count;
}

const std::vector<gr::tag_t>& input_tags::at(std::uint64_t offset)
{
    d_here.clear();
    for (std::size_t i = d_next; i < d_tags.size() && d_tags[i].offset == offset; ++i)
        d_here.push_back(d_tags[i]);
    return d_here;
}

index input_tags::untagged(std::uint64_t offset, index count) const
{
    return d_next < d_tags.size() ? std::min(count, index(d_tags[d_next].offset - offset))
                                  : count;
}

// Tags are copied at every call, so a call that takes few must not look at many.
void input_tags::end_call(index taken)
{
    constexpr std::size_t most_spare_tags = 32;
    d_reach = d_tags.size() > d_next + most_spare_tags
                  ? std::max<index>(2 * taken, 1)
                  : std::min<index>(2 * d_reach, std::numeric_limits<int>::max());
}

void output_tags::release(gr::block& block, index position, index count, index produced)
{
    const auto due = d_waiting.lower_bound(position + count);
    for (auto entry = d_waiting.begin(); entry != due; ++entry) {
        gr::tag_t& tag = entry->second;
        const gr::block_detail_sptr ports = block.detail();
        for (int port = 0; port < ports->noutputs(); ++port) {
            tag.offset = ports->nitems_written(port) + produced + entry->first - position;
            ports->add_item_tag(port, tag);
        }
    }
    d_waiting.erase(d_waiting.begin(), due);
}

} // namespace gr::clutter
