// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "blocks/runtime/messages.h"

#include <gnuradio/tags.h>

#include <algorithm>

namespace gr::clutter {

//! What a compressor tells the blocks behind it.
template <class T>
struct compression_tags {
    core::matrix<T> projection;
    core::matrix<T> background; //!< Behind the projection; empty if it is not told.
    double snapshots = 0;       //!< What that was estimated from; 0 if it is exact.
};

//! From the tags of one snapshot. Throws std::invalid_argument for another type or size.
template <class T>
std::optional<compression_tags<T>>
read_compression(const std::vector<gr::tag_t>& tags, core::index dim_out, core::index dim)
{
    const auto latest = [&](const pmt::pmt_t& key) {
        const auto found = std::find_if(tags.rbegin(), tags.rend(),
                                        [&](const auto& tag) { return tag.key == key; });
        return found == tags.rend() ? pmt::pmt_t() : found->value;
    };
    const pmt::pmt_t projection = latest(keys().compression);
    if (!projection)
        return std::nullopt;
    compression_tags<T> told{ to_matrix<T>(projection, dim_out, dim), {} };
    if (const pmt::pmt_t background = latest(keys().compression_background))
        told.background = to_matrix<T>(background, dim_out, dim_out);
    if (const pmt::pmt_t count = latest(keys().compression_snapshots))
        told.snapshots = to_number(count).value_or(0);
    return told;
}

} // namespace gr::clutter
