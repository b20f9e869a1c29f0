// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/dense.h"
#include "core/sparse/search.h"

namespace gr::clutter::core {

/*!
 * One source for each atom of the search's last fit, or for each group of neighbouring
 * atoms that share a source between the dictionary's grid points. Powers are in working
 * units.
 */
template <class T>
std::vector<source> sources_of(const sparse_fit& fit,
                               const working_model<T>& model,
                               sparse_search<T>& search);

//! Where near `atom` a source's measured `response` lies, between the grid points.
template <class T>
double position_of(const matrix<T>& response, index atom, const matrix<T>& atoms);

/*!
 * The filters that give the amplitudes of `atoms` by generalised least squares, as rows.
 * If there are more atoms than dimensions, `powers` settle which solution is meant.
 */
template <class T>
matrix<T> amplitude_filters(const matrix<T>& atoms,
                            const Eigen::VectorXd& powers,
                            const matrix<T>& background);

} // namespace gr::clutter::core
