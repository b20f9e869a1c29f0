// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "simd/planar_matrix.h"

namespace gr::clutter::simd {

/*!
 * Many small covariance models C = background + sum_a powers[a] x_a x_a^H, one to a
 * column, so that each lane of a vector works on a model of its own.
 */
struct small_systems {
    static constexpr index most_dim = 8;

    void resize(index dim, index atom_count, index count, bool is_complex)
    {
        atoms.resize(atom_count * dim, count, is_complex);
        samples.resize(dim * dim, count, is_complex);
        for (planar_matrix* each : { &powers, &gains, &slopes })
            each->resize(atom_count, count, false);
        total_slope.resize(dim, dim, is_complex);
    }

    planar_matrix background; //!< The one dim x dim matrix that all share.
    planar_matrix atoms;      //!< Row a dim + i holds value i of atom a.
    planar_matrix samples;    //!< Row i dim + j holds S(i, j).
    planar_matrix powers;

    // The results, with G = C^-1 S C^-1 - C^-1.
    planar_matrix gains;       //!< x^H C^-1 x; stale where the power is 0.
    planar_matrix slopes;      //!< x^H G x; likewise.
    planar_matrix total_slope; //!< The upper triangle of the sum of G over the models.
};

//! Returns the sum of ln det C + tr(C^-1 S), finite only if all C are definite.
double evaluate(small_systems& systems);

} // namespace gr::clutter::simd
