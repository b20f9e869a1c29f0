// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/jobs/radar.h>

#include "core/support/fft.h"

namespace gr::clutter::radar {

//! Bin 0 of the unitary transform of a tone that lies `offset` bins above it.
complex leakage(double offset, index pulses);

//! The cells of a burst that can be used, and their Doppler spectra.
class usable_burst
{
public:
    explicit usable_burst(const burst_shape& shape);

    void assign(matrix_in<complex> burst);

    const matrix<complex>& cells() const { return d_cells; }
    //! The unitary transform of each channel's pulses, in the layout of the cells.
    const matrix<complex>& spectra() const { return d_spectra; }
    //! The place in the burst of each of cells().
    const std::vector<index>& places() const { return d_places; }
    //! Whether no sample has an imaginary part, so that Doppler has no sign.
    bool is_real() const { return d_is_real; }
    //! Doppler bins x cells(): the energy in a plain filter with a Hann window.
    const matrix<double>& powers() const { return d_powers; }
    //! Whether pulses or channels were left out for their bad samples.
    bool has_lost_rows() const { return d_has_lost_rows; }

    //! Between cells so far apart, in the median Doppler bin, which no target dominates.
    double range_correlation(index lag) const;

    struct tone {
        double bin;
        Eigen::VectorXcd amplitudes; //!< In each channel.
    };
    //! The tone behind a peak of powers().
    tone tone_at(index cell, index bin) const;

private:
    auto spectrum(index cell, index bin) const;
    auto tapered(index cell, index bin) const;
    void transform();
    void measure_powers();

    burst_shape d_shape;
    matrix<complex> d_cells;
    matrix<complex> d_spectra;
    matrix<double> d_powers;
    std::vector<index> d_places;
    bool d_is_real = false;
    bool d_has_lost_rows = false;
    core::fft d_fft;
};

} // namespace gr::clutter::radar
