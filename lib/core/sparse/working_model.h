// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/sparse/atom_curve.h"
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

    //! Zero where an atom is lost to compression or a dead channel.
    const matrix<T>& atoms() const { return curve.atoms(); }
    index dim() const { return atoms().rows(); }
    index parameters() const { return static_cast<index>(shapes.size()); }
    bool is_white(const sparse_fit<T>& fit) const
    {
        return shapes.size() == 1 && fit.channel_levels.empty();
    }

    //! The background is the sum of `shapes` with a fit's weights and channel levels.
    void write_background(const sparse_fit<T>& fit, matrix<T>& sum) const;
    void add_background(const sparse_fit<T>& fit, planar_matrix& sum) const;

    //! How many of a fit's components can move between the atoms.
    index on_curves(const sparse_fit<T>& fit) const;
    matrix<T> vectors_of(const sparse_fit<T>& fit) const;
    //! The components' vectors, then the slopes of those on a curve.
    void write_vectors_and_slopes(const sparse_fit<T>& fit, planar_matrix& columns) const;
    //! V, with C = background + V V^H. A coherent component's own column is zero.
    void write_signals(const sparse_fit<T>& fit, planar_matrix& columns) const;

    std::vector<index> channels;
    matrix<T> to_working;   //!< Empty if the coordinates are the caller's.
    matrix<T> from_working; //!< Likewise.

    atom_curve<T> curve;
    planar_matrix planar_atoms;
    matrix<T> interference;
    index interferer_dim;
    std::vector<planar_matrix> shapes; //!< The identity first.
    //! Whether the coordinates are channels, whose noise can be told from every atom.
    bool has_channel_noise = false;

private:
    mutable Eigen::VectorX<T> d_value;
    mutable Eigen::VectorX<T> d_slope;
};

} // namespace gr::clutter::core
