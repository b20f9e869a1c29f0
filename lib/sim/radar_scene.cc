// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/sim/radar_scene.h>
#include <gnuradio/clutter/sim/scene.h>

#include "jobs/radar/range_response.h"
#include "sim/clutter_generator.h"

namespace gr::clutter::sim {

using boost::math::double_constants::degree;

struct radar_scene::state {
    radar::burst_shape shape;
    radar_scene_options options;
    random_source random;
    clutter_generator clutter;
    matrix<complex> targets = {}; //!< A snapshot of each.
    matrix<complex> echoes = {};  //!< dim x cells.
    matrix<complex> samples = {};

    void draw_clutter();
};

radar_scene::radar_scene(const radar::burst_shape& shape,
                         const radar_scene_options& options)
    : d_state(new state{ shape,
                         options,
                         random_source(options.seed),
                         { options.clutter_db, options.clutter_shape,
                           options.clutter_correlation, options.clutter_doppler,
                           "clutter_doppler" } })
{
    shape.check();
    radar::require_waveform(options.waveform);
    require_window("cells plus the length of the waveform",
                   shape.cells + options.waveform.size(), shape.dim());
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

void radar_scene::state::draw_clutter()
{
    echoes = random.gaussian_matrix<complex>(shape.dim(), shape.cells);
    for (auto cell : echoes.colwise()) {
        for (index i = shape.channels; i < cell.size(); ++i)
            cell[i] = clutter.next_speckle(cell[i - shape.channels], cell[i]);
        cell *= clutter.draw_amplitude(random);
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
