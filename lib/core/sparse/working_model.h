// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/sparse/sparse_fit.h"
#include "core/support/planar.h"

#include <gnuradio/clutter/core/sparse.h>

namespace gr::clutter::core {

//! A sparse model on the channels in use, with white noise and atoms of unit length.
template <class T>
struct working_model {
    //! \param is_searched Only the search needs `planar_atoms` and `shapes`.
    //! \param span Orthonormal directions on those channels; empty for all.
    working_model(const sparse_model<T>& model,
                  const std::vector<index>& used_channels,
                  bool is_searched = true,
                  const matrix<T>& span = {});

    index dim() const { return atoms.rows(); }
    index parameters() const { return static_cast<index>(shapes.size()); }
    bool is_white() const { return shapes.size() == 1; }

    //! The background is the sum of `shapes` with these weights.
    matrix<T> background(const short_list<double>& weights) const;
    void write_background(const short_list<double>& weights, matrix<T>& sum) const;
    void add_background(const short_list<double>& weights, planar_matrix& sum) const;
    matrix<T> atoms_of(const sparse_fit& fit) const;

    std::vector<index> channels;
    matrix<T> to_working;   //!< Empty if the coordinates are the caller's.
    matrix<T> from_working; //!< Likewise.

    matrix<T> atoms; //!< Zero where an atom is lost to compression or a dead channel.
    planar_matrix planar_atoms;
    Eigen::ArrayXd atom_lengths; //!< Before they were made 1.
    matrix<T> interference;
    index interferer_dim;
    std::vector<planar_matrix> shapes; //!< The identity first.
};

} // namespace gr::clutter::core
