// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/sparse/atom_span.h"
#include "core/sparse/joint_signals.h"
#include "core/sparse/working_model.h"

namespace gr::clutter::core {

/*!
 * Maximises the likelihood over a fit's powers, places and background, by Fisher scoring.
 * Its joint signals have a closed form, which is found again at each trial.
 *
 * For independent components in white noise only their span needs matrices. The other
 * dimensions enter through their number and their total power.
 */
template <class T>
class likelihood
{
public:
    /*!
     * \param sample The sample covariance S, of trace about equal to its size. It and the
     *               model must outlive the fits.
     * \param dof    The real numbers over which each power in S is averaged.
     */
    void start(const working_model<T>& model, const planar_matrix& sample, double dof);

    //! A component whose power reaches zero leaves.
    sparse_fit<T> refit(sparse_fit<T> fit);
    //! The gain in cost that is not worth another step.
    double tolerance() const { return 0.005 / d_dof; }

    //! The Cramér-Rao bound on each component's offset; 0 for one that is on no curve.
    short_list<double> offset_sigmas(const sparse_fit<T>& fit);

    //! Sets the three matrices below, in every dimension. False unless C is definite.
    bool whiten_by(const sparse_fit<T>& fit);
    const planar_matrix& whitener() const { return d_whitener; } //!< W, with W^H C W = I.
    const planar_matrix& excess() const { return d_excess; }     //!< W^H S W - I
    //! Unwhitened. The first columns are the components' vectors.
    const planar_matrix& columns() const { return d_columns; }

private:
    //! A parameter by which C has the derivative gain (x y^H + y x^H).
    struct term {
        enum { power, offset, channel_level } kind;
        index owner; //!< The component or the channel.
        index x, y;  //!< Columns.
        double gain;
    };

    void pose(const sparse_fit<T>& fit, bool needs_every_dimension);
    //! Infinite unless the background is safely positive definite.
    double cost(const sparse_fit<T>& fit, bool needs_every_dimension = false);
    bool factor_independent_part(const sparse_fit<T>& fit);
    void whiten_both_sides(const planar_matrix& whitener,
                           const planar_matrix& hermitian,
                           planar_matrix& whitened);

    //! The Fisher matrix and minus the gradient, where cost() was last called.
    void linearise(const sparse_fit<T>& fit);
    //! Returns the columns that the terms refer to.
    const planar_matrix& list_terms(const sparse_fit<T>& fit);
    //! Adds sign tr(W^H B_a W W^H B_b W) for the derivatives B, and leaves them whitened.
    void add_information(const sparse_fit<T>& fit,
                         const planar_matrix& whitener,
                         const planar_matrix& columns,
                         double sign);
    void
    add_products_with_terms(const planar_matrix& hermitian, double sign, double* sums);
    void add_priors(const sparse_fit<T>& fit);

    bool factor_information();
    //! Returns twice the gain that the step promises.
    double solve_for_step(const sparse_fit<T>& fit);
    double longest_step(const sparse_fit<T>& fit) const;
    void take_step(const sparse_fit<T>& fit, double length, sparse_fit<T>& moved) const;

    const working_model<T>* d_model = nullptr;
    const planar_matrix* d_whole_sample = nullptr;
    double d_whole_power = 0;
    double d_dof = 1;

    // The problem, in the span's coordinates where that is enough.
    short_list<atom_place> d_places;
    bool d_is_posed = false;
    bool d_is_in_span = false;
    atom_span<T> d_span;
    planar_matrix d_columns; //!< The vectors, then the slopes of those on a curve.
    planar_matrix d_rows;
    planar_matrix d_span_sample;
    planar_matrix d_identity;
    double d_other_dims = 0;
    double d_other_power = 0;
    joint_signals<T> d_joint;

    planar_matrix d_gathered;
    planar_matrix d_weighted;
    planar_matrix d_factor;
    planar_matrix d_pivots;
    planar_matrix d_whitener;
    planar_matrix d_half_whitened;
    planar_matrix d_excess;
    planar_matrix d_whitened_columns;
    planar_matrix d_filtered;
    planar_matrix d_coupling;
    std::vector<planar_matrix> d_whitened_shapes;

    // Over the shapes' weights, then the terms.
    short_list<term> d_terms;
    planar_matrix d_fisher;
    planar_matrix d_fisher_factor; //!< Scaled to a unit diagonal.
    short_list<double> d_descent;
    short_list<double> d_scales;
    short_list<double> d_step;
    planar_matrix d_solution;
};

} // namespace gr::clutter::core
