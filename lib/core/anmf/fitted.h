// SPDX-License-Identifier: GPL-3.0-or-later
// The values are written by `./fit.sh anmf_law`.
#pragma once

//! The small-sample terms of the ANMF's law. See docs/methods.md.
namespace gr::clutter::core::fitted {

// Of the degrees of freedom.
constexpr double optimism_damping = 2.15;
constexpr double noise_per_unadapted = 1.94;
constexpr double noise_offset = 1.39;
// Of the scale.
constexpr double scale_exponent = 2.2;
constexpr double bias_offset = 5.75;
constexpr double bias_per_unadapted = 9;
constexpr double bias_per_rest = 5.1;
// Of the estimate's own error, under integration.
constexpr double complex_error_gain = 0.95;
constexpr double real_error_gain = 1.55;
constexpr double error_exponent = 0.4;
constexpr double mean_bias = 2.2;

} // namespace gr::clutter::core::fitted
