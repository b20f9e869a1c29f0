// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/jobs/gpr.h>

namespace gr::clutter::gpr {

//! Fills in what `options` leave open from usable traces. Empty if they hold no pulse.
std::optional<gpr_calibration> calibrate(matrix_in<double> traces,
                                         const gpr_sampling& sampling,
                                         const gpr_options& options);

//! The most that calibrate() can choose.
index most_traces_per_column(const gpr_sampling& sampling, const gpr_options& options);

} // namespace gr::clutter::gpr
