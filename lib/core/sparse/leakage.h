// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/sparse/likelihood.h"

namespace gr::clutter::core {

//! Whitens by a fit's background, and parts its atoms' span from the other dimensions.
template <class T>
struct fit_geometry {
    fit_geometry(const working_model<T>& model, const sparse_fit& fit);

    matrix<T> background;
    matrix<T> to_signal;   //!< One row for each atom.
    matrix<T> to_residual; //!< The other rows.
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
    leakage(const working_model<T>& model,
            const sparse_fit& fit,
            const matrix<T>& sample);

    //! Whether there is so much that some of the fit's atoms may be nothing else.
    bool is_suspected(double dof, int parts) const;
    //! Whether it is small enough to be an error of calibration, and not an echo.
    bool is_small() const;
    //! The sample covariance without the leakage, and with a white floor in its place.
    matrix<T> cleaned_sample() const;

private:
    fit_geometry<T> d_geometry;
    matrix<T> d_sample;
    matrix<T> d_transfer; //!< Residual per unit of signal.
    double d_power = 0;
    double d_signal_power = 0;
    double d_residual_power = 0;
    double d_weakest_sinr = 0;
};

} // namespace gr::clutter::core
