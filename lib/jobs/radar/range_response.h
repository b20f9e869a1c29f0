// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "jobs/radar/burst.h"

namespace gr::clutter::radar {

//! How far an echo spreads in range, from the waveform and from the cells themselves.
class range_response
{
public:
    //! \param waveform Empty if it is not known.
    range_response(const Eigen::VectorXcd& waveform, index cells);

    //! Cells that are alike show the width of the main lobe, whatever the waveform.
    void measure(const usable_burst& burst);

    //! The distance in cells at which the main lobe has fallen to half its amplitude.
    index width() const { return d_width; }
    //! The most amplitude, over an echo's peak, that is to be expected so far from it.
    double envelope(index distance) const;
    //! The distance from which the envelope is under `level`.
    index reach(double level) const;

private:
    Eigen::ArrayXd d_correlation;
    index d_least_width = 1;
    index d_width = 1;
};

//! Throws std::invalid_argument unless it is empty, or finite and not zero.
void require_waveform(const Eigen::VectorXcd& waveform);

} // namespace gr::clutter::radar
