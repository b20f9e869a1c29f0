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

//! What a product may skip: nothing, its lower triangle, or the operands' zeros too.
enum class product_form { general, hermitian, of_lower_triangles };

//! The name of the one in use.
const char* instruction_set();

//! product = a b
void multiply(const planar_matrix& a, const planar_matrix& b, planar_matrix& product);

//! product = a^H b
void multiply_adjoint(const planar_matrix& a,
                      const planar_matrix& b,
                      planar_matrix& product);

//! The same for complex floats.
void multiply_adjoint(const planar_floats& a,
                      const planar_floats& b,
                      planar_floats& product);

//! The upper triangle of a^H a.
void gram(const planar_matrix& a, planar_matrix& product);

//! The same, in a third of the time, for a lower triangular matrix.
void gram_of_lower(const planar_matrix& lower, planar_matrix& product);

//! The upper triangle of a diag(weights) a^H.
template <class Real>
void scatter(const basic_planar<Real>& a,
             const basic_planar<Real>& weights,
             planar_matrix& sum);

//! Replaces Hermitian a by upper triangular u, u^H u = a. False unless a is definite.
[[nodiscard]] bool cholesky(planar_matrix& a);

//! x = u^-H b, which whitens b. x may be b.
void solve_adjoint(const planar_matrix& u, const planar_matrix& b, planar_matrix& x);

//! The same, with the squared length of each column of x.
template <class Real>
void whiten(const basic_planar<Real>& u,
            const basic_planar<Real>& b,
            basic_planar<Real>& x,
            basic_planar<Real>& energies);

//! The same for the identity: x = u^-H, which is lower triangular.
void invert_adjoint(const planar_matrix& u, planar_matrix& x, planar_matrix& energies);

//! x = u^-H x, in a third of the time, for a lower triangular x.
void solve_adjoint_on_lower(const planar_matrix& u, planar_matrix& x);

//! x = u^-1 b. x may be b.
template <class Real>
void solve(const basic_planar<Real>& u,
           const basic_planar<Real>& b,
           basic_planar<Real>& x);

//! dots[j] = Re(a_j^H b_j) for each column j.
template <class Real>
void column_dots(const basic_planar<Real>& a,
                 const basic_planar<Real>& b,
                 basic_planar<Real>& dots);

//! powers(i, j) = |a(i, j)|^2 column_factors[j]
void scaled_powers(const planar_matrix& a,
                   const planar_matrix& column_factors,
                   planar_matrix& powers);

} // namespace gr::clutter::simd
