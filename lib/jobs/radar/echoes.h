// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "jobs/radar/search_grid.h"

namespace gr::clutter::radar {

//! What one band has found in one cell.
struct echo {
    search_point point;
    double statistic = 0;
    double threshold = 1;
    double power = 0;
    //! The part of the cell's whitened energy that it explains.
    double share = 0;
};

/*!
 * Explains a cell's hits by as few echoes as it can.
 *
 * The strongest is located between the points of the grid and subtracted, and the rest is
 * tested again. That removes its sidelobes, and uncovers a second target in the cell,
 * which the ANMF would else count as interference.
 */
std::vector<echo> find_echoes(anmf<complex>& trained,
                              const search_grid& grid,
                              const Eigen::Ref<const Eigen::VectorXcd>& cell,
                              const Eigen::Ref<const Eigen::ArrayXd>& statistics);

} // namespace gr::clutter::radar
