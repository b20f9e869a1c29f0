// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/jobs/polarimetric.h>

#include <cstdint>

namespace gr::clutter::sim {

using namespace core;

//! Powers are in dB over the clutter's mean in one cell, summed over the channels.
struct polarimetric_scene_options {
    std::vector<index> target_cells = { 20 };
    //! These two hold one value for each target, or one for all.
    std::vector<std::string> target_scatterers = { "sphere" };
    std::vector<double> target_db = { 10 };
    double clutter_shape = 0.5;     //!< Of the Gamma texture; 0 is Gaussian.
    index texture_pulses = 20;      //!< How long a cell keeps its clutter's power.
    double clutter_correlation = 0; //!< From one pulse to the next.
    double noise_db = -20;
    matrix<complex> range_response; //!< As in polarimetric_options.
    std::uint64_t seed = 0;
};

//! A polarimetric radar that stares at the sea. Its targets' phases are random.
class CLUTTER_API polarimetric_scene
{
public:
    explicit polarimetric_scene(index cells,
                                const polarimetric_scene_options& options = {});

    //! The next pulse, 4 x cells. It is valid until the next call.
    const matrix<complex>& draw();

private:
    struct workspace;
    opaque<workspace> d_workspace;
};

} // namespace gr::clutter::sim
