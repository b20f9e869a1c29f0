// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/types.h>

namespace gr::clutter::core::chosen {

//! A change that calls for a new search, and one that calls for no step. Both are in
//! the logarithm of the ratio or of the shrinkage.
constexpr double follower_jump = 1.2;
constexpr double follower_slack = 0.25;

//! Of the fit from which the rules shape and shape_full start.
constexpr double pilot_shrinkage = 0.1;

//! A direction with less of the whitened power is left to the 64-bit fit.
constexpr double least_followed_share = 1e-3;

//! A snapshot with so many times the usual whitened energy is left out of a mean.
constexpr double burst_distance = 10;

//! A fit that stalls under this residual has met rounding error, not a missing solution.
constexpr double usable_residual = 1e-2;

//! An oracle's shrinkage keeps this far from 0 and 1.
constexpr double oracle_margin = 1e-3;
//! A window whose effective sample size passes both is taken for independent.
constexpr double plenty_snapshots = 256, plenty_per_value = 32;

//! Akaike's penalties in a Toeplitz fit: for a reflection coefficient, and for a mode
//! above the floor, of which only the power is new.
constexpr double reflection_penalty = 2, toeplitz_mode_penalty = 1;

} // namespace gr::clutter::core::chosen
