// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/sparse/sparse_fit.h"
#include "core/support/planar.h"

namespace gr::clutter::core {

/*!
 * The likeliest covariance of a fit's coherent components and free vectors, given the
 * rest of the fit.
 *
 * Whitened by that rest, they take up all of the sample covariance in their span that
 * exceeds 1. The free vectors are the leading eigenvectors beside the components.
 */
template <class T>
class joint_signals
{
public:
    /*!
     * \param sample   Whitened by the rest of the fit, whose covariance is u^H u.
     * \param factor   u, in its upper triangle.
     * \param columns  They begin with the components' vectors.
     * \param whitener u^-1. It becomes a whitener of the whole fit.
     * \return What they add to ln det C.
     */
    double fit_to(const planar_matrix& sample,
                  const planar_matrix& factor,
                  const planar_matrix& columns,
                  const sparse_fit<T>& fit,
                  planar_matrix& whitener);

    //! Sets `joint`, and the coherent components' powers.
    void write_to(sparse_fit<T>& fit) const;
    //! E[y s^*] for the waveform s of each coherent component.
    matrix<T> cross_covariances() const;

    // The whole fit's whitener, followed by a projection.
    const planar_matrix& whitener_beside_free_vectors();
    const planar_matrix& whitener_of_coherent_span();

private:
    matrix<T> coherent_span() const;

    matrix<T> d_coherent;   //!< Their vectors.
    matrix<T> d_directions; //!< Orthonormal in the whitened space.
    matrix<T> d_whitener;
    matrix<T> d_joint;
    matrix<T> d_waveforms; //!< A row for each coherent component, over d_joint's columns.
    planar_matrix d_projected;
};

} // namespace gr::clutter::core
