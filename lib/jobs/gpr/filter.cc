// SPDX-License-Identifier: GPL-3.0-or-later

#include "jobs/gpr/filter.h"

#include "core/support/numerics.h"
#include "jobs/gpr/image.h"

namespace gr::clutter::gpr {

namespace {

//! Above twice the antenna's frequency there is little but noise.
constexpr double high_cut = 2;
constexpr int high_cut_order = 8;
constexpr int dewow_order = 4;

} // namespace

trace_filter::trace_filter(const gpr_sampling& sampling,
                           double frequency_mhz,
                           double dewow_mhz)
    : d_mirrored(2 * fast_fft_size(sampling.samples)),
      d_spectrum(d_mirrored.size())
{
    const double span_ns = double(d_mirrored.size()) * sampling.dt_ns;
    const double bin_mhz = 1e3 / span_ns;
    const index length =
        2 * fast_fft_size(std::lround(frequency_mhz / bin_mhz * period / 2));
    d_tick_ns = span_ns / double(length);
    d_ticks = length * sampling.samples / d_mirrored.size();
    d_filtered.setZero(length);
    d_analytic.resize(length);

    d_response.setZero(std::min(d_mirrored.size() / 2 + 1, length));
    for (index bin = 1; bin < d_response.size(); ++bin) {
        const double mhz = double(bin) * bin_mhz;
        d_response[bin] =
            1 / (1 + std::pow(dewow_mhz / mhz, dewow_order)) /
            (1 + std::pow(mhz / (high_cut * frequency_mhz), high_cut_order));
    }
}

Eigen::VectorXcd trace_filter::operator()(const Eigen::VectorXd& trace)
{
    // Followed by its mirror image, a trace has no step at which the filter would ring.
    d_mirrored.setConstant(trace[trace.size() - 1]);
    d_mirrored.head(trace.size()) = trace;
    d_mirrored.tail(trace.size()) = trace.reverse();
    d_fft.fwd(d_spectrum.data(), d_mirrored.data(), d_mirrored.size());
    d_filtered.head(d_response.size()) =
        d_spectrum.head(d_response.size()).cwiseProduct(d_response);
    d_fft.inv(d_analytic.data(), d_filtered.data(), d_filtered.size());
    return d_analytic.head(d_ticks);
}

} // namespace gr::clutter::gpr
