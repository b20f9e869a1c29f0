// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/types.h>

#include <functional>

namespace gr::clutter::io {

struct line_spacing {
    double mean = 0; //!< 0 if the antenna mostly stood still.
    bool is_even = true;
};

//! The spacing of traces along a line that may bend, from a few distances between them.
line_spacing
measure_spacing(core::index traces,
                const std::function<double(core::index from, core::index to)>& distance);

} // namespace gr::clutter::io
