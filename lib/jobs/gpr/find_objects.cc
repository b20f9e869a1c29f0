// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/jobs/gpr.h>

namespace gr::clutter::gpr {

job_result find_objects(matrix_in<double> traces,
                        const gpr_sampling& sampling,
                        const gpr_options& options)
{
    gpr_detector detector(sampling, options);
    job_result result;
    gpr_stretch stretch;
    for (index trace = 0; trace <= traces.cols(); ++trace) {
        const bool ending = trace == traces.cols();
        if (!ending)
            detector.push(traces.col(trace));
        while (detector.next(ending, stretch)) {
            result.status |= stretch.status;
            result.frames +=
                (stretch.status & status::no_estimate) == 0 ? stretch.traces : 0;
            for (const buried_object& object : stretch.objects)
                result.add(detector.describe(object, index(result.detections.size())),
                           std::lround(object.trace));
        }
    }
    return result;
}

} // namespace gr::clutter::gpr
