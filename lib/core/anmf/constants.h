// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/types.h>

namespace gr::clutter::core::chosen {

// The range over which the thresholds have been measured.
constexpr index least_calibrated_snapshots = 8;
constexpr double least_calibrated_pfa = 1e-4;

//! The upper quantile is the rarest that this many scores lie above.
constexpr double least_exceedances = 40;
//! The weight, in cells, of the law against all tests, and of those against each test.
constexpr double prior_cells = 400;
//! The law is never further off; beyond, the scores are not those of clutter.
constexpr double least_factor = 0.05;
constexpr double most_factor = 4;
//! An estimate that is refitted has no lasting error, so a light tail belongs to a
//! passing signal, such as a carrier. A test's factor then stays above this share of the
//! pooled one, which itself counts as no less than the second value.
constexpr double least_share_when_refitted = 0.9, least_pooled_factor = 0.7;
//! The share of clutter that may lie where the body of the scores expects a thousandth.
constexpr double most_clutter_beyond = 0.008;
//! An alarm rate that means a target, and not a threshold that is off.
constexpr double occupied_rate = 0.08;
//! Alarms are counted with no higher factor, so that a target cannot hide by degrees.
constexpr double most_trusted_factor = 1.5;
//! A target that fades is expected back: its alarm rate is forgotten by this an update.
constexpr double alarm_decay = 0.95;

//! The rates at which the body of the scores is measured, and beyond which targets lie.
constexpr double body_low = 0.3, body_high = 0.03, body_far = 0.01;
//! The tail is measured at this many times the requested rate, and never at a rarer one.
constexpr double level_over_pfa = 3, rarest_level = 2e-4;
//! Cells between two corrections of the thresholds.
constexpr index calibration_interval = 128;

} // namespace gr::clutter::core::chosen
