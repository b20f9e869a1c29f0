// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/range_doppler_detector.h>

#include "blocks/runtime/snapshot_block.h"

namespace gr::clutter {

namespace {

class range_doppler_block final
    : public snapshot_block<range_doppler_detector, gr_complex>
{
public:
    range_doppler_block(const radar::burst_shape& shape,
                        const radar::radar_options& options,
                        const radar::radar_units& units,
                        bool follow_rx_freq)
        : snapshot_block("range_doppler_detector",
                         shape.dim(),
                         {},
                         gr::io_signature::make(
                             1, 3, static_cast<int>(shape.pulses * sizeof(float))),
                         /*side_input=*/false,
                         radar::burst_shape::most_dim),
          d_shape(shape),
          d_options(options),
          d_units(units),
          d_follows_rx_freq(follow_rx_freq),
          d_detector(shape, units.tune(options)),
          d_cells(shape.dim(), shape.cells)
    {
        most_lag = double(shape.cells);
        message_port_register_out(keys().detections);
    }

    void set_pfa(double pfa) override
    {
        const auto guard = lock();
        d_detector.set_pfa(pfa);
        d_options.anmf.pfa = pfa;
    }

    double tests() const override
    {
        const auto guard = lock();
        return d_tests;
    }

    radar::radar_plan plan() const override
    {
        const auto guard = lock();
        return d_picture.plan;
    }

private:
    core::matrix_out<wide> space() override
    {
        // Every cell of a burst is as old as its first pulse.
        if (d_held == 0)
            d_start = place_of(output_position());
        return d_cells.rightCols(d_cells.cols() - d_held);
    }
    void filled(index count) override { d_held += count; }

    bool ends_window(const gr::tag_t& tag) const override
    {
        return tag.key == keys().burst;
    }

    void retuned() override
    {
        if (d_follows_rx_freq)
            log_failure("a retune", [&] { retune(frequency()); });
    }

    void retune(std::optional<double> frequency)
    {
        if (frequency <= 0.0 || frequency == d_units.frequency)
            return;
        radar::radar_units units = d_units;
        units.frequency = frequency;
        if (d_options.array.positions.size() > 0)
            d_detector = { d_shape, units.tune(d_options) };
        d_units = units;
    }

    index process(bool draining) override
    {
        if (d_held == 0 || (d_held < d_cells.cols() && !draining))
            return 0;
        d_detector.search(d_cells.leftCols(d_held), d_picture);
        report(d_picture.status, output_position());
        count_bad_snapshots(d_picture.bad_cells);
        d_tests += d_picture.tests;
        for (const radar::radar_target& target : d_picture.targets)
            publish(d_units.describe(target, d_bursts),
                    { d_start.index + target.cell, d_start.time });
        ++d_bursts;
        return std::exchange(d_held, 0);
    }

    void
    write(gr_vector_void_star& outputs, index offset, index first, index count) override
    {
        const std::array maps = { &d_picture.statistics, &d_picture.thresholds,
                                  &d_picture.powers_db };
        for (std::size_t port = 0; port < outputs.size(); ++port)
            items<float>(outputs[port], d_shape.pulses, offset, count) =
                maps[port]->middleCols(first, count).cast<float>();
    }

    // The burst under way goes on, since its later cells would otherwise get wrong
    // ranges.
    void reset() override { d_detector.forget_calibration(); }

    void restart(stream_break cause) override
    {
        if (cause == stream_break::new_scene)
            d_detector.forget_calibration();
    }

    const radar::burst_shape d_shape;
    radar::radar_options d_options;
    radar::radar_units d_units;
    const bool d_follows_rx_freq;
    radar::range_doppler_detector d_detector;

    core::matrix<wide> d_cells;
    index d_held = 0;
    stream_place d_start{};
    radar::radar_picture d_picture;
    index d_bursts = 0;
    double d_tests = 0;
};

} // namespace

range_doppler_detector::sptr
range_doppler_detector::make(const radar::burst_shape& shape,
                             const radar::radar_options& options,
                             const radar::radar_units& units,
                             bool follow_rx_freq)
{
    shape.check();
    return gnuradio::make_block_sptr<range_doppler_block>(shape, options, units,
                                                          follow_rx_freq);
}

} // namespace gr::clutter
