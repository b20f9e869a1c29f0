// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/types.h>

#include <optional>
#include <vector>

namespace gr::clutter::core {

struct compression_options {
    //! The power expected of each atom. If empty, the worst atom is made to lose least.
    Eigen::VectorXd prior;
    //! The power of noise that is added after the matrix. Selects water-filling.
    std::optional<double> noise_after;
    //! Water-filling's budget for the squared Frobenius norm; dim_out if empty.
    std::optional<double> energy;
};

template <class T>
struct compression {
    //! dim_out x N. Its rows are orthonormal, or zero where water-filling or
    //! faulty channels leave them unused.
    matrix<T> projection;
    //! The covariance of the background behind the matrix, noise_after included.
    matrix<T> background;
    double worst_loss_db; //!< The largest loss of SINR over the atoms.
    index worst_atom;
};

/*!
 * Designs a matrix that shortens snapshots and keeps what tells the atoms' amplitudes.
 *
 * With a prior it minimises their posterior variance (Pazos et al., equation 3).
 *
 * \param background The covariance of interference and of noise before the matrix.
 */
template <class T>
CLUTTER_API compression<T> design_compression(matrix_in<T> dictionary,
                                              matrix_in<T> background,
                                              index dim_out,
                                              const compression_options& options = {});

//! Applies a fixed matrix to snapshots.
template <class T>
class CLUTTER_API projector
{
public:
    projector();

    /*!
     * \param are_rounded Whether the samples came in 32 bits. A snapshot of which only
     *                    their rounding is left then becomes zero, so that interference
     *                    without noise leaves nothing that could pass for a signal.
     */
    void set_matrix(matrix_in<T> projection, bool are_rounded = false);
    //! Returns the snapshots that were zero or not finite. They become zero.
    const std::vector<index>& apply(matrix_in<T> snapshots, matrix_out<T> projected);

private:
    struct workspace;
    opaque<workspace> d_workspace;
};

} // namespace gr::clutter::core
