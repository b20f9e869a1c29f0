// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/burst_framer.h>

#include "blocks/radar/pulse_timing.h"
#include "blocks/runtime/snapshot_block.h"

namespace gr::clutter {

namespace {

constexpr index skipped_at_once = 4096;

pmt::pmt_t key_or_none(const std::string& name)
{
    return name.empty() ? pmt::PMT_EOF : pmt::mp(name);
}

class framer_block final : public snapshot_block<burst_framer, gr_complex>
{
public:
    framer_block(const radar::burst_shape& shape,
                 const Eigen::VectorXcd& waveform,
                 const framing_options& framing,
                 const input_options& input)
        : snapshot_block("burst_framer",
                         shape.channels,
                         input,
                         snapshot_ports<gr_complex>{ shape.dim(), false }.signature(
                             1, radar::burst_shape::most_dim)),
          d_delay(framing.delay),
          d_pulse_key(key_or_none(framing.pulse_tag)),
          d_start_key(key_or_none(framing.burst_tag)),
          d_filter(waveform, shape.cells),
          d_pulse(shape.channels, d_filter.window()),
          d_cells(shape.channels, shape.cells),
          d_skipped(shape.channels, skipped_at_once),
          d_burst(shape.dim(), shape.cells),
          d_timing(shape.pulses, d_pulse.cols(), framing)
    {
        outputs_per_input =
            double(shape.cells) / double(shape.pulses) / d_timing.period();
        most_lag = double(shape.cells) + double(d_delay) * outputs_per_input;
    }

    std::uint64_t dropped_bursts() const override
    {
        const auto guard = lock();
        return d_timing.dropped_bursts();
    }

    std::uint64_t blind_restarts() const override
    {
        const auto guard = lock();
        return d_timing.blind_restarts();
    }

private:
    //! What the clock said at a break, before it saw the tags that follow it.
    struct interruption {
        stream_break cause;
        std::optional<core::timestamp> time;
        std::optional<double> rate;
    };

    void restart(stream_break cause) override
    {
        if (cause == stream_break::window_end)
            return; // The stream has ended, unless a restart follows as a gap.
        if (cause == stream_break::new_scene)
            d_timing.abandon();
        if (!d_break || cause == stream_break::gap)
            d_break = { cause, place_of(d_next).time, snapshot_rate() };
    }

    //! \param is_timed Whether the next sample has an `rx_time` of its own.
    void bridge_break(bool is_timed)
    {
        if (!d_break)
            return;
        const auto [cause, expected, rate] = *d_break;
        d_break.reset();
        const auto time = place_of(d_next).time;
        std::optional<index> lost;
        if (is_timed && time && expected && rate &&
            std::abs(snapshot_rate().value_or(0) / *rate - 1) < 1e-9) {
            const double samples = std::round((*time - *expected) * *rate);
            if (samples >= 0 && samples < 1e15)
                lost = static_cast<index>(samples);
        } else if (cause == stream_break::new_scene && !(is_timed && expected)) {
            lost = 0;
        }
        const std::uint64_t blind = d_timing.blind_restarts();
        d_timing.bridge(lost);
        if (blind == 0 && d_timing.blind_restarts() > 0)
            d_logger->warn("an unknown number of samples was lost, so ranges may be off; "
                           "the stream needs rx_time and a rate, or a pulse tag");
    }

    void follow(const std::vector<gr::tag_t>& tags) override
    {
        const auto has = [&](const pmt::pmt_t& key) {
            return std::any_of(tags.begin(), tags.end(),
                               [&](const gr::tag_t& tag) { return tag.key == key; });
        };
        bridge_break(has(keys().rx_time));
        if (has(d_start_key) || has(d_pulse_key))
            d_timing.mark(has(d_start_key));
        // The input's times and rate do not hold for cells.
        for (const gr::tag_t& tag : tags) {
            if (tag.key != keys().rx_time && tag.key != keys().rx_rate &&
                tag.key != keys().burst && tag.key != d_pulse_key &&
                tag.key != d_start_key)
                d_held_tags[tag.key] = tag;
        }
    }

    core::matrix_out<wide> space() override
    {
        bridge_break(false);
        const index offset = d_timing.offset();
        if (offset < 0)
            return d_skipped.leftCols(std::min(-offset, d_skipped.cols()));
        if (offset == 0 && d_timing.pulse() == 0)
            d_start = place_of(d_next - d_delay);
        return d_pulse.rightCols(d_pulse.cols() - offset);
    }

    void filled(index count) override
    {
        d_next += count;
        const index pulse = d_timing.pulse();
        if (d_timing.advance(count)) {
            store(pulse);
            d_is_complete = d_timing.pulse() == 0;
        }
        if (d_timing.dropped_bursts() > 0)
            raise(core::status::dropped_snapshots);
    }

    void store(index pulse)
    {
        if (!std::isfinite(d_pulse.squaredNorm())) {
            count_bad_snapshots((!d_pulse.array().isFinite()).colwise().any().count());
            raise(core::status::dropped_snapshots);
        }
        d_filter.compress(d_pulse, d_cells);
        d_burst.middleRows(pulse * d_cells.rows(), d_cells.rows()) =
            d_cells.cast<gr_complex>();
    }

    index process(bool /*draining*/) override
    {
        if (!std::exchange(d_is_complete, false))
            return 0;
        const index first = output_position();
        tag_output(first, keys().burst, d_start.to_dict());
        if (d_start.time)
            tag_output(first, keys().rx_time, to_pmt(*d_start.time));
        for (const auto& held : std::exchange(d_held_tags, {}))
            forward(held.second, first);
        return d_burst.cols();
    }

    void
    write(gr_vector_void_star& outputs, index offset, index first, index count) override
    {
        items<gr_complex>(outputs[0], d_burst.rows(), offset, count) =
            d_burst.middleCols(first, count);
    }

    const index d_delay;
    const pmt::pmt_t d_pulse_key;
    const pmt::pmt_t d_start_key;
    radar::matched_filter d_filter;
    core::matrix<wide> d_pulse;
    core::matrix<wide> d_cells;
    core::matrix<wide> d_skipped;
    core::matrix<gr_complex> d_burst;
    pulse_timing d_timing;

    index d_next = 0; //!< The position of the next sample.
    std::optional<interruption> d_break;
    stream_place d_start{};
    bool d_is_complete = false;
    //! The latest tag of each key, for the next burst.
    std::map<pmt::pmt_t, gr::tag_t> d_held_tags;
};

} // namespace

burst_framer::sptr burst_framer::make(const radar::burst_shape& shape,
                                      const Eigen::VectorXcd& waveform,
                                      const framing_options& framing,
                                      const input_options& input)
{
    shape.check();
    return gnuradio::make_block_sptr<framer_block>(shape, waveform, framing, input);
}

} // namespace gr::clutter
