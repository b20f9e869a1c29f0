// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/planar.h"

//! How many dimensions some snapshots fill, and why the others are empty.
namespace gr::clutter::core {

//! Whether a Gram matrix, given as its upper triangle, is safely of full rank.
bool has_full_rank(const planar_matrix& gram, planar_matrix& scratch);

//! From the eigenvalues, largest first, of `count` snapshots of `dim` values.
index rank_of(const Eigen::VectorXd& eigenvalues, index dim, index count);

//! Whether these few empty directions, as columns, show that each snapshot lost its mean.
template <class T>
bool lacks_mean(matrix_in<T> empty)
{
    const auto dim = double(empty.rows());
    return dim >= 4 && 4 * empty.cols() <= empty.rows() &&
           empty.colwise().sum().squaredNorm() > (1 - 1e-6) * dim;
}

/*!
 * Whether a filter has emptied these directions, as a clutter notch does, so that no
 * target can be in them either. Else the data is a few signals without noise.
 */
template <class T>
bool is_filtered(matrix_in<T> empty)
{
    constexpr index most_signals = 6;
    return lacks_mean<T>(empty) ||
           (empty.cols() > 0 && 4 * empty.cols() <= empty.rows() &&
            empty.rows() - empty.cols() > most_signals);
}

} // namespace gr::clutter::core
