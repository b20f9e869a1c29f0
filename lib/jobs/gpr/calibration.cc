// SPDX-License-Identifier: GPL-3.0-or-later

#include "jobs/gpr/calibration.h"

#include "core/support/numerics.h"
#include "jobs/gpr/filter.h"
#include "jobs/gpr/image.h"

namespace gr::clutter::gpr {

namespace {

//! Slower variation than this is drift, not the antenna.
constexpr index least_cycles_a_trace = 3;
//! The share of a trace that is faded at each end before its spectrum is taken.
constexpr double faded_share = 0.03;
//! Of the antenna's frequency. Layers and wow are strongest below it.
constexpr double usual_dewow = 0.65;
//! The direct wave is the first event with this share of the largest envelope.
constexpr double direct_wave_share = 0.4;
//! It differs from trace to trace by less than this share of itself; a layer by more.
constexpr double direct_wave_variation = 0.5;
//! In air. That leaves 6 columns a wavelength in the slowest ground.
constexpr double columns_per_wavelength = 40;

//! The centroid of the squared power spectrum, which a long skirt hardly moves; or 0.
double find_frequency_mhz(matrix_in<double> traces, double dt_ns)
{
    const index samples = traces.rows();
    const Eigen::ArrayXd from_start =
        Eigen::ArrayXd::LinSpaced(samples, 0, double(samples - 1));
    const Eigen::ArrayXd fade =
        (from_start.min(from_start.reverse()) / (faded_share * double(samples))).min(1);

    core::fft fft;
    Eigen::ArrayXd padded = Eigen::ArrayXd::Zero(2 * fast_fft_size(samples));
    Eigen::ArrayXcd spectrum(padded.size());
    Eigen::ArrayXd power = Eigen::ArrayXd::Zero(padded.size() / 2 + 1);
    for (const auto trace : traces.colwise()) {
        padded.head(samples) = (trace.array() - trace.mean()) * fade;
        fft.fwd(spectrum.data(), padded.data(), padded.size());
        power += spectrum.head(power.size()).abs2();
    }

    const double white_noise = median(power);
    power = (power - white_noise).max(0);
    power.head(2 * least_cycles_a_trace).setZero();
    if (!(power.maxCoeff() > 0))
        return 0;
    const Eigen::ArrayXd weights = (power / power.maxCoeff()).square();
    return (weights * Eigen::ArrayXd::LinSpaced(power.size(), 0, 1e3 / dt_ns / 2)).sum() /
           weights.sum();
}

//! The crest of the direct wave's envelope in the median trace; 0 if there is none.
double find_time_zero_ns(matrix_in<double> traces,
                         const gpr_sampling& sampling,
                         double frequency_mhz)
{
    Eigen::VectorXd typical(traces.rows());
    for (index sample = 0; sample < traces.rows(); ++sample)
        typical[sample] = median(traces.row(sample).transpose());
    // A gentler dewow keeps the envelope short.
    trace_filter filter(sampling, frequency_mhz, usual_dewow / 2 * frequency_mhz);
    const Eigen::VectorXcd analytic = filter(typical);
    const Eigen::ArrayXd envelope = analytic.array().abs();

    const double onset = direct_wave_share * envelope.maxCoeff();
    const index last = envelope.size() - 1;
    index crest = 0;
    while (crest < last &&
           (envelope[crest] < onset || envelope[crest + 1] > envelope[crest]))
        ++crest;
    Eigen::ArrayXd departures(traces.cols());
    for (index trace = 0; trace < traces.cols(); ++trace)
        departures[trace] = std::abs(filter(traces.col(trace))[crest] - analytic[crest]);
    if (median(departures) > direct_wave_variation * envelope[crest])
        return 0;

    double between_ticks = 0;
    if (crest > 0 && crest < last)
        between_ticks =
            vertex_between(-envelope[crest - 1], -envelope[crest], -envelope[crest + 1])
                .value_or(0);
    return (double(crest) + between_ticks) * filter.tick_ns();
}

index traces_per_column(double frequency_mhz, double dx_m)
{
    const double wavelength_m = light_m_per_ns * 1e3 / frequency_mhz;
    return std::max(1L, std::lround(wavelength_m / columns_per_wavelength / dx_m));
}

} // namespace

index most_traces_per_column(const gpr_sampling& sampling, const gpr_options& options)
{
    const double padded_ns = double(fast_fft_size(sampling.samples)) * sampling.dt_ns;
    return traces_per_column(
        options.frequency_mhz.value_or(1e3 * least_cycles_a_trace / padded_ns),
        sampling.dx_m);
}

std::optional<gpr_calibration> calibrate(matrix_in<double> traces,
                                         const gpr_sampling& sampling,
                                         const gpr_options& options)
{
    gpr_calibration found;
    found.frequency_mhz = options.frequency_mhz
                              ? *options.frequency_mhz
                              : find_frequency_mhz(traces, sampling.dt_ns);
    if (!(found.frequency_mhz > 0))
        return std::nullopt;
    found.time_zero_ns = options.time_zero_ns
                             ? *options.time_zero_ns
                             : find_time_zero_ns(traces, sampling, found.frequency_mhz);
    found.dewow_mhz = options.dewow_mhz.value_or(usual_dewow * found.frequency_mhz);
    found.traces_per_column = traces_per_column(found.frequency_mhz, sampling.dx_m);
    return found;
}

} // namespace gr::clutter::gpr
