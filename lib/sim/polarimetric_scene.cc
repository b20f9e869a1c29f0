// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/sim/polarimetric_scene.h>

#include "jobs/polarimetric/range_filter.h"
#include "sim/clutter_generator.h"

namespace gr::clutter::sim {

namespace {

//! Sea clutter of unit power: HH : HV : VV = 1 : 0.1 : 2, HV = VH, HH like VV by 0.7.
Eigen::Matrix<double, polarimetric::polarisations, 3> clutter_root()
{
    constexpr double correlation = 0.7;
    Eigen::Matrix<double, polarimetric::polarisations, 3> root = decltype(root)::Zero();
    root(0, 0) = 1;
    root(1, 1) = root(2, 1) = std::sqrt(0.1);
    root(3, 0) = std::sqrt(2.0) * correlation;
    root(3, 2) = std::sqrt(2 * (1 - correlation * correlation));
    return root.normalized();
}

} // namespace

struct polarimetric_scene::workspace {
    polarimetric_scene_options options;
    random_source random;
    double noise_amplitude;
    clutter_generator clutter{ 0, options.clutter_shape, options.clutter_correlation };
    matrix<complex> targets{};
    polarimetric::sparse_matrix spread{};
    matrix<complex> speckle{};
    Eigen::VectorXd clutter_amplitudes{};
    matrix<complex> pulse{};
    index drawn = 0;
};

polarimetric_scene::polarimetric_scene(index cells,
                                       const polarimetric_scene_options& options)
    : d_workspace(new workspace{ options, random_source(options.seed),
                                 amplitude_of("noise_db", options.noise_db) })
{
    require_between("cells", cells, 1, polarimetric::most_cells);
    require(options.texture_pulses >= 1, "texture_pulses", options.texture_pulses,
            "at least 1");

    workspace& work = *d_workspace;
    const auto count = static_cast<index>(options.target_cells.size());
    work.targets.resize(polarimetric::polarisations, count);
    for (index i = 0; i < count; ++i) {
        require_between("a target's cell", options.target_cells[i], 0, cells - 1);
        work.targets.col(i) =
            amplitude_of("target_db",
                         value_for("target_db", options.target_db, i, count)) *
            polarimetric::krogager_atoms().col(polarimetric::scatterer_named(
                value_for("target_scatterers", options.target_scatterers, i, count)));
    }
    if (options.range_response.size() > 0)
        work.spread =
            polarimetric::response_matrix(options.range_response, cells).transpose();
    work.speckle = work.random.gaussian_matrix<complex>(3, cells);
    work.clutter_amplitudes.setOnes(cells);
}

const matrix<complex>& polarimetric_scene::draw()
{
    workspace& work = *d_workspace;
    const polarimetric_scene_options& options = work.options;
    if (work.drawn++ % options.texture_pulses == 0) {
        for (double& amplitude : work.clutter_amplitudes)
            amplitude = work.clutter.draw_amplitude(work.random);
    }
    for (complex& value : work.speckle.reshaped())
        value = work.clutter.next_speckle(value, work.random.gaussian<complex>());
    work.pulse =
        clutter_root().lazyProduct(work.speckle) * work.clutter_amplitudes.asDiagonal();
    for (index i = 0; i < work.targets.cols(); ++i)
        work.pulse.col(options.target_cells[i]) +=
            std::polar(1.0, work.random.uniform(0, two_pi)) * work.targets.col(i);
    if (work.spread.size() > 0)
        work.pulse = work.pulse * work.spread;
    const double noise =
        work.noise_amplitude / std::sqrt(double(polarimetric::polarisations));
    for (complex& value : work.pulse.reshaped())
        value += noise * work.random.gaussian<complex>();
    return work.pulse;
}

} // namespace gr::clutter::sim
