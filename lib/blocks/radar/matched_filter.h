// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/types.h>
#include <gnuradio/filter/fft_filter.h>
#include <gnuradio/filter/fir_filter.h>

#include <optional>

namespace gr::clutter {

/*!
 * Compresses one pulse at a time with GNU Radio's filters.
 *
 * Their blocks would run across the pulses and the gaps of a stream, and hold its end
 * back. The waveform is given unit energy, so that noise keeps its power.
 */
class matched_filter
{
public:
    matched_filter(const Eigen::VectorXcd& waveform, core::index cells);

    //! The cells, plus the length of the waveform, less one.
    Eigen::Map<Eigen::RowVectorXcf> samples() { return { d_input.data(), d_window }; }
    //! Cell k is the correlation of the waveform with samples() from k on.
    Eigen::Map<const Eigen::RowVectorXcf> compress();

private:
    core::index d_cells;
    core::index d_window;
    std::optional<filter::kernel::fir_filter_ccc> d_direct;
    std::optional<filter::kernel::fft_filter_ccc> d_fast;
    volk::vector<gr_complex> d_input;
    volk::vector<gr_complex> d_output;
};

} // namespace gr::clutter
