// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "jobs/gpr/image.h"

#include <gnuradio/clutter/jobs/gpr.h>

namespace gr::clutter::gpr {

double usual_threshold(gpr_method method);
//! Throws std::invalid_argument unless the options' shrinkage suits their method.
void check_shrinkage(const gpr_options& options);

//! Score rows x columns: how much each point is like the apex of a curve of that slope.
image<double>
scores_at(double slope, const radargram& gained, const gpr_options& options);

} // namespace gr::clutter::gpr
