// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/planar.h"

namespace gr::clutter::core {

//! A quick guess at how many independent snapshots an oversampled window is worth.
class snapshot_worth
{
public:
    //! \param scatter The upper triangle of a multiple of the snapshots' covariance.
    double of(const planar_matrix& snapshots, const planar_matrix& scatter);

private:
    planar_matrix d_factor;
    planar_matrix d_stretch;
    planar_matrix d_energies;
};

} // namespace gr::clutter::core
