// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/types.h>

namespace gr::clutter::core::chosen {

//! A hit that clutter gives less often than this may start a burst. Clutter that changes
//! gives runs of hits too, so there a burst's cells have to be as rare on average.
constexpr double burst_pfa = 1e-4;
//! In steady clutter they have to be this rare. The step between the two is one credit.
constexpr double steady_burst_pfa = 1e-2;
//! The credit that a burst starts with, and the most that it keeps.
constexpr double first_burst_credit = 2, most_burst_credit = 8;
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

//! The cells from which a gain is measured, and how far apart they come to lie.
constexpr index gain_cells = 64, most_gain_stride = 32;

} // namespace gr::clutter::core::chosen
