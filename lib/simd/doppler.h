// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "simd/planar_matrix.h"

#include <vector>

/*!
 * A radar's Doppler transform: Stockham's FFT, with one series in each lane.
 *
 * A pulse holds one value of each of many short series, side by side. FFTW wants them
 * gathered first, and has no vector code for prime factors over 13.
 */
namespace gr::clutter::simd {

//! Series s is channel s % channels of cell s / channels. A cell's channels are adjacent.
struct series_run {
    const std::complex<float>* values;
    index pulse_step, cell_step, channels;
    index first, end;
};

struct doppler_plan {
    doppler_plan(index pulses, index first_bin);

    index pulses;
    index first_bin; //!< That of a spectrum's column 0.
    std::vector<index> radices;
    std::vector<std::complex<float>> roots; //!< Of unity, clockwise.
    //! What each column is multiplied by. Equal runs of the channels have a row each.
    planar_floats factors;
    planar_floats scratch;
};

//! Writes the spectrum of gain x each series to its row. Returns whether all were real.
bool transform_series(doppler_plan& plan,
                      const series_run& series,
                      float gain,
                      planar_floats& spectra);

} // namespace gr::clutter::simd
