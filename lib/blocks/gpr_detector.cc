// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/gpr_detector.h>

#include "blocks/snapshot_block.h"

namespace gr::clutter {

namespace {

class gpr_block final : public snapshot_block<gpr_detector, float>
{
public:
    gpr_block(core::gpr_detector detector,
              const core::gpr_sampling& sampling,
              double snapshot_rate)
        : snapshot_block("gpr_detector",
                         sampling.samples,
                         { false, snapshot_rate },
                         gr::io_signature::make(
                             1, 1, static_cast<int>(sampling.samples * sizeof(float))),
                         /*side_input=*/false,
                         core::gpr_sampling::most_samples),
          d_dx_m(sampling.dx_m),
          d_detector(std::move(detector)),
          d_trace(sampling.samples, 1)
    {
        message_port_register_out(keys().detections);
    }

    double threshold() const override
    {
        const auto guard = lock();
        return d_detector.threshold();
    }

    void set_threshold(std::optional<double> threshold) override
    {
        const auto guard = lock();
        d_detector.set_threshold(threshold);
    }

    std::optional<core::gpr_calibration> calibration() const override
    {
        const auto guard = lock();
        return d_detector.calibration();
    }

    std::string obstacle() const override
    {
        const auto guard = lock();
        return d_detector.obstacle();
    }

private:
    core::matrix_out<double> space() override { return d_trace; }

    void filled(index /*count*/) override
    {
        if (!d_detector.push(d_trace.col(0)))
            count_bad_snapshots(1);
    }

    index process(bool draining) override
    {
        if (!d_detector.next(draining, d_stretch))
            return 0;
        report(d_stretch.status, output_position());
        for (const core::buried_object& object : d_stretch.objects)
            publish(object);
        return d_stretch.traces;
    }

    void restart(stream_break /*cause*/) override
    {
        if (output_position() > d_line_start && !d_detector.obstacle().empty())
            d_logger->warn("a line was not scanned: {}", d_detector.obstacle());
        d_detector.restart();
        d_line_start = output_position();
    }

    void publish(const core::buried_object& object)
    {
        const index trace = std::lround(object.trace);
        const stream_place place = place_of(d_line_start + trace);
        pmt::pmt_t message =
            detection_message(place, d_objects++, object.score, d_detector.threshold());
        message = with(message, "trace", pmt::from_long(trace));
        message = with(message, "sample", pmt::from_long(std::lround(object.sample)));
        message = with(message, "position_m", pmt::from_double(object.trace * d_dx_m));
        message = with(message, "depth_m", pmt::from_double(object.depth_m));
        message = with(message, "permittivity", pmt::from_double(object.permittivity));
        message = with(message, "score", pmt::from_double(object.score));
        message_port_pub(keys().detections, message);
    }

    void
    write(gr_vector_void_star& outputs, index offset, index first, index count) override
    {
        auto scores = items<float>(outputs[0], d_trace.rows(), offset, count);
        for (index trace = 0; trace < count; ++trace)
            scores.col(trace) = d_stretch.scores(first + trace);
    }

    const double d_dx_m;
    core::gpr_detector d_detector;
    core::matrix<double> d_trace;
    core::gpr_stretch d_stretch;
    index d_line_start = 0;
    index d_objects = 0;
};

} // namespace

gpr_detector::sptr gpr_detector::make(const core::gpr_sampling& sampling,
                                      const core::gpr_options& options,
                                      double snapshot_rate)
{
    return gnuradio::make_block_sptr<gpr_block>(core::gpr_detector(sampling, options),
                                                sampling, snapshot_rate);
}

} // namespace gr::clutter
