// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "simd/planar_matrix.h"

/*!
 * The hot loops, dispatched at run time to the best instruction set.
 *
 * The operands of one call are all real or all complex, and results are resized to fit.
 * A Hermitian matrix is defined by its upper triangle. A vector is a real matrix of one
 * row.
 */
namespace gr::clutter::simd {

//! The name of the one in use.
const char* instruction_set();

//! product = a b
void multiply(const planar_matrix& a, const planar_matrix& b, planar_matrix& product);

//! product = a^H b
void multiply_adjoint(const planar_matrix& a,
                      const planar_matrix& b,
                      planar_matrix& product);

//! The upper triangle of a^H a.
void gram(const planar_matrix& a, planar_matrix& product);

//! The upper triangle of a diag(weights) a^H.
void scatter(const planar_matrix& a, const planar_matrix& weights, planar_matrix& sum);

//! Replaces Hermitian a by upper triangular u, u^H u = a. False unless a is definite.
[[nodiscard]] bool cholesky(planar_matrix& a);

//! x = u^-H b, which whitens b. x may be b.
void solve_adjoint(const planar_matrix& u, const planar_matrix& b, planar_matrix& x);

//! x = u^-1 b. x may be b.
void solve(const planar_matrix& u, const planar_matrix& b, planar_matrix& x);

//! dots[j] = Re(a_j^H b_j) for each column j.
void column_dots(const planar_matrix& a, const planar_matrix& b, planar_matrix& dots);

//! powers(i, j) = |a(i, j)|^2 column_factors[j]
void scaled_powers(const planar_matrix& a,
                   const planar_matrix& column_factors,
                   planar_matrix& powers);

//! The sum of the natural logarithms of a positive vector.
double sum_of_logs(const planar_matrix& values);

} // namespace gr::clutter::simd
