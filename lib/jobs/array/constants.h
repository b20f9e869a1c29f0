// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/types.h>

namespace gr::clutter::array::chosen {

//! Unequal or coupled noise does not part two eigenvalues by this much.
constexpr double clear_gap = 4;
constexpr double widest_noise_spread = 30;
//! The share of a steering vector that errors of calibration may leave unexplained.
constexpr double most_miss = 0.5;
//! One loud channel never comes this close to a plane wave.
constexpr double close_miss = 0.1;
//! How often a mode that is no plane wave may pass for one.
constexpr double chance_of_ghost = 0.01;

//! About a quarter of a beam's width.
constexpr double widest_jump = 0.2;
//! A source seen in fewer of the windows must be this strong.
constexpr double lasting_share = 0.1;
constexpr double brief_snr_db = 3;
constexpr double least_gap_deg = 1;

//! Under this share of a channel's power, the source is not heard on it.
constexpr double least_coherence = 0.15;
//! The two halves of the snapshots may differ by about 10 degrees on each channel.
constexpr double most_drift = 0.03;

//! The share of the wanted vector that may be wrong once its direction is found...
constexpr double calibration_miss = 0.1;
//! ...and when it cannot be looked for.
constexpr double pointing_miss = 0.25;
//! The usual squared correlation of two sources' vectors.
constexpr double sidelobe_level = 0.03;

//! In standard errors: a peak of Capon's spectrum, and a lag's match against the best.
constexpr double peak_margin = 6, lag_margin = 5;
//! What tells a jammer's mode from the wanted signal's, as ratios of powers.
constexpr double far_better_fit = 30, jammer_over_noise = 3, jammer_over_error = 8,
                 most_jammer_leak = 10;
//! Two sources that take turns leave a gap of so many of a source's usual steps.
constexpr double gap_over_step = 12;
//! A sample with this many times the median power does not count for an offset.
constexpr double burst_over_median = 100;
//! The squared correlation from which channels share a source.
constexpr double least_related = 0.02;
//! An offset is a carrier if it has so many times the power of the rest, and differs by
//! this squared sine from one that all channels share.
constexpr double carrier_alone = 3, carrier_beside_source = 30, least_carrier_tilt = 2e-5;

} // namespace gr::clutter::array::chosen
