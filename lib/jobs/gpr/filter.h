// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/jobs/gpr.h>

#include "core/support/fft.h"

namespace gr::clutter::gpr {

//! Dewow, low-pass filter, analytic signal and resampling to ticks, in one pair of FFTs.
class trace_filter
{
public:
    trace_filter(const gpr_sampling& sampling, double frequency_mhz, double dewow_mhz);

    double tick_ns() const { return d_tick_ns; }
    //! The length of a result, whose tick 0 is the trace's sample 0.
    index ticks() const { return d_ticks; }

    Eigen::VectorXcd operator()(const Eigen::VectorXd& trace);

private:
    core::fft d_fft;
    Eigen::VectorXd d_mirrored;
    Eigen::VectorXcd d_spectrum;
    Eigen::VectorXd d_response;
    Eigen::VectorXcd d_filtered;
    Eigen::VectorXcd d_analytic;
    double d_tick_ns;
    index d_ticks;
};

} // namespace gr::clutter::gpr
