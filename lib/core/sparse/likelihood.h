// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/sparse/atom_span.h"
#include "core/sparse/working_model.h"

namespace gr::clutter::core {

/*!
 * Maximises the likelihood over a fit's powers and background, by Fisher scoring.
 *
 * In white noise only the atoms' span needs matrices. The other dimensions enter through
 * their number and their total power.
 */
template <class T>
class likelihood
{
public:
    //! \param sample The sample covariance S, of trace about equal to its size.
    //! Both must outlive the fits.
    void start(const working_model<T>& model, const planar_matrix& sample);

    /*!
     * An atom whose power reaches zero leaves.
     * \param tolerance The gain in cost that is not worth another step.
     */
    sparse_fit refit(sparse_fit fit, double tolerance);

private:
    void pose(const sparse_fit& fit);
    //! Infinite unless the background is safely positive definite.
    double cost(const sparse_fit& fit);
    //! The Fisher matrix and minus the gradient, where cost() was last called.
    void linearise(const sparse_fit& fit);
    //! Returns twice the gain that the step promises.
    double solve_for_step();
    void whiten_both_sides(const planar_matrix& hermitian, planar_matrix& whitened);
    void drop_spent_atoms(const sparse_fit& before, sparse_fit& after);

    const working_model<T>* d_model = nullptr;
    const planar_matrix* d_whole_sample = nullptr;
    double d_whole_power = 0;

    // The problem, in the span's coordinates if the background is white.
    atom_span<T> d_span;
    planar_matrix d_atoms;
    planar_matrix d_atom_rows;
    planar_matrix d_span_sample;
    planar_matrix d_identity;
    double d_other_dims = 0;
    double d_other_power = 0;

    planar_matrix d_gathered;
    planar_matrix d_half_sample;
    planar_matrix d_weighted;
    planar_matrix d_factor;
    planar_matrix d_pivots;
    planar_matrix d_whitener; //!< W, with W^H C W = I.
    planar_matrix d_half_whitened;
    planar_matrix d_excess; //!< W^H S W - I
    planar_matrix d_whitened_atoms;
    planar_matrix d_filtered;
    planar_matrix d_coupling;
    planar_matrix d_dots;
    std::vector<planar_matrix> d_whitened_shapes;

    // Over the shapes' weights, then the powers.
    planar_matrix d_fisher;
    short_list<double> d_descent;
    short_list<double> d_scales;
    short_list<double> d_step;
    planar_matrix d_solution;
};

} // namespace gr::clutter::core
