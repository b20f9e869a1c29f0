// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "jobs/gpr/image.h"

#include <gnuradio/clutter/jobs/gpr.h>

namespace gr::clutter::gpr {

struct findings {
    image<double> scores; //!< Score rows x columns, the best over all permittivities.
    std::vector<candidate> objects;
};

//! Searches one window over position, depth and permittivity.
findings search(radargram window,
                double slope_in_air,
                double threshold,
                const gpr_options& options);

} // namespace gr::clutter::gpr
