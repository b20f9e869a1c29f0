// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/sparse/atom_span.h"
#include "core/sparse/background_whitener.h"

namespace gr::clutter::core {

//! Whitens by a fit's background, and finds its atoms' span there.
template <class T>
struct fit_geometry {
    void assign(const working_model<T>& model, const sparse_fit& fit);
    //! Moves what `columns` have in the span to `inside`, in the span's coordinates.
    void split(planar_matrix& columns, planar_matrix& inside);

    background_whitener<T> whitener;
    planar_matrix sources; //!< The whitened atoms, each times the root of its power.
    atom_span<T> span;

private:
    planar_matrix d_projection;
};

/*!
 * The part of a fit's residual that follows the sources' own waveforms.
 *
 * Noise and further sources are independent of those, so this part shows how far the
 * true response to each source is from its atom.
 */
template <class T>
class leakage
{
public:
    void measure(const working_model<T>& model,
                 const sparse_fit& fit,
                 const planar_matrix& sample);

    //! Whether there is so much that some of the fit's atoms may be nothing else.
    bool is_suspected(double dof, int parts) const;
    //! Whether it is small enough to be an error of calibration, and not an echo.
    bool is_small() const;
    //! Takes it out of the measured sample covariance, and leaves a white floor.
    void
    clean(const working_model<T>& model, const sparse_fit& fit, planar_matrix& sample);

private:
    fit_geometry<T> d_geometry;
    planar_matrix d_whitened;
    planar_matrix d_cross;  //!< Of the residual with the signal.
    planar_matrix d_signal; //!< The factor of the signal's covariance.
    planar_matrix
        d_leaked; //!< The adjoint of the residual that goes with unit waveforms.
    planar_matrix d_energies;
    double d_power = 0;
    double d_signal_power = 0;
    double d_residual_power = 0;
    double d_weakest_sinr = 0;
};

} // namespace gr::clutter::core
