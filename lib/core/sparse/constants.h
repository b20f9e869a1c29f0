// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/types.h>

namespace gr::clutter::core::chosen {

//! The share of a measured background under which nothing counts as a source.
constexpr double measured_floor = 1e-4;

constexpr double settled_change = 1e-6; //!< Of the cost, per dimension.

//! Atoms fitted to noise do not lower its level by this factor.
constexpr double least_drop = 5;

//! The largest share of a source's power that a wrong gain or phase is taken to leak.
constexpr double most_leaked_share = 0.1;
//! The share that stays as a white floor. It hides the leakage that is not steady.
constexpr double floor_share = 0.3;
//! How often chance alone may raise the suspicion.
constexpr double suspicion_level = 1e-3;

// Squared cosines: atoms may share a source above the first if no atom lies between them
// or one is far the weaker, and above the second in any case.
constexpr double adjacent_coherence = 0.6;
constexpr double close_coherence = 0.9;
constexpr double far_weaker = 0.1;

//! Noise is spiky if its power varies by this many standard errors more than Gaussian.
constexpr double spiky_margin = 1.5;

} // namespace gr::clutter::core::chosen
