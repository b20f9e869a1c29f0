// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/screen/serial_correlation.h"
#include "core/tyler/tyler_solver.h"

namespace gr::clutter::core {

/*!
 * Makes "leave one out" valid for an oversampled stream, without discarding any of it.
 *
 * Such a snapshot is predicted by its neighbours, so leaving it out hides nothing. But
 * S = I + Y Y^H is the same for any rotation of Y in time, and the cosine transform of a
 * stationary stream has nearly independent terms. Those are left out instead.
 */
class time_correlation
{
public:
    //! Decides from a solution whether the snapshots are correlated enough to matter.
    void inspect(tyler_solver& solved);
    bool matters() const { return d_matters; }

    //! The leverages of independent terms: of the snapshots, unless matters().
    const planar_matrix& leverages(tyler_solver& solved);

    //! How much correlation raises the variance of a mean of so many snapshots' powers.
    double variance_factor(tyler_solver& solved, index length);

private:
    void prepare_transform(index length, double carrier, bool is_complex);
    //! Leaves the squared length of each term of d_series in d_energies.
    void measure_terms();

    bool d_matters = false;
    serial_correlation d_serial;
    planar_matrix d_leverages;
    planar_matrix d_cosines;
    planar_matrix d_transform;
    planar_matrix d_series;
    planar_matrix d_segment;
    planar_matrix d_terms;
    planar_matrix d_scratch;
    planar_matrix d_energies;
};

} // namespace gr::clutter::core
