// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/jobs/gpr.h>

#include <cstdint>

namespace gr::clutter::sim {

using namespace core;

enum class gpr_layout {
    scattered, //!< Spread along the line, each at a depth of its own.
    mesh,      //!< Shallow bars at one depth and spacing, all along the line.
    ends,      //!< One at each end of the line.
    stacked,   //!< One above another.
};
//! "scattered", "mesh", "ends" or "stacked".
CLUTTER_API gpr_layout gpr_layout_named(const std::string& name);

//! The seed draws the rest: pulse, time zero, loss, layers, clutter, noise and wow.
struct gpr_scene_options {
    gpr::gpr_sampling sampling{ 512, 0.1, 0.02 };
    index traces = 600;
    double frequency_mhz = 400;
    double permittivity = 9;
    gpr_layout layout = gpr_layout::scattered;
    //! How many are scattered. The other layouts have their own number.
    index objects = 3;
    //! An apex over the clutter and noise at its depth.
    double object_db = 20;
    //! Clutter from small diffractors, which are hyperbolas too, and not from speckle.
    bool stones = false;
    //! Whether the antenna repeats each echo three times.
    bool ringing = false;
    std::uint64_t seed = 0;
};

struct gpr_scene {
    Eigen::MatrixXf traces;                  //!< Samples x traces.
    std::vector<gpr::buried_object> objects; //!< Their scores are 0.
};

//! A line over layered, cluttered, lossy ground, by ray theory.
CLUTTER_API gpr_scene simulate_gpr(const gpr_scene_options& options);

} // namespace gr::clutter::sim
