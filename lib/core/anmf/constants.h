// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/types.h>

namespace gr::clutter::core::chosen {

//! Cells between two corrections of the thresholds.
constexpr index calibration_interval = 128;

} // namespace gr::clutter::core::chosen
