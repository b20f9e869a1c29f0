// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "jobs/gpr/image.h"

#include <gnuradio/clutter/core/shrinkage.h>

namespace gr::clutter::gpr {

//! How the samples along a hyperbola become a snapshot, and how many train a fit.
struct snapshot_layout {
    //! The aperture is cut into this many runs of columns, each of which is summed.
    index lanes;
    //! Samples of the pulse in each lane, centred on the hyperbola.
    index taps;
    index least_half_aperture;
    index training;
};

//! The analytic signal needs one tap, since its phase stands for the pulse's shape.
constexpr snapshot_layout analytic_layout{ 15, 1, least_half_aperture, 64 };
//! N = 153 and K = 40.
constexpr snapshot_layout paper_layout{ 17, 9, 8, 40 };

//! Score rows x columns.
struct anmf_images {
    image<double> statistic;
    image<double> energy; //!< x^H S^-1 x
};

//! The ANMF at every image point, for one slope. A real T uses only the real part.
template <class T>
anmf_images scan(const radargram& gained,
                 double slope,
                 const snapshot_layout& layout,
                 const shrinkage_setting& shrinkage);

} // namespace gr::clutter::gpr
