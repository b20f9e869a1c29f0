// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/jobs/polarimetric.h>

#include "core/support/require.h"

namespace gr::clutter::polarimetric {

job_result find_scatterers(matrix_in<complex> pulses,
                           index num_pulses,
                           const polarimetric_options& options,
                           const range_scale& ranges)
{
    polarimetric_imager imager(pulses.rows() / polarisations, options);
    require_window("num_pulses", num_pulses, pulses.rows());

    job_result result;
    polarimetric_image image;
    for (index first = 0; first < pulses.cols(); first += num_pulses) {
        imager.form(pulses.middleCols(first, std::min(num_pulses, pulses.cols() - first)),
                    image);
        result.status |= image.status;
        result.frames += (image.status & status::no_estimate) == 0 ? 1 : 0;
        for (const polarimetric_target& target : image.targets)
            result.add(ranges.describe(target, first / num_pulses), first);
    }
    return result;
}

} // namespace gr::clutter::polarimetric
