// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/types.h>

namespace gr::clutter::array::chosen {

//! Unequal or coupled noise does not part two eigenvalues by this much.
constexpr double clear_gap = 4;
constexpr double widest_noise_spread = 30;
//! The share of a steering vector that errors of calibration may leave unexplained.
constexpr double most_miss = 0.5;
//! From so many elements on, a source need only fit better than chance would.
constexpr index large_array = 24;
//! One loud channel never comes this close to a plane wave.
constexpr double close_miss = 0.1;
//! How often a mode that is no plane wave may pass for one.
constexpr double chance_of_ghost = 0.01;
//! The same for DC offsets, which are far commoner than a carrier at exactly 0 Hz.
constexpr double chance_of_false_carrier = 1e-3;

//! A wavefront that misses a plane wave by less is not searched for echoes; and one that
//! misses by under the second, about 10 degrees on each channel, is never called a fault.
constexpr double least_echo_miss = 2e-3, tolerated_miss = 0.03;
//! The odds against a plain wave: of an echo, of unequal gains, and of each kind of
//! fault.
constexpr double echo_odds = 0.3, gain_odds = 0.3, fault_odds = 0.2;
//! A fault with this chance leaves a bearing worthless.
constexpr double most_fault_chance = 0.1;
//! The paths' powers may add up to so many times that of their sum.
constexpr double most_cancellation = 8;
//! About 1 dB on each channel.
constexpr double uncalibrated_gain_miss = 0.01;
//! A channel with under this share of its part in a signal does not hear it in step.
constexpr double deaf_share = 0.15;
//! A rival with a lower chance does not widen an error bar.
constexpr double least_rival_chance = 0.03;
//! A signal without a direction is reported only if it is as strong as this.
constexpr double least_misfit_significance = 30;
//! One channel with more of a mode than this is a noisy channel, and no source.
constexpr double lone_channel_share = 0.8;

//! The power of an I/Q image over its signal's, at most.
constexpr double strongest_image = 0.01;
//! So far under the strongest source of its bins, another may be that one's residue.
constexpr double residue_share = 0.01;
//! The squared sine by which one source may differ between neighbouring parts of its
//! band, between parts with a gap, and from one window to another.
constexpr double neighbour_miss = 0.03, same_source_miss = 5e-4,
                 same_signature_miss = 0.15;
//! The squared coherence from which two sources in one bin are paths of one emitter. It
//! falls to half over so many further bins.
constexpr double path_coherence = 0.85, path_coherence_bins = 4;
//! The density that keying leaves a bin away, over that of all the power in one bin.
constexpr double skirt_level = 0.01;
//! What is no more than so many times the products of clipping is taken for one of them.
constexpr double clipping_margin = 4;
constexpr index shortest_burst = 8;

//! In degrees and windows: how fast a new source may move, and how fast that may change.
constexpr double turn_rate_deg = 0.7, turn_acceleration_deg = 0.05;
//! Bearings whose squared errors are so many times their variances are of a moving
//! source.
constexpr double moving_scatter = 4;
//! A source seen in fewer of the windows must be this strong.
constexpr double lasting_share = 0.1;
constexpr double brief_snr_db = 3;
constexpr double least_gap_deg = 1;

//! Under this share of a channel's power, the source is not heard on it.
constexpr double least_coherence = 0.15;
//! The two halves of the snapshots may differ by about 10 degrees on each channel.
constexpr double most_drift = 0.03;
//! A calibration's source is taken to end this far under its usual level in a bin.
constexpr double source_skirt = 0.02;
//! The log-likelihood that a channel's filter shape must bring.
constexpr double shape_price = 12;
//! A noise source fills more of the band than this, and no second source has more than
//! this share of its power.
constexpr double least_occupancy = 0.15, most_stray = 0.03;

//! A source this near the wanted vector, as a squared sine, is never taken for a
//! jammer...
constexpr double calibration_miss = 0.1;
//! ...and one further than this always is, if the array is not known.
constexpr double pointing_miss = 0.35;
//! The odds on a wanted signal that is under the noise; and on a source near the wanted
//! direction being that signal, even if another direction fits it better.
constexpr double hidden_signal_odds = 10, wanted_signal_odds = 100;
//! Channels whose amplitudes differ by a smaller factor are not levelled.
constexpr double least_gain_spread = 1.25;
constexpr index usual_taps = 9, most_weights = 160, snapshots_per_weight = 8;
//! The log-likelihood that each further weight must bring.
constexpr double weight_price = 3;
//! Taps may draw on the wanted signal's leakage only if that is so many times its power.
constexpr double leak_guard = 3;
//! No fit on a ring of directions is trusted to leave less than this share.
constexpr double least_fault_miss = 1e-3;
//! The usual squared correlation of two sources' vectors.
constexpr double sidelobe_level = 0.03;

//! In standard errors: a peak of Capon's spectrum, and a lag's match against the best.
constexpr double peak_margin = 6, lag_margin = 5;
//! What tells a jammer's mode from the wanted signal's, as ratios of powers.
constexpr double jammer_over_noise = 3, jammer_over_error = 8, most_jammer_leak = 10;
//! A sample with this many times the median power does not count for an offset.
constexpr double burst_over_median = 100;
//! The squared correlation from which channels share a source.
constexpr double least_related = 0.02;
//! An offset is a carrier if it has so many times the power of the rest, and differs by
//! this squared sine from one that all channels share.
constexpr double carrier_alone = 3, carrier_beside_source = 30, least_carrier_tilt = 2e-5;

//! A cell of sound votes if it misses a plane wave by under this for each further
//! microphone, and if the array spans so many radians at its frequency.
constexpr double cell_miss = 0.035, least_voting_phase = 0.45;
constexpr double vote_blur_deg = 4;
//! In standard errors: a talker's peak over the usual votes, and over the pass to a
//! higher one.
constexpr double least_talker_deviates = 4, least_pass_deviates = 2;
//! It rises by this share of the highest, and by that of its own height.
constexpr double least_talker_share = 0.05, least_talker_relief = 0.25;

} // namespace gr::clutter::array::chosen
