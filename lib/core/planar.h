// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "simd/kernels.h"

#include <gnuradio/clutter/core/types.h>

//! The bridge between Eigen's matrices and those of the kernels.
namespace gr::clutter::core {

using simd::planar_matrix;

//! One row of a real planar matrix, as an Eigen array.
inline auto values(planar_matrix& real, index row = 0)
{
    return Eigen::Map<Eigen::ArrayXd, Eigen::Aligned16>(real.re(row), real.cols());
}

inline auto values(const planar_matrix& real, index row = 0)
{
    return Eigen::Map<const Eigen::ArrayXd, Eigen::Aligned16>(real.re(row), real.cols());
}

//! Makes `vector` hold `size` elements, and returns them for writing.
inline auto resized(planar_matrix& vector, index size)
{
    vector.resize(1, size, false);
    return values(vector);
}

template <class T>
void set(planar_matrix& target, index row, index col, T value)
{
    target.re(row)[col] = std::real(value);
    if constexpr (is_complex<T>)
        target.im(row)[col] = std::imag(value);
}

template <class T>
T get(const planar_matrix& source, index row, index col)
{
    if constexpr (is_complex<T>)
        return { source.re(row)[col], source.im(row)[col] };
    else
        return source.re(row)[col];
}

template <class Derived>
void load(const Eigen::MatrixBase<Derived>& source, planar_matrix& target)
{
    using T = typename Derived::Scalar;
    target.resize(source.rows(), source.cols(), is_complex<T>);
    for (index col = 0; col < source.cols(); ++col)
        for (index row = 0; row < source.rows(); ++row)
            set<T>(target, row, col, source(row, col));
}

template <class T>
void store(const planar_matrix& source, matrix_out<T> target)
{
    for (index col = 0; col < source.cols(); ++col)
        for (index row = 0; row < source.rows(); ++row)
            target(row, col) = get<T>(source, row, col);
}

template <class T>
matrix<T> to_matrix(const planar_matrix& source)
{
    matrix<T> target(source.rows(), source.cols());
    store<T>(source, target);
    return target;
}

//! Writes the whole of a Hermitian matrix, times `factor`, from its upper triangle.
template <class T>
void store_hermitian(const planar_matrix& upper, double factor, matrix_out<T> target)
{
    for (index row = 0; row < upper.rows(); ++row) {
        target(row, row) = factor * upper.re(row)[row];
        for (index col = row + 1; col < upper.cols(); ++col) {
            const T value = factor * get<T>(upper, row, col);
            target(row, col) = value;
            target(col, row) = Eigen::numext::conj(value);
        }
    }
}

template <class T>
matrix<T> hermitian_matrix(const planar_matrix& upper, double factor = 1)
{
    matrix<T> target(upper.rows(), upper.cols());
    store_hermitian<T>(upper, factor, target);
    return target;
}

//! Calls body(values, line) on each row of the real plane, then of the imaginary one.
template <class Body>
void for_each_line(planar_matrix& target, const Body& body)
{
    for (index line = 0; line < target.rows() * (target.is_complex() ? 2 : 1); ++line)
        body(values(target, line), line);
}

inline void scale_columns(planar_matrix& target, const planar_matrix& factors)
{
    for_each_line(target, [&](auto line, index) { line *= values(factors); });
}

inline void scale_rows(planar_matrix& target, const planar_matrix& factors)
{
    for_each_line(target,
                  [&](auto line, index i) { line *= factors.re()[i % target.rows()]; });
}

inline double trace(const planar_matrix& square)
{
    double sum = 0;
    for (index i = 0; i < square.rows(); ++i)
        sum += square.re(i)[i];
    return sum;
}

//! tr(a^2) of a Hermitian matrix, from its upper triangle.
inline double trace_of_square(const planar_matrix& upper)
{
    const index dim = upper.rows();
    double sum = 0;
    for (index i = 0; i < dim; ++i) {
        double above = values(upper, i).tail(dim - i - 1).square().sum();
        if (upper.is_complex())
            above += values(upper, dim + i).tail(dim - i - 1).square().sum();
        sum += upper.re(i)[i] * upper.re(i)[i] + 2 * above;
    }
    return sum;
}

//! The sum over rows and columns of conj(x[d]) x[d + lag].
inline complex lagged_product(const planar_matrix& x, index lag)
{
    const index length = x.cols() - lag;
    const auto dot = [&](index early, index late) {
        return (values(x, early).head(length) * values(x, late).tail(length)).sum();
    };
    complex sum = 0;
    for (index re = 0, im = x.rows(); re < x.rows(); ++re, ++im) {
        sum += dot(re, re);
        if (x.is_complex())
            sum += complex(dot(im, im), dot(re, im) - dot(im, re));
    }
    return sum;
}

//! ln det(u^H u) of a Cholesky factor.
inline double log_determinant(const planar_matrix& factor, planar_matrix& scratch)
{
    auto pivots = resized(scratch, factor.rows());
    for (index i = 0; i < factor.rows(); ++i)
        pivots[i] = factor.re(i)[i];
    return 2 * simd::sum_of_logs(scratch);
}

} // namespace gr::clutter::core
