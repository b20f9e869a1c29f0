// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/planar.h"

namespace gr::clutter::core {

//! How a frame's noise departs from being independent and equally strong in each
//! snapshot.
struct noise_profile {
    Eigen::ArrayXd weights; //!< Of mean 1; they even out the noise's power.
    double effective_snapshots;
    //! The noise's true power over its weighted power.
    double power_gain = 1;
};

/*!
 * \param residual What a fit leaves of each snapshot, whitened. It is overwritten.
 * \param dims     Those that it spans.
 * \param signal   The squared Mahalanobis length of the rest of each snapshot.
 */
noise_profile profile_noise(planar_matrix& residual,
                            index dims,
                            const Eigen::ArrayXd& signal,
                            int parts,
                            double pfa);

} // namespace gr::clutter::core
