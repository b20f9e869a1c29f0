// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/support/planar.h"

#include <vector>

//! How many dimensions some snapshots fill, and why the others are empty.
namespace gr::clutter::core {

//! The matrix that picks these rows of `dim`.
template <class T>
matrix<T> selection(const std::vector<index>& rows, index dim)
{
    return matrix<T>::Identity(dim, dim)(rows, Eigen::all);
}

//! Whether a Gram matrix, given as its upper triangle, is safely of full rank.
bool has_full_rank(const planar_matrix& gram, planar_matrix& scratch);

//! From the eigenvalues, largest first, of `count` snapshots of `dim` values.
index rank_of(const Eigen::VectorXd& eigenvalues, index dim, index count);

//! Whether these orthonormal columns span the constant vector, which is zero Doppler.
template <class T>
bool holds_constant(matrix_in<T> directions)
{
    return directions.colwise().sum().squaredNorm() >
           (1 - 1e-6) * double(directions.rows());
}

//! Whether these empty directions show that each snapshot has lost its mean.
template <class T>
bool lacks_mean(matrix_in<T> empty)
{
    return empty.rows() >= 4 && empty.cols() == 1 && holds_constant<T>(empty);
}

/*!
 * Whether a notch at zero Doppler has emptied these directions, so that no target can be
 * in them either. Else the data is a few signals without noise.
 */
template <class T>
bool is_notched(matrix_in<T> empty)
{
    constexpr index most_signals = 6;
    return lacks_mean<T>(empty) ||
           (4 * empty.cols() <= empty.rows() &&
            empty.rows() - empty.cols() > most_signals && holds_constant<T>(empty));
}

} // namespace gr::clutter::core
