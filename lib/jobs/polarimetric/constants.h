// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/types.h>

namespace gr::clutter::polarimetric::chosen {

//! A pulse this much louder than usual in most cells is interference.
constexpr double loud = 4;
//! Interference does not make one cell this much louder than the rest.
constexpr double flash = 30;

//! In ln power, for the references that give a cell's shape.
constexpr double likeness_width = 1.2;

//! A cell this unlikely is left out of the references, and the others are judged again.
constexpr double suspect_chance = 1e-4;
//! A cell this unlikely is not kept for later frames.
constexpr double target_chance = 1e-7;
//! No reference counts for more than this many times the median in a mean.
constexpr double outlier_ratio = 4;
//! A bright cell has 10 times the median power. One scatterer holds at least this share
//! of it, and leaves at most half of what it leaves of the clutter's.
constexpr double bright_ratio = 10;
constexpr double bright_purity = 0.8;
// A waveform's correlation over a few lags understates the tail of its power, the more so
// the less it has faded by the last. A cell that stands out exceeds its references. The
// margins are in standard errors.
constexpr double unfaded_gain = 2.2;
constexpr double own_margin = 2.7;
constexpr double worst_gain = 3;
constexpr double worst_margin = 3;
//! The sections whose state of the sea is kept.
constexpr std::size_t remembered_sections = 64;
//! A cell's strongest waveform is more correlated than its others.
constexpr double usual_share = 0.85;
//! In ln power, for the references that show how well a cell's shape can fit.
constexpr double nearness_width = 0.35;
//! The share of a target's power that an imperfect radar is taken to turn into others.
constexpr double imbalance = 0.03;

//! A cell with less than this many times the sidelobes of stronger targets is only those.
constexpr double sidelobe_margin = 4;

} // namespace gr::clutter::polarimetric::chosen
