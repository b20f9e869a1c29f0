// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/jobs/radar/front_ends.h>

#include "core/support/fft.h"
#include "core/support/fft_batch.h"
#include "core/support/numerics.h"
#include "core/support/require.h"
#include "jobs/radar/faults.h"
#include "jobs/radar/range_response.h"

namespace gr::clutter::radar {

namespace {

class matched_filter
{
public:
    matched_filter(const Eigen::VectorXcd& waveform, index window, index channels)
        : d_forward(fast_fft_size(window), channels, fft_batch::forward, fft_batch::rows),
          d_backward(d_forward.size(), channels, fft_batch::backward)
    {
        d_forward.input().row(0).head(waveform.size()) =
            waveform.normalized().transpose().cast<sample>();
        d_forward.run();
        d_response = d_forward.output().col(0).conjugate() / float(d_forward.size());
        d_forward.input().setZero();
    }

    //! Both are channels x time.
    void compress(const Eigen::Ref<const matrix<sample>>& samples,
                  Eigen::Ref<matrix<sample>> cells)
    {
        d_forward.input().leftCols(samples.cols()) = samples;
        d_forward.run();
        d_backward.input() = d_response.asDiagonal() * d_forward.output();
        d_backward.run();
        // Rounding must not make blanked cells look live, nor real ones complex.
        const auto all =
            Eigen::ArrayXf::Map(reinterpret_cast<float*>(d_backward.output().data()),
                                2 * d_backward.output().size());
        const float rounding = 3e-7F * all.abs().maxCoeff();
        const auto cleared = [=](float part) {
            return std::abs(part) > rounding ? part : 0;
        };
        cells = d_backward.output()
                    .topRows(cells.cols())
                    .transpose()
                    .unaryExpr([&](sample value) {
                        return sample(cleared(value.real()), cleared(value.imag()));
                    });
    }

private:
    fft_batch d_forward;
    fft_batch d_backward;
    Eigen::VectorXcf d_response;
};

class pulsed final : public front_end
{
public:
    pulsed(const burst_shape& shape, const Eigen::VectorXcd& waveform)
        : d_waveform(waveform)
    {
        shape.check();
        require_waveform(waveform);
        d_shape = shape;
        d_layout = { shape.pulses, shape.cells + std::max<index>(0, waveform.size() - 1),
                     shape.channels };
        require_window("cells plus the length of the waveform", d_layout.window,
                       shape.dim());
        if (waveform.size() > 0)
            d_filter.emplace(waveform, d_layout.window, shape.channels);
    }

    result form(matrix<sample>& frame) override
    {
        if (const std::optional<result> as_it_is = view(frame.data()))
            return *as_it_is;
        const index faults = clear_faults(frame);
        for (index pulse = 0; d_filter && pulse < d_shape.pulses; ++pulse)
            d_filter->compress(frame.middleCols(pulse * d_layout.window, d_layout.window),
                               frame.middleCols(pulse * d_shape.cells, d_shape.cells));
        return { burst_view::by_pulses(frame.data(), d_shape), faults };
    }

    std::optional<result> view(const sample* frame) const override
    {
        if (d_filter)
            return std::nullopt;
        return result{ burst_view::by_pulses(frame, d_shape),
                       count_faults({ frame, d_layout.channels, d_layout.samples() }) };
    }

    target_finder finder(radar_options options, radar_units units) const override
    {
        options.waveform = d_waveform;
        return { d_shape, options, units };
    }

private:
    Eigen::VectorXcd d_waveform;
    std::optional<matched_filter> d_filter;
};

} // namespace

std::unique_ptr<front_end> pulsed_front_end(const burst_shape& shape,
                                            const Eigen::VectorXcd& waveform)
{
    return std::make_unique<pulsed>(shape, waveform);
}

std::optional<index> find_leakage(const matrix<sample>& samples,
                                  double period,
                                  const Eigen::VectorXcd& waveform)
{
    require_waveform(waveform);
    require(period >= 3, "period", period, "at least 3");
    const auto length = index(std::ceil(period));
    const index count = samples.cols() - std::max<index>(0, waveform.size() - 1);
    if (count < length)
        return std::nullopt;
    matrix<sample> cells = samples;
    clear_faults(cells);
    if (waveform.size() > 0)
        matched_filter(waveform, cells.cols(), cells.rows())
            .compress(cells, cells.leftCols(count));
    const Eigen::ArrayXd powers =
        cells.leftCols(count).cast<complex>().colwise().squaredNorm();

    // The least of its pulses, so that an impulse does not count.
    Eigen::ArrayXd folded = powers.head(length);
    for (index pulse = 1; std::lround(double(pulse) * period) + length <= count; ++pulse)
        folded = folded.min(powers.segment(std::lround(double(pulse) * period), length));
    index start = 0;
    const double peak = folded.maxCoeff(&start);
    constexpr double least_prominence = 30;
    if (!(peak > least_prominence * median(powers)))
        return std::nullopt;
    // A long pulse that is not compressed has a flat top.
    const auto before = [&] { return (start + length - 1) % length; };
    while (waveform.size() == 0 && folded[before()] > 0.8 * peak)
        start = before();
    return start;
}

} // namespace gr::clutter::radar
