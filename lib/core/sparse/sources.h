// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/sparse/search.h"

namespace gr::clutter::core {

/*!
 * One source for each atom of the search's last fit, or for each group of neighbouring
 * atoms that share a source between the dictionary's grid points. Powers are in working
 * units.
 */
template <class T>
void list_sources(const sparse_fit& fit,
                  const working_model<T>& model,
                  sparse_search<T>& search,
                  std::vector<source>& sources);

/*!
 * Where near `atom` a source lies, between the grid points.
 * \param responses Its row `row` is the adjoint of the source's measured response.
 */
template <class T>
double position_of(const planar_matrix& responses,
                   index row,
                   index atom,
                   const matrix<T>& atoms);

} // namespace gr::clutter::core
