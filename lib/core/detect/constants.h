// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/types.h>

namespace gr::clutter::core::chosen {

//! The cells in which a burst has to be detected twice. None trains another's test.
constexpr index burst_onset = 4;
//! A burst ends after so many cells without a hit, or sooner if it has had none since.
constexpr index burst_gap = 16;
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
