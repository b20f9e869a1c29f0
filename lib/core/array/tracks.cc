// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/core/directions.h>

#include "core/array/direction_grid.h"
#include "core/require.h"

#include <algorithm>

namespace gr::clutter::core {

namespace {

//! About a quarter of a beam's width.
constexpr double widest_jump = 0.2;

struct track {
    index number;
    index id;
    index length;
};

} // namespace

std::vector<index> follow_sources(matrix_in<complex> steering,
                                  const std::vector<index>& windows,
                                  const std::vector<index>& ids)
{
    require(ids.size() == windows.size(), "the number of ids", ids.size(),
            "that of the windows, ", windows.size());
    for (const index id : ids)
        require_between("an id", id, 0, steering.cols() - 1);

    std::vector<index> numbers(ids.size(), -1);
    std::vector<track> tracks;
    for (std::size_t first = 0, end = 0; first < ids.size(); first = end) {
        while (end < ids.size() && windows[end] == windows[first])
            ++end;
        // The longest chooses first, so that one stray peak does not split a source.
        std::stable_sort(
            tracks.begin(), tracks.end(),
            [](const track& a, const track& b) { return a.length > b.length; });
        for (track& source : tracks) {
            std::pair nearest(widest_jump, end);
            for (std::size_t i = first; i < end; ++i) {
                if (numbers[i] < 0)
                    nearest = std::min(
                        nearest,
                        { distance_between(steering.col(source.id), steering.col(ids[i])),
                          i });
            }
            if (nearest.second < end) {
                numbers[nearest.second] = source.number;
                source = { source.number, ids[nearest.second], source.length + 1 };
            }
        }
        for (std::size_t i = first; i < end; ++i) {
            if (numbers[i] < 0) {
                numbers[i] = static_cast<index>(tracks.size());
                tracks.push_back({ numbers[i], ids[i], 1 });
            }
        }
    }
    return numbers;
}

} // namespace gr::clutter::core
