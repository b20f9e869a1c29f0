// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/types.h>

namespace gr::clutter::core::chosen {

//! A channel is dead with this share of what all would have at the median's power.
constexpr double dead_share = 1e-9;
//! One that is mostly zero, and has this share of the mean one's power, only toggles a
//! bit.
constexpr double toggling_share = 0.01;
//! Antennas have like gains. One with this share of the median's power is switched off...
constexpr double switched_off_share = 1e-6;
//! ...and one with this share is unplugged, if it has nothing in common with the others.
constexpr double unplugged_share = 0.2;
//! Channels have something in common from a squared correlation of this many times its
//! mean by chance, but not under the least, and always from the most.
constexpr double common_significance = 10, least_common = 0.01, most_common = 0.5;
//! Twins are believed only if other channels differ by this many times the rounding.
constexpr double twin_contrast = 30;

//! A direction this far below the strongest holds rounding error, not receiver noise...
constexpr double empty_share = 1e-10;
//! ...if it is also this far below the next one.
constexpr double rank_gap = 1e-4;
//! Rounding is neither white nor steady, so it has to stay this far under a noise floor.
constexpr double floor_over_rounding = 100, least_floor = 1e-12;
//! Data that fills no more dimensions than this may be signals without noise.
constexpr index most_noise_free_signals = 6;

//! A squared correlation in time counts from so many times its mean on independent data.
constexpr double serial_significance = 6;

} // namespace gr::clutter::core::chosen
