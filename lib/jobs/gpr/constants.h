// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <array>
#include <cstddef>

//! Times are in periods. Wavelengths are those in the ground, but for heights.
namespace gr::clutter::gpr::chosen {

// The ground.

//! The refractive indices that are scanned: permittivities from 2.6 to 40.
constexpr double first_refraction = 1.6;
constexpr double refraction_ratio = 1.165;
constexpr int refraction_trials = 10;
//! A curve that needs a lower index is the crest of a layer, and a higher one a bad
//! trace.
constexpr double least_refraction = 1.35;
constexpr double most_refraction = 9;
//! The prior of the index, and the standard deviation of its logarithm.
constexpr double usual_refraction = 2.7;
constexpr double refraction_spread = 0.4;
//! By how much log n differs between the objects of one material.
constexpr double refraction_scatter = 0.04;
//! The rise of the log likelihood for which an echo gets an index of its own.
constexpr double least_own_rise = 4;

// The antennas.

//! The heights that are scanned, in wavelengths in air. Lower antennas count as on the
//! ground.
constexpr std::array<double, 3> heights{ 0.35, 0.6, 0.9 };
constexpr double least_height = 0.15;
//! How far the direct wave's fit may move the height and time zero at a time.
constexpr double height_reach = 0.25;
constexpr double time_zero_reach = 0.4;
//! How much of the mean trace after the last direct arrival is fitted.
constexpr double direct_wave_tail = 0.9;
//! A steady event with this share of the direct wave's amplitude may be the surface.
constexpr float least_surface_share = 0.1F;
//! The powers of frequency by which the source's spectrum may exceed an echo's.
constexpr std::array<double, 3> source_tilts{ 0.2, 0.6, 1.0 };
//! The factors by which a shield may favour the surface's echo, and what that costs a
//! fit.
constexpr std::array<double, 2> shieldings{ 2.5, 6 };
constexpr double shielding_penalty = 3;
//! Raised antennas need a clear echo, this share of the merit that level ones have, and
//! at most this share of their misfit to the direct wave. They are fitted from the last
//! share on.
constexpr double least_raised_merit = 0.9;
constexpr double raised_misfit_share = 0.5;
constexpr double raised_promise = 0.7;
//! With less merit than level ones, that share falls by this power of the merits' ratio.
constexpr double raised_merit_weight = 10;
//! With so many times their merit, any better fit to the direct wave will do.
constexpr double decisive_raised_merit = 2;
//! Antennas that radiate evenly have to explain this share more than a line source.
constexpr double even_handicap = 0.05;
//! A direct wave that differs from the usual one by a smaller share is left alone.
constexpr double steady_direct_wave = 0.1;

// An echo.

//! The limits of the radius and the fading, and the spreads of their priors.
constexpr double most_radius = 1.5;
constexpr double radius_spread = 0.3;
constexpr double least_fading = -1.5;
constexpr double most_fading = 8;
constexpr double fading_spread = 1.5;
//! How far the limbs are followed, to take them out.
constexpr double fitted_moveout = 8;
//! No model is exact: it leaves at least this share of an echo's energy in a cell.
constexpr double least_misfit = 1e-3;
//! Anything sooner after the direct wave's crest is a change of that wave.
constexpr double least_echo_lag = 0.4;
//! Two apexes closer than this are one echo.
constexpr double cell_wavelengths = 0.5;
constexpr double cell_periods = 0.8;
//! In units of an echo's energy over its noise: the most that one echo counts for in
//! learning the pulse, and what the pulse so far counts for.
constexpr double most_pulse_weight = 100;
constexpr double prior_pulse_weight = 30;

// The weights.

//! A row's level is at least this share of its strongest power.
constexpr double least_level_share = 0.01;
//! The natural logarithm of the level changes by at most this in a period.
constexpr double steepest_gain = 0.7;

// The test.

//! Heavy, because in a mesh of bars the training cells hold other bars.
constexpr double usual_shrinkage = 0.5;
//! The moveout over which a curve is tested.
constexpr double moveout_at_surface = 1.0;
constexpr double moveout_per_period = 0.25;
constexpr double most_moveout = 3.5;
//! The share of the usual clutter that a quiet cell is still taken to have.
constexpr double texture_floor = 0.3;
//! The quantile of clutter from which its level is taken.
constexpr double level_quantile = 0.75;

//! A limb starts at this moveout. The data must hold this share of an echo's limbs.
constexpr double limb_moveout = 0.5;
constexpr double least_limb_support = 0.45;

//! Unless a clear echo has shown the ground, log n is expected within about this of the
//! usual.
constexpr double tested_refraction_spread = 0.3;
//! Within half a wavelength of a line's end, a dipping layer looks like half an echo.
constexpr double end_penalty = 2.5;

// The search. Significances are those of one test.

//! The candidates of each ground, and the echoes with which grounds are compared.
constexpr std::size_t most_candidates = 120;
constexpr std::size_t most_first_echoes = 48;
constexpr std::size_t most_echoes = 400;
//! Those echoes have at least this share of the strongest one's energy.
constexpr double first_echo_share = 0.12;
//! So many grounds are fitted further before one is chosen.
constexpr std::size_t finalists = 2;
//! The significance from which a point is a candidate, an echo stays taken out, an echo
//! teaches the model, and an echo is clear beyond doubt.
constexpr double candidate_significance = 3;
constexpr double kept_significance = 5;
constexpr double teaching_significance = 7;
constexpr double clear_significance = 12;
//! An echo that teaches has these shares of any other's energy and significance.
constexpr double teaching_energy_share = 0.1;
constexpr double teaching_significance_share = 0.3;
//! A later candidate needs this energy over its noise to be fitted at all.
constexpr double least_snr = 1;

// Selection.

//! The share of an echo's power that its model may leave where its limbs pass.
constexpr double limb_leak = 0.1;
//! An echo is another's tail if that one's curve, delayed, explains this share as much.
constexpr double tail_share = 0.8;
//! An echo may be a bounce if its fading differs by this from its source's, either way,
//! or if its energy over its noise is below this.
constexpr double odd_fading = 1.4;
constexpr double clean_snr = 20;
//! The power of a wave that goes by way of two objects a wavelength apart, over that of
//! their echoes: for thin bars at most and usually, and for each wavelength of radius.
constexpr double bounce_share = 0.3;
constexpr double usual_bounce_share = 0.016;
constexpr double bounce_share_per_radius = 0.6;
//! The share of the direct wave's power by which that wave may change along a line.
constexpr double direct_wave_change = 0.1;

// Linking lines. Wavelengths are those in air.

//! A contrast counts as at least this in its logarithm.
constexpr double contrast_floor = 0.5;
//! The wavelengths to each side over which a ridge has to stand out.
constexpr double ridge_reach = 1;
//! No one faint crossing says more than this, in standard deviations.
constexpr double most_evidence = 3;
//! Under an object, nothing faint is believed below this share of its power.
constexpr double shadow_share = 0.03;
//! Nor is it within so many wavelengths of a line's end.
constexpr double end_margin = 0.4;
//! The evidence that a faint pipe is expected to have, and the most log odds of a row.
constexpr double faint_lift = 1.4;
constexpr double object_log_odds = 10;
//! Lines so many wavelengths apart see independent clutter.
constexpr double independent_lines = 0.2;
//! The tangent of the most oblique crossing, and the steps in which it is tried.
constexpr double steepest_track = 1.5;
constexpr long slopes_to_each_side = 20;
//! The log odds against a track's turning or stepping aside at a line.
constexpr double turn_cost = 3;
//! The features that clutter may give on a site, if it is as modelled.
constexpr double false_features = 0.05;
constexpr std::size_t least_crossings = 3;

} // namespace gr::clutter::gpr::chosen
