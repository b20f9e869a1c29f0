// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/types.h>

//! The radar search's margins. They were chosen on simulated scenes; none is fitted.
namespace gr::clutter::radar::chosen {

using core::index;

constexpr double false_targets_per_burst = 0.01;
//! The search runs at no lower rate, and subtracts the echoes that pass it. So what it
//! says of a target does not depend on the rate that was asked for.
constexpr double sure_significance = 8;

//! Of the loudest cell's energy, this share is rounding in 32 bits, with a margin.
constexpr float rounding_share = 1e-11F;
//! A sample with more power, over that of most, is taken for a fault.
constexpr float most_power = 1e24F;

// The noise floor.

//! With fewer quiet bins, or a smaller share, the noise cannot be told from clutter.
constexpr index least_quiet_bins = 7;
constexpr double least_quiet_share = 0.25;
//! Nor if less of the whole map is quiet, or its levels rest on fewer values.
constexpr double least_quiet_map = 0.4, least_noise_effective_size = 64;
//! The independent values that a level is pooled over, in each channel and at least.
constexpr double level_values_per_channel = 300, least_level_values = 600;
//! Clutter is looked for in runs of two such blocks of cells.
constexpr index block_cells = 16;
//! A power counts up to so many of its standard deviations, so a few targets are no run.
constexpr double clip_sigmas = 3;
//! The standard errors that start a stretch of clutter, and that carry it on.
constexpr double clutter_sigmas = 4.5, skirt_sigmas = 1.5;
//! If so few peaks and their sidelobes are all that is loud in a bin, it is no clutter.
constexpr index discounted_peaks = 3, cells_to_a_peak = 40;
//! A cell with an echo so far over the noise, or as much clutter, needs a window.
constexpr double loud_echo = 40, loud_clutter = 15;

// The screens, which pass on to an exact test whatever has this share of the threshold.

//! A grid of half bins and half beams, under a window, loses up to 0.42 of the power.
constexpr double noise_screen_share = 0.55;
//! Once the Doppler is refined, the half beams alone lose up to 0.19.
constexpr double beam_screen_share = 0.75;
constexpr double clutter_screen_share = 0.72;
//! With so many times what the screen asks of a sure echo, the grid's mismatch would be
//! most of the rest of its cell.
constexpr float loud_margin = 1.6F;
//! Shorter runs of cells would spend most of the screen's time on their fits.
constexpr index screened_together = 128;
//! With fewer cells or dimensions, its share falls in proportion.
constexpr double screened_well = 60, screened_dim = 10;
//! The clutter screen's diagonal loading, over the noise.
constexpr double screen_loading = 4;

//! Clutter changes with range if near cells are so many times as coherent as far ones. A
//! fit then has only the nearest cells.
constexpr double changing_likeness = 1.35;
constexpr index near_training = 48;

// Echoes.

//! A steady echo may still fluctuate by this share of its power, through phase noise.
constexpr double steady_share = 3e-4;
//! Among clutter that fluctuates, it must be so many times steadier than that is.
constexpr double steadier_than_clutter = 300;
//! Peaks that stand so far over the rest of their bin are not trained on.
constexpr double censored_gap = 10;
//! No clutter's power is taken to have a heavier tail than Pareto's of this index.
constexpr double heaviest_tail = 3;
//! Errors of the channels' gains leave this much of an echo's power in every beam.
constexpr double beam_floor = 0.02;
//! Noise, and the fit, raise a sidelobe's power above that of a plain filter.
constexpr double sidelobe_allowance = 4;

} // namespace gr::clutter::radar::chosen
