// SPDX-License-Identifier: GPL-3.0-or-later

#include "blocks/radar/matched_filter.h"

namespace gr::clutter {

namespace {

//! Up to here, planning an FFT takes longer than a recording's direct sums.
constexpr core::index most_direct_taps = 256;

} // namespace

matched_filter::matched_filter(const Eigen::VectorXcd& waveform, core::index cells)
    : d_cells(cells),
      d_window(cells + waveform.size() - 1)
{
    const Eigen::VectorXcf matched =
        waveform.normalized().reverse().conjugate().cast<gr_complex>();
    const std::vector<gr_complex> taps(matched.begin(), matched.end());
    core::index length = d_window;
    if (waveform.size() <= most_direct_taps) {
        d_direct.emplace(taps);
    } else {
        const core::index step = d_fast.emplace(1, taps).set_taps(taps);
        length = (d_window + step - 1) / step * step;
    }
    d_input.resize(length);
    d_output.resize(length);
}

Eigen::Map<const Eigen::RowVectorXcf> matched_filter::compress()
{
    if (d_direct)
        d_direct->filterN(d_output.data(), d_input.data(), d_cells);
    if (d_fast)
        d_fast->filter(static_cast<int>(d_input.size()), d_input.data(), d_output.data());
    // The tail of the last pulse is added to outputs that come before the first cell.
    return { d_output.data() + (d_fast ? d_window - d_cells : 0), d_cells };
}

} // namespace gr::clutter
