// SPDX-License-Identifier: GPL-3.0-or-later

#include "io/line_spacing.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace gr::clutter::io {

namespace {

using core::index;

// Chords of many traces are long against the rounding and jitter of the positions.
constexpr index most_chords = 16;
constexpr index least_chord_traces = 4;
//! A chord this many times the median ends on a lost position.
constexpr double jump_ratio = 4;
constexpr double even_tolerance = 0.25;

struct chord {
    double length;
    double traces;
    double spacing() const { return length / traces; }
};

} // namespace

line_spacing measure_spacing(index traces,
                             const std::function<double(index from, index to)>& distance)
{
    const index steps = traces - 1;
    if (steps < 1)
        return {};
    const index count = std::clamp<index>(steps / least_chord_traces, 1, most_chords);
    std::vector<chord> chords;
    for (index i = 0; i < count; ++i) {
        const index from = steps * i / count;
        const index to = steps * (i + 1) / count;
        chords.push_back({ distance(from, to), double(to - from) });
    }
    std::sort(chords.begin(), chords.end(),
              [](const chord& a, const chord& b) { return a.spacing() < b.spacing(); });
    const double median = chords[(count - 1) / 2].spacing();

    chord whole{ 0, 0 };
    bool is_even = true;
    for (const chord& part : chords) {
        is_even = is_even && std::abs(part.spacing() - median) <= even_tolerance * median;
        if (part.spacing() <= jump_ratio * median)
            whole = { whole.length + part.length, whole.traces + part.traces };
    }
    return { whole.spacing(), is_even };
}

} // namespace gr::clutter::io
