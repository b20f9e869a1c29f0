// SPDX-License-Identifier: GPL-3.0-or-later

#include "jobs/radar/range_response.h"

#include "core/support/numerics.h"
#include "core/support/require.h"

namespace gr::clutter::radar {

namespace {

constexpr index most_waveform_samples = 1 << 20;
constexpr index most_measured_width = 16;
//! Noise, and a delay between two samples, raise a sidelobe above the waveform's own.
constexpr double sidelobe_allowance = 2;

} // namespace

void require_waveform(const Eigen::VectorXcd& waveform)
{
    require_between("the length of the waveform", waveform.size(), 0,
                    most_waveform_samples);
    require(waveform.size() == 0 || is_usable(waveform.squaredNorm()), "waveform",
            "zero or not finite", "the samples of the pulse");
}

range_response::range_response(const Eigen::VectorXcd& waveform, index cells)
{
    require_waveform(waveform);
    if (waveform.size() < 2)
        return;
    Eigen::VectorXcd padded = Eigen::VectorXcd::Zero(fast_fft_size(2 * waveform.size()));
    padded.head(waveform.size()) = waveform.normalized();
    core::fft fft;
    Eigen::VectorXcd spectrum;
    fft.fwd(spectrum, padded);
    spectrum = spectrum.cwiseAbs2();
    fft.inv(padded, spectrum);
    d_correlation = padded.head(std::min(waveform.size(), cells)).cwiseAbs();
    while (d_least_width < d_correlation.size() && d_correlation[d_least_width] > 0.5)
        ++d_least_width;
    d_width = d_least_width;
}

void range_response::measure(const usable_burst& burst)
{
    const index most = std::min(most_measured_width, burst.cells().cols() / 4);
    index width = 1;
    while (width <= most && burst.range_correlation(width) > 0.5)
        ++width;
    // What every cell has, such as an offset or a carrier, is no main lobe.
    d_width = std::max(d_least_width, width <= most ? width : 1);
}

// A sinc's sidelobes, over the peak of an echo that falls between two cells.
double range_response::envelope(index distance) const
{
    double level = 0.7 / std::max(0.7, double(distance) / double(d_width) - 0.5);
    for (index lag = std::max<index>(0, distance - 1);
         lag <= distance + 1 && lag < d_correlation.size(); ++lag)
        level = std::max(level, sidelobe_allowance * d_correlation[lag]);
    return std::min(level, 1.0);
}

index range_response::reach(double level) const
{
    const double of_sinc = double(d_width) * (0.7 / std::max(level, 1e-9) + 0.5);
    return std::max(d_correlation.size(), static_cast<index>(of_sinc)) + 1;
}

} // namespace gr::clutter::radar
