// SPDX-License-Identifier: GPL-3.0-or-later

#include "jobs/polarimetric/cells.h"

#include "core/sparse/frame.h"
#include "core/support/dense.h"

namespace gr::clutter::polarimetric {

matrix<complex> directions_of(const matrix<complex>& covariance)
{
    return whitening_matrix(covariance, noise_floor).rowwise().normalized();
}

matrix<complex> live_directions(const std::vector<cell_moments>& cells)
{
    cell_matrix pooled = cell_matrix::Zero();
    for (const cell_moments& each : cells)
        pooled += each.covariance / std::real(each.covariance.trace());
    return directions_of(pooled);
}

} // namespace gr::clutter::polarimetric
