// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/support/planar.h"

/*!
 * Products and decompositions of Eigen matrices, instantiated once because they dominate
 * the build time. Eigen is compiled for the baseline instruction set, so large products
 * and factorisations go through the kernels.
 */
namespace gr::clutter::core {

template <class T>
matrix<T> matrix_product(matrix_in<T> a, matrix_in<T> b);

template <class A, class B>
auto product(const Eigen::MatrixBase<A>& a, const Eigen::MatrixBase<B>& b)
{
    return matrix_product<typename A::Scalar>(a, b);
}

//! v^H hermitian v for each column v.
template <class T>
Eigen::ArrayXd quadratic_forms(const matrix<T>& hermitian, const matrix<T>& vectors)
{
    return product(hermitian, vectors)
        .cwiseProduct(vectors.conjugate())
        .colwise()
        .sum()
        .real();
}

template <class T>
struct spectrum {
    Eigen::VectorXd values; //!< Largest first.
    matrix<T> vectors;
};

template <class T>
spectrum<T> hermitian_spectrum(const matrix<T>& hermitian);

//! `size` orthonormal columns, of which the first span `columns`.
template <class T>
matrix<T> orthonormal_basis(const matrix<T>& columns, index size);

/*!
 * A matrix w with w covariance w^H = I. It has no row for a direction that holds under
 * `least_share` of the strongest one's power.
 */
template <class T>
matrix<T> whitening_matrix(const matrix<T>& covariance, double least_share);

//! A positive definite matrix a, held as its Cholesky factor u: a = u^H u.
template <class T>
class definite_matrix
{
public:
    //! Factors `hermitian` + shift I from its upper triangle. False unless definite.
    bool factor(matrix_in<T> hermitian, double shift = 0);

    matrix<T> whiten(matrix_in<T> b); //!< u^-H b
    matrix<T> solve(matrix_in<T> b);  //!< a^-1 b
    void invert(matrix<T>& inverse);
    //! u^-H hermitian u^-1
    matrix<T> whiten_both_sides(matrix_in<T> hermitian);

private:
    planar_matrix d_factor;
    planar_matrix d_operand;
    planar_matrix d_inverse;
    planar_matrix d_pivots;
};

} // namespace gr::clutter::core
