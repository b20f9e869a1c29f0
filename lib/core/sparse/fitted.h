// SPDX-License-Identifier: GPL-3.0-or-later
// The values are written by `./fit.sh sparse_noise`.
#pragma once

//! Effects on the number of independent snapshots that the noise's moments miss.
namespace gr::clutter::core::fitted {

//! The weights are estimates themselves.
constexpr double weighting_noise = 1.29;
//! The search's price has its own allowance for few snapshots.
constexpr double correlation_gain = 0.8;
constexpr double few_snapshots_allowance = 0.02;
//! The tail lies beyond the third cumulant's reach.
constexpr double complex_skew_gain = 1.8;
constexpr double real_skew_gain = 2.11;

} // namespace gr::clutter::core::fitted
