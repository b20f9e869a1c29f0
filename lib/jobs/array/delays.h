// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/types.h>

#include <vector>

namespace gr::clutter::array {

using namespace core;

//! How many samples each channel lags the first live one, by their cross-correlation.
std::vector<index> measure_delays(matrix_in<complex> snapshots, index max_delay);

} // namespace gr::clutter::array
