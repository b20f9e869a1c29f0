// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "jobs/radar/range_response.h"

#include <vector>

namespace gr::clutter::radar {

//! A peak of the plain spectrum that, with a few like it, stands over all cells around.
struct lone_peak {
    index cell;
    index bin;
    //! The step in power down to the cells that are no sidelobes, shared among the peaks.
    double gap;
};

/*!
 * Finds what is too strong to train on. However spiky clutter is, its strongest cells
 * are of all sizes, whereas targets and their sidelobes leave a gap.
 *
 * \param powers Doppler bins x cells.
 */
std::vector<lone_peak> find_lone_peaks(const matrix<double>& powers,
                                       const range_response& response);

} // namespace gr::clutter::radar
