// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/detect/training_span.h"
#include "jobs/radar/burst.h"
#include "jobs/radar/lone_peaks.h"
#include "jobs/radar/merging.h"

namespace gr::clutter::radar {

//! A detector, and the cells that it has observed since it was last calibrated.
struct band_detector {
    anmf<complex> filter;
    index observed = 0;
    bool is_new = true; //!< It has never been calibrated.
};

//! What the searches of a burst's bands share. They add to `picture` and `echoes`.
struct burst_search {
    const search_grid& grid;
    const usable_burst& burst;
    const radar_options& options;
    index lobe_width;
    std::vector<lone_peak> peaks;
    radar_picture& picture;
    //! Cells x bands: a count of the recent bursts with a hit, which fades.
    Eigen::ArrayXXf& activity;
    std::vector<placed_echo> echoes;
};

//! Tests every usable cell in one band of Doppler, by the plan in the picture.
void search_band(burst_search& search, index band, band_detector& detector);

} // namespace gr::clutter::radar
