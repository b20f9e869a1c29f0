// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/sparse/structure_search.h"

namespace gr::clutter::core {

//! The error of a position that is known only to the nearest atom.
constexpr double rounding_sigma = 0.28867513459481287;

//! What a frame holds, in working units.
template <class T>
// NOLINTNEXTLINE(bugprone-exception-escape): moving a short list never allocates.
struct source_list {
    std::vector<source> sources; //!< In the order of their atoms, which are distinct.
    matrix<T> vectors;           //!< One for each source, of about unit length.
    short_list<T> scales;        //!< From those to the caller's atoms.
    matrix<T> background;
    bool has_unexplained_power = false;
};

/*!
 * One source for each component or path, or for each group of neighbours that share a
 * source which the curve cannot reach. All other power goes into the background.
 *
 * \param noise_gain The true noise over the fitted one.
 */
template <class T>
void list_sources(const explanation<T>& found,
                  sparse_search<T>& search,
                  double noise_gain,
                  source_list<T>& list);

} // namespace gr::clutter::core
