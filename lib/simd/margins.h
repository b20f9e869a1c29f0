// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "simd/planar_matrix.h"

namespace gr::clutter::simd {

//! An adaptive filter's power in each cell is noise + clutter x the cell's texture.
struct output_model {
    float noise = 0;
    float clutter = 0; //!< The least; the cells may show more.
    //! A cell's texture counts as the prior plus this share of its own, up to the most.
    float own_share = 1, prior_texture = 0, most_texture = 1;
    float mean_texture = 1;
    float high_texture = 1; //!< A cell that does not look louder seldom has more.
    //! The threshold's -ln of a chance, and the values behind a texture.
    float score = 1, texture_effective_size = 1;
    float least_margin = 0; //!< A lower one is of no interest.
};

//! One row of `outputs`, from a filter that these cells have trained.
struct trained_outputs {
    const planar_floats& outputs;
    index row;
    // For each cell.
    const planar_floats& kept; //!< 1 - its leverage.
    const planar_floats& weights;
    const planar_floats& energies; //!< Held out, with any target's.
};

//! Raises each cell's margin to its held-out power over its threshold. The margins are a
//! row of a planar matrix.
void raise_margins(const output_model& model,
                   const trained_outputs& cells,
                   planar_floats& scratch,
                   float* margins);

} // namespace gr::clutter::simd
