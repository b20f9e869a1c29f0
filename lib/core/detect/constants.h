// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/types.h>

namespace gr::clutter::core::chosen {

//! A hit with this margin may start a burst.
constexpr double burst_margin = 1.5;
//! Clutter that changes gives runs of hits too, but with more misses between them. So a
//! burst needs this many hits for each miss, and never at a higher rate than this.
constexpr index miss_cost = 3;
constexpr double burst_pfa = 1e-4;
//! Even a long one ends after so many misses in a row.
constexpr index burst_gap = 8;
//! What lasts longer is part of the scene.
constexpr index longest_burst = 1 << 15;
//! How far past the first training window a burst may last, and still be found in it.
constexpr index longest_first_burst = 1024;
constexpr std::size_t most_bursts = 4;

//! Steering vectors with this squared correlation see the same target.
constexpr double same_target = 0.5;
//! A hit has to be this many times what stronger ones in its cell explain.
constexpr double hit_over_sidelobes = 2;
//! An event is reported at this length, and a new one begins.
constexpr index longest_event = 1 << 20;

} // namespace gr::clutter::core::chosen
