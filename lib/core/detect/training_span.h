// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/types.h>

#include <algorithm>

namespace gr::clutter::core {

//! The positions from `begin` up to `end`, which is left out.
struct span {
    index begin = 0;
    index end = 0;

    index size() const { return end - begin; }
};

//! Training cells to both sides of a guard. What an edge lacks comes from the other side.
struct two_sided_window {
    //! \param held The cells that there are. \param tested Those that share the fit.
    two_sided_window(
        span held, span tested, index length, index guard, bool prefers_past = false)
    {
        before.end = std::max(held.begin, tested.begin - guard);
        after.begin = tested.end + guard;
        const index most_before = before.end - held.begin;
        const index wanted_after =
            length - std::min(prefers_past ? length : length / 2, most_before);
        wants_later_cells = wanted_after > 0 && held.end < after.begin + wanted_after;
        after.end =
            after.begin + std::clamp<index>(held.end - after.begin, 0, wanted_after);
        before.begin = before.end - std::min(length - after.size(), most_before);
    }

    span before;
    span after;
    bool wants_later_cells;
};

} // namespace gr::clutter::core
