// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/sparse/search.h"
#include "core/sparse/wavefronts.h"

/*!
 * Fits for a frame that independent atoms do not explain: with channel levels, coherent
 * components and free vectors. Each addition must lower the search's penalised cost.
 */
namespace gr::clutter::core {

template <class T>
// NOLINTNEXTLINE(bugprone-exception-escape): moving a short list never allocates.
struct explanation {
    sparse_fit<T> fit;
    //! The sources among its free vectors.
    std::vector<wavefront<T>> inexact{};

    //! Whether a source leaks so far over the noise that no finer fit could add a source.
    bool hides_the_noise() const;
};

//! As many free vectors as the eigenvalues show, over a background of this fit's shape.
template <class T>
sparse_fit<T> signal_subspace(sparse_search<T>& search, const sparse_fit<T>& shape);

//! The answer, if the array's own errors outweigh the noise and nothing is exact.
template <class T>
std::optional<explanation<T>> of_imperfect_array(const sparse_search<T>& search,
                                                 const sparse_fit<T>& subspace);

//! Turns into atoms those free vectors of a signal subspace that atoms explain exactly.
template <class T>
explanation<T> explained_subspace(sparse_search<T>& search,
                                  const sparse_fit<T>& subspace);

//! A fit of atoms with the channel levels and the correlations that it lacks.
template <class T>
sparse_fit<T> amended(sparse_search<T>& search, sparse_fit<T> fit);

} // namespace gr::clutter::core
