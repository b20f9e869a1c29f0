// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "jobs/radar/tone_fit.h"

namespace gr::clutter::radar {

/*!
 * Reflectors that stand still. They differ from cell to cell by any amount, so each is
 * tested against the noise. What tells them from clutter is that they do not fluctuate.
 */
class steady_echoes
{
public:
    explicit steady_echoes(const burst_search& search);

    //! Adds each that is a peak in range.
    void add_peaks(const tone_fitter& fitter, std::vector<echo>& echoes) const;
    bool is_steady(index cell) const;

private:
    struct peak {
        index cell;
        double fluctuation;
    };

    bool is_steady(const peak& one) const;
    //! At rest, over the noise, and averaged over the channels.
    double power_of(index cell) const;
    //! Likewise, what the cell has within two bins of that, besides a constant.
    double fluctuation_of(index cell) const;

    const burst_search& d_search;
    index d_row;
    double d_channels;
    double d_most_by_noise;
    std::vector<peak> d_peaks;
    //! The share of their power by which the peaks fluctuate, if most do; else 0.
    double d_clutter_share = 0;
};

} // namespace gr::clutter::radar
