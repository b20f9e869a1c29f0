// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/tyler/tyler_solver.h"

namespace gr::clutter::core {

//! Applies the inverse of a Tyler estimate S to vectors in the caller's coordinates.
class scatter_inverse
{
public:
    //! Copies what it needs, so the solver is free afterwards.
    void assign(tyler_solver& solved);

    //! distances[j] = x_j^H S^-1 x_j
    void distances(const planar_matrix& x, planar_matrix& distances);

    //! The filters S^-1 p of a bank of steering vectors p, and how each one behaves.
    struct filter_bank {
        planar_matrix filters;
        planar_matrix gains;           //!< p^H S^-1 p
        planar_matrix training_output; //!< sum_k w_k |x_k^H S^-1 p|^2
        planar_matrix floor_gains; //!< The part of the gain that meets no data at all.
        //! The most that the statistic can reach. It is under 1 where real samples meet a
        //! complex p, which spans two real directions: the stronger one's share of the
        //! gain.
        planar_matrix ceilings;
    };
    void design(const planar_matrix& steering, filter_bank& bank);
    //! The same, but for real samples each filter weighs the two real directions of its
    //! vector equally, so that a target's phase does not matter.
    void design_for_any_phase(const planar_matrix& steering, filter_bank& bank);

private:
    const planar_matrix& to_working(const planar_matrix& x);
    void whiten(const planar_matrix& working, planar_matrix& energies);

    planar_matrix d_factor;
    planar_matrix d_weighted; //!< Y = x sqrt(w), if undersampled.
    planar_matrix d_reduction;
    planar_matrix d_floor_whitener;
    double d_loading = 1;
    bool d_undersampled = false;
    bool d_reduced = false;
    bool d_noise_free = false;
    bool d_real = false;

    planar_matrix d_circular;
    planar_matrix d_working;
    planar_matrix d_whitened;
    planar_matrix d_product;
    planar_matrix d_dots;
    planar_matrix d_lengths;
};

} // namespace gr::clutter::core
