// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/support/planar.h"

namespace gr::clutter::core {

//! A quick guess at how many independent snapshots an oversampled window is worth.
class snapshot_worth
{
public:
    //! \param usable How many of the snapshots count.
    double
    of(const planar_floats& snapshots, index usable, const planar_matrix& covariance);

private:
    planar_matrix d_factor;
    planar_matrix d_stretch;
    planar_matrix d_energies;
};

} // namespace gr::clutter::core
