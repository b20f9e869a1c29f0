// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/sim/radar_scene.h>
#include <gnuradio/clutter/sim/scene.h>

#include "core/support/random.h"
#include "jobs/radar/range_response.h"
#include "sim/scene_settings.h"

#include <boost/math/constants/constants.hpp>

namespace gr::clutter::sim {

using boost::math::double_constants::degree;
using boost::math::double_constants::two_pi;

struct radar_scene::state {
    radar::burst_shape shape;
    radar_scene_options options;
    random_source random;
    double clutter_amplitude;
    matrix<complex> targets = {}; //!< A snapshot of each.
    matrix<complex> echoes = {};  //!< dim x cells.
    matrix<complex> samples = {};

    void draw_clutter();
};

radar_scene::radar_scene(const radar::burst_shape& shape,
                         const radar_scene_options& options)
    : d_state(new state{ shape, options, random_source(options.seed),
                         amplitude_of("clutter_db", options.clutter_db) })
{
    shape.check();
    radar::require_waveform(options.waveform);
    require_window("cells plus the length of the waveform",
                   shape.cells + options.waveform.size(), shape.dim());
    require(std::abs(options.clutter_correlation - 0.5) <= 0.5, "clutter_correlation",
            options.clutter_correlation, "from 0 to 1");
    require(std::isfinite(options.clutter_doppler), "clutter_doppler",
            options.clutter_doppler, "finite");
    require_clutter_shape(options.clutter_shape);
    d_state->options.waveform = options.waveform.size() > 0
                                    ? options.waveform.normalized()
                                    : Eigen::VectorXcd::Ones(1).eval();

    const auto count = static_cast<index>(options.target_cells.size());
    d_state->targets.resize(shape.dim(), count);
    for (index i = 0; i < count; ++i) {
        const double cell = options.target_cells[i];
        require(cell >= 0 && cell < double(shape.cells) && cell == std::floor(cell),
                "one of target_cells", cell, "a whole number from 0 to ",
                shape.cells - 1);
        const double azimuth =
            value_for("target_azimuths_deg", options.target_azimuths_deg, i, count);
        const matrix<complex> across =
            tones<complex>(shape.channels, { std::sin(azimuth * degree) / 2 });
        const matrix<complex> along = tones<complex>(
            shape.pulses,
            { value_for("target_dopplers", options.target_dopplers, i, count) });
        d_state->targets.col(i) =
            amplitude_of("target_db",
                         value_for("target_db", options.target_db, i, count)) *
            across.lazyProduct(along.transpose()).reshaped();
    }
}

radar_scene::radar_scene(radar_scene&&) noexcept = default;
radar_scene& radar_scene::operator=(radar_scene&&) noexcept = default;
radar_scene::~radar_scene() = default;

void radar_scene::state::draw_clutter()
{
    const complex carry =
        std::polar(options.clutter_correlation, two_pi * options.clutter_doppler);
    const double innovation = std::sqrt(1 - std::norm(carry) * (1 - 1e-15));
    echoes = random.gaussian_matrix<complex>(shape.dim(), shape.cells);
    for (auto cell : echoes.colwise()) {
        for (index i = shape.channels; i < cell.size(); ++i)
            cell[i] = carry * cell[i - shape.channels] + innovation * cell[i];
        const double shape = options.clutter_shape;
        cell *= clutter_amplitude * std::sqrt(shape > 0 ? random.texture(shape) : 1);
    }
}

const matrix<complex>& radar_scene::draw()
{
    state& now = *d_state;
    const radar::burst_shape& shape = now.shape;
    now.draw_clutter();
    for (index i = 0; i < now.targets.cols(); ++i)
        now.echoes.col(static_cast<index>(now.options.target_cells[i])) +=
            std::polar(1.0, now.random.uniform(0, two_pi)) * now.targets.col(i);

    const Eigen::VectorXcd& waveform = now.options.waveform;
    const index period = shape.cells + waveform.size() - 1;
    now.samples =
        now.random.gaussian_matrix<complex>(shape.channels, shape.pulses * period);
    matrix<complex> pulse;
    for (index number = 0; number < shape.pulses; ++number) {
        pulse = now.echoes.middleRows(number * shape.channels, shape.channels);
        for (index lag = 0; lag < waveform.size(); ++lag)
            now.samples.middleCols(number * period + lag, shape.cells).reshaped() +=
                waveform[lag] * pulse.reshaped();
    }
    return now.samples;
}

} // namespace gr::clutter::sim
