// SPDX-License-Identifier: GPL-3.0-or-later

#include "jobs/radar/range_response.h"

namespace gr::clutter::radar {

struct matched_filter::workspace {
    fft transform;
    Eigen::VectorXcd response;
    Eigen::VectorXcd series;
    Eigen::VectorXcd spectrum;
};

matched_filter::matched_filter(const Eigen::VectorXcd& waveform, index cells)
    : d_window(cells + std::max<index>(0, waveform.size() - 1))
{
    require_waveform(waveform);
    if (waveform.size() == 0)
        return;
    workspace& work = *(d_workspace = new workspace());
    work.series.setZero(fast_fft_size(std::max<index>(2, d_window)));
    work.series.head(waveform.size()) = waveform.normalized();
    work.transform.fwd(work.response, work.series);
}

void matched_filter::compress(matrix_in<complex> samples, matrix_out<complex> cells)
{
    if (!d_workspace) {
        cells = samples;
        return;
    }
    auto& [transform, response, series, spectrum] = *d_workspace;
    for (index channel = 0; channel < samples.rows(); ++channel) {
        series.setZero();
        series.head(d_window) =
            samples.row(channel).array().isFinite().select(samples.row(channel), 0);
        // Rounding must not make blanked cells look live, nor real ones complex.
        const double rounding = 1e-14 * series.norm();
        const auto cleared = [=](double part) {
            return std::abs(part) > rounding ? part : 0;
        };
        transform.fwd(spectrum, series);
        spectrum.array() *= response.array().conjugate();
        transform.inv(series, spectrum);
        cells.row(channel) = series.head(cells.cols()).unaryExpr([&](complex value) {
            return complex(cleared(value.real()), cleared(value.imag()));
        });
    }
}

} // namespace gr::clutter::radar
