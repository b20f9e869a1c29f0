// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/sparse/working_model.h"
#include "core/support/planar_algebra.h"

namespace gr::clutter::core {

//! Whitens by a fit's background. A white one needs only a factor.
template <class T>
class background_whitener
{
public:
    void assign(const working_model<T>& model, const sparse_fit<T>& fit)
    {
        d_gain = model.is_white(fit) ? 1 / std::sqrt(fit.background[0]) : 0;
        if (d_gain > 0)
            return;
        d_factor.resize(model.dim(), model.dim(), is_complex<T>);
        d_factor.set_zero();
        model.add_background(fit, d_factor);
        // The likelihood accepts only a background that is safely definite.
        static_cast<void>(simd::cholesky(d_factor));
    }

    void whiten(const planar_matrix& columns, planar_matrix& whitened) const
    {
        if (d_gain == 0)
            return simd::solve_adjoint(d_factor, columns, whitened);
        whitened.resize(columns.rows(), columns.cols(), is_complex<T>);
        all_values(whitened) = d_gain * all_values(columns);
    }

    void whiten_both_sides(const planar_matrix& hermitian, planar_matrix& whitened)
    {
        whiten(hermitian, whitened);
        if (d_gain > 0)
            return whiten(whitened, whitened);
        load_adjoint(whitened, d_half);
        whiten(d_half, whitened);
    }

private:
    double d_gain = 0; //!< 0 unless the background is white.
    planar_matrix d_factor;
    planar_matrix d_half;
};

} // namespace gr::clutter::core
