// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/jobs/radar.h>

#include "core/support/require.h"

namespace gr::clutter::radar {

job_result find_targets(matrix_in<complex> samples,
                        const burst_shape& shape,
                        const radar_options& options,
                        const radar_units& units)
{
    range_doppler_detector detector(shape, units.tune(options));
    matched_filter filter(options.waveform, shape.cells);
    require(samples.rows() == shape.channels, "the number of channels", samples.rows(),
            shape.channels);

    job_result result;
    matrix<complex> burst(shape.dim(), shape.cells);
    radar_picture picture;
    for (index frame = 0; frame < samples.cols() / (shape.pulses * filter.window());
         ++frame) {
        for (index pulse = 0; pulse < shape.pulses; ++pulse) {
            const auto window = samples.middleCols(
                (frame * shape.pulses + pulse) * filter.window(), filter.window());
            result.status |= window.allFinite() ? status::ok : status::dropped_snapshots;
            filter.compress(window,
                            burst.middleRows(pulse * shape.channels, shape.channels));
        }
        detector.search(burst, picture);
        result.status |= picture.status;
        result.frames += picture.tests > 0 ? 1 : 0;
        for (const radar_target& target : picture.targets)
            result.add(units.describe(target, frame), frame * shape.cells + target.cell);
    }
    return result;
}

} // namespace gr::clutter::radar
