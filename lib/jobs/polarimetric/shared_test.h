// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "jobs/polarimetric/cells.h"

namespace gr::clutter::polarimetric {

//! Pazos et al.'s EM and pruning, with one clutter covariance for all the cells.
status_flags test_with_shared_clutter(const std::vector<cell_moments>& cells,
                                      const cell_atoms& atoms,
                                      double pfa,
                                      std::vector<finding>& findings);

} // namespace gr::clutter::polarimetric
