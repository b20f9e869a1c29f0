// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/support/dense.h"

#include <Eigen/Eigenvalues>
#include <Eigen/QR>

namespace gr::clutter::core {

template <class T>
matrix<T> matrix_product(matrix_in<T> a, matrix_in<T> b)
{
    // Changing the layout costs more than it saves unless each value is used many times.
    constexpr index least_reuse = 4;
    if (a.rows() < least_reuse) {
        const matrix<T> rows = a.transpose(); // Contiguous, so that the sums vectorise.
        return rows.transpose().lazyProduct(b);
    }
    if (std::min(a.cols(), b.cols()) < least_reuse) {
        matrix<T> sum = matrix<T>::Zero(a.rows(), b.cols());
        for (index col = 0; col < b.cols(); ++col)
            for (index k = 0; k < a.cols(); ++k)
                sum.col(col) += b(k, col) * a.col(k);
        return sum;
    }
    static thread_local planar_matrix left;
    static thread_local planar_matrix right;
    static thread_local planar_matrix result;
    load(a, left);
    load(b, right);
    simd::multiply(left, right, result);
    return to_matrix<T>(result);
}

template <class T>
spectrum<T> hermitian_spectrum(const matrix<T>& hermitian)
{
    const Eigen::SelfAdjointEigenSolver<matrix<T>> solver(hermitian);
    return { solver.eigenvalues().reverse(), solver.eigenvectors().rowwise().reverse() };
}

template <class T>
matrix<T> orthonormal_basis(const matrix<T>& columns, index size)
{
    return Eigen::HouseholderQR<matrix<T>>(columns).householderQ() *
           matrix<T>::Identity(columns.rows(), size);
}

template <class T>
matrix<T> whitening_matrix(const matrix<T>& covariance, double least_share)
{
    const auto [powers, directions] = hermitian_spectrum(covariance);
    const index rank = (powers.array() > least_share * powers[0]).count();
    return powers.head(rank).cwiseSqrt().cwiseInverse().asDiagonal() *
           directions.leftCols(rank).adjoint();
}

template <class T>
bool definite_matrix<T>::factor(matrix_in<T> hermitian, double shift)
{
    load(hermitian, d_factor);
    d_factor.add_to_diagonal(shift);
    return simd::cholesky(d_factor);
}

template <class T>
matrix<T> definite_matrix<T>::whiten(matrix_in<T> b)
{
    load(b, d_operand);
    simd::solve_adjoint(d_factor, d_operand, d_operand);
    return to_matrix<T>(d_operand);
}

template <class T>
matrix<T> definite_matrix<T>::solve(matrix_in<T> b)
{
    load(b, d_operand);
    solve_factored(d_factor, d_operand);
    return to_matrix<T>(d_operand);
}

template <class T>
void definite_matrix<T>::invert(matrix<T>& inverse)
{
    simd::invert_adjoint(d_factor, d_operand, d_pivots);
    simd::gram_of_lower(d_operand, d_inverse);
    inverse.resize(d_factor.rows(), d_factor.rows());
    store_hermitian<T>(d_inverse, 1, inverse);
}

template <class T>
matrix<T> definite_matrix<T>::whiten_both_sides(matrix_in<T> hermitian)
{
    return whiten(whiten(hermitian).adjoint());
}

template matrix<double> matrix_product<double>(matrix_in<double>, matrix_in<double>);
template matrix<complex> matrix_product<complex>(matrix_in<complex>, matrix_in<complex>);
template spectrum<double> hermitian_spectrum(const matrix<double>&);
template spectrum<complex> hermitian_spectrum(const matrix<complex>&);
template matrix<double> orthonormal_basis(const matrix<double>&, index);
template matrix<complex> orthonormal_basis(const matrix<complex>&, index);
template matrix<double> whitening_matrix(const matrix<double>&, double);
template matrix<complex> whitening_matrix(const matrix<complex>&, double);
template class definite_matrix<double>;
template class definite_matrix<complex>;

} // namespace gr::clutter::core
