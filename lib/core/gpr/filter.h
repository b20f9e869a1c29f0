// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/gpr.h>

#include <unsupported/Eigen/FFT>

namespace gr::clutter::core::gpr {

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
    Eigen::FFT<double> d_fft;
    Eigen::VectorXd d_mirrored;
    Eigen::VectorXcd d_spectrum;
    Eigen::VectorXd d_response;
    Eigen::VectorXcd d_filtered;
    Eigen::VectorXcd d_analytic;
    double d_tick_ns;
    index d_ticks;
};

} // namespace gr::clutter::core::gpr
