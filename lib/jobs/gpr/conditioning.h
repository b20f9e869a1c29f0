// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "jobs/gpr/image.h"

#include <gnuradio/clutter/jobs/gpr.h>

namespace gr::clutter::gpr {

void remove_background(radargram& window, gpr_background kind);

//! Scaled so that the median amplitude, smoothed over `periods`, is 1 at every depth.
radargram with_gain(radargram window, double periods);

} // namespace gr::clutter::gpr
