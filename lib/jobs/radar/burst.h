// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/jobs/radar/search.h>

#include "core/support/planar.h"
#include "simd/doppler.h"
#include "simd/spectra.h"

namespace gr::clutter::radar {

//! The Dirichlet kernel, with a peak of 1, at `count` falling whole steps from `offset`.
Eigen::ArrayXd dirichlet(double offset, index count, index pulses);

inline void load_floats(const matrix<complex>& source, planar_floats& target)
{
    planar_matrix wide;
    load(source, wide);
    simd::narrow(wide, target);
}

//! Doppler bins in a row. Bin 0 is at rest, and they may wrap around.
struct bin_run {
    index first = 0;
    index count = 0;
};

/*!
 * The unitary Doppler spectra of a burst, timed from its middle and brought to a size
 * that suits 32 bits. Maps have a row for each bin from first_bin() up.
 */
class burst_spectra
{
public:
    burst_spectra(const burst_shape& shape, index transmitters);

    void assign(const burst_view& burst);

    index pulses() const { return d_shape.pulses; }
    index channels() const { return d_shape.channels; }
    index cells() const { return d_powers.cols(); }
    index first_bin() const { return -(pulses() / 2); }
    index row_of(index bin) const
    {
        const index row = bin - first_bin();
        return row >= 0 && row < pulses() ? row : (row % pulses() + pulses()) % pulses();
    }
    index row_near(double bin) const { return row_of(std::lround(bin)); }
    double bins_apart(double a, double b) const
    {
        return std::abs(std::remainder(a - b, double(pulses())));
    }

    //! Those that are finite, and not blanked.
    const std::vector<index>& usable_cells() const { return d_usable; }
    bool is_usable(index cell) const { return d_is_usable[cell]; }
    //! Whether no sample has an imaginary part, so that Doppler has no sign.
    bool is_real() const { return d_is_real; }
    //! Whether pulses or channels were left out for their bad samples.
    bool has_lost_rows() const { return d_has_lost_rows; }
    //! The factor that the samples were given.
    double gain() const { return d_gain; }
    //! The power under which lies the rounding of the loudest echo.
    float rounding() const { return d_rounding; }

    //! Under a Hann window, averaged over the channels. White noise keeps its power.
    const Eigen::ArrayXXf& powers() const { return d_powers; }
    simd::channel_spectra of_cell(index cell) const
    {
        return { d_spectra, cell * channels(), channels() };
    }

    //! Channels x bins.
    matrix<complex> band(index cell, bin_run bins) const;
    //! The same for several cells, each flattened into a column.
    void
    gather(bin_run bins, const index* cells, index count, planar_floats& columns) const;
    //! One bin of each channel, under a Hann window.
    void tapered(index cell, index bin, Eigen::Ref<Eigen::VectorXcd> values) const;

    //! The band() of a tone of amplitude 1 in every channel.
    matrix<complex> tone(double bin, bin_run bins) const;
    //! The phases by which each channel leads, for its transmitter's turn, at this bin.
    Eigen::ArrayXcd turn_phases(double bin) const;
    index transmitters() const { return d_transmitters; }
    void subtract_tone(index cell, double bin, const Eigen::VectorXcd& amplitudes);

private:
    //! Returns whether every sample was finite.
    bool transform(const burst_view& burst);
    burst_view repaired(const burst_view& burst);
    void list_usable_cells();
    //! The factor from a stored bin to the one so many periods up.
    complex wrap_factor(index channel, index periods) const;

    burst_shape d_shape;
    index d_transmitters;
    simd::doppler_plan d_plan;
    planar_floats d_spectra;
    Eigen::ArrayXXf d_powers;
    Eigen::ArrayXf d_peaks; //!< Of each cell; negative in one that was not finite.
    matrix<sample> d_repaired;
    std::vector<index> d_usable;
    std::vector<bool> d_is_usable;
    float d_gain = 1;
    float d_rounding = 0;
    bool d_is_real = false;
    bool d_has_lost_rows = false;
};

} // namespace gr::clutter::radar
