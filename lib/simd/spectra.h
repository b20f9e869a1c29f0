// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "simd/planar_matrix.h"

/*!
 * The hot loops on spectra. A spectrum is a row of a complex matrix, with one more bin at
 * each end. Its time origin is the middle of the series, so a Hann window adds half of
 * each neighbour to a bin. The matrix ends with a row that is not used.
 */
namespace gr::clutter::simd {

//! Consecutive rows of such a matrix, one for each channel.
struct channel_spectra {
    const planar_floats& all;
    index first_row;
    index channels;
};

//! Consecutive columns of such a matrix, in the rows of some cells.
struct band_of_cells {
    const planar_floats& all;
    index channels;
    const index* cells;
    index first_col, bins;
    index first_place; //!< Of the first of these bins in a whole band.
};

//! Gives each cell its column, with the channels of bin after bin. They have their shape.
void gather_band(const band_of_cells& band, planar_floats& columns);

//! Filters (their rows) times the channels. `outputs` is a matrix of spectra too.
void combine_channels(const planar_floats& filters,
                      const channel_spectra& spectra,
                      planar_floats& outputs);

//! Each bin's power under a Hann window, over that of white noise of power 1, averaged
//! over the channels.
void mean_tapered_powers(const channel_spectra& spectra, float* powers);

/*!
 * Each bin's largest power in any channel, likewise. Without the window, a tone between
 * two bins is looked for in their sum.
 */
void largest_powers(const channel_spectra& spectra, bool is_tapered, float* powers);

} // namespace gr::clutter::simd
