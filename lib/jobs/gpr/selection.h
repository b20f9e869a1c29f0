// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "jobs/gpr/image.h"

namespace gr::clutter::gpr {

//! The most by which being one bar of a mesh raises a score.
constexpr double most_mesh_gain = 3;

//! Whether `one` lies within the pulse and the width of `other`.
bool is_same_event(const candidate& one, const candidate& other);

//! One candidate for each object: without its ringing, its limbs and their crossings.
std::vector<candidate>
select_objects(std::vector<candidate> peaks, double threshold, bool favour_meshes);

} // namespace gr::clutter::gpr
