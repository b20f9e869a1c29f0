// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "jobs/gpr/image.h"

namespace gr::clutter::gpr {

//! Moves from a grid point to the nearby hyperbola with the strongest stack.
candidate refine(const radargram& window, const hyperbola& start, double score);

//! The columns to each side of the apex that refine() stacks.
index refined_half_aperture(const hyperbola& curve);

} // namespace gr::clutter::gpr
