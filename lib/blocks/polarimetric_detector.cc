// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/polarimetric_detector.h>

#include "blocks/compression_tags.h"
#include "blocks/snapshot_block.h"

namespace gr::clutter {

namespace {

gr::io_signature::sptr image_signature(index cells)
{
    const auto floats = static_cast<int>(cells * sizeof(float));
    return gr::io_signature::makev(1, 3, { floats, floats, 2 * floats });
}

class polarimetric_block final
    : public snapshot_block<polarimetric_detector_c, gr_complex>
{
public:
    polarimetric_block(index cells,
                       index length,
                       const core::polarimetric_options& options,
                       const polarimetric_input& input)
        : snapshot_block("polarimetric_detector",
                         cells * input.channels,
                         { false, input.snapshot_rate },
                         image_signature(cells),
                         false,
                         core::polarisations * core::limits::cells),
          d_cells(cells),
          d_length(length),
          d_input(input),
          d_knows_its_input(input.channels == core::polarisations),
          d_imager(cells, options),
          d_frame(cells * input.channels, length)
    {
        d_image.raw_powers.setZero(cells, length);
        message_port_register_out(keys().detections);
    }

    void set_pfa(double pfa) override
    {
        const auto guard = lock();
        d_imager.set_pfa(pfa);
    }

private:
    bool ends_window(const gr::tag_t& tag) const override
    {
        return tag.key == keys().compression;
    }

    void follow(const std::vector<gr::tag_t>& tags) override
    {
        snapshot_block::follow(tags);
        log_failure("a compression tag", [&] {
            if (const auto found =
                    read_compression<wide>(tags, d_input.channels, core::polarisations)) {
                d_imager.set_projection(found->projection);
                d_knows_its_input = true;
            }
        });
    }

    void restart(stream_break cause) override
    {
        if (cause == stream_break::new_scene)
            d_imager.forget();
    }

    core::matrix_out<wide> space() override { return d_frame.space(d_length); }
    void filled(index count) override { d_frame.grow(count); }

    index process(bool draining) override
    {
        const index count = d_frame.size();
        if (count < (draining ? 1 : d_length))
            return 0;
        if (d_knows_its_input)
            d_imager.form(d_frame.all(), d_image);
        else if (d_frames == 0)
            d_logger->warn("the images are zero until a compression tag comes");
        count_bad_snapshots(d_image.bad_snapshots);
        report(d_image.status, output_position());
        if (has_listener(keys().detections)) {
            for (const core::polarimetric_target& target : d_image.targets)
                message_port_pub(keys().detections, message_for(target));
        }
        d_frame.clear();
        ++d_frames;
        return count;
    }

    pmt::pmt_t message_for(const core::polarimetric_target& target) const
    {
        pmt::pmt_t message = detection_message(
            place_of(d_frame.begin()), target.cell * core::scatterers + target.scatterer,
            target.statistic, target.threshold);
        message = with(message, "frame", pmt::from_long(d_frames));
        message = with(message, "cell", pmt::from_long(target.cell));
        message =
            with(message, "scatterer", pmt::mp(core::scatterer_names[target.scatterer]));
        message =
            with(message, "power_db", pmt::from_double(10 * std::log10(target.power)));
        const double range = d_input.first_range_m + d_input.cell_m * double(target.cell);
        return d_input.cell_m > 0 ? with(message, "range_m", pmt::from_double(range))
                                  : message;
    }

    void
    write(gr_vector_void_star& outputs, index offset, index first, index count) override
    {
        auto image = items<float>(outputs[0], d_cells, offset, count);
        image.setZero();
        if (outputs.size() > 1)
            items<float>(outputs[1], d_cells, offset, count) =
                narrowed<float>(d_image.raw_powers.middleCols(first, count));
        if (outputs.size() > 2)
            items<gr_complex>(outputs[2], d_cells, offset, count).setZero();
        index row = 0;
        for (const core::polarimetric_target& target : d_image.targets) {
            const auto amplitudes = d_image.amplitudes.block(row++, first, 1, count);
            image.row(target.cell) = narrowed<float>(amplitudes.cwiseAbs2());
            if (outputs.size() > 2)
                items<gr_complex>(outputs[2], d_cells, offset, count).row(target.cell) =
                    narrowed<gr_complex>(amplitudes);
        }
    }

    const index d_cells;
    const index d_length;
    const polarimetric_input d_input;
    bool d_knows_its_input;
    core::polarimetric_imager d_imager;
    snapshot_history<wide> d_frame;
    core::polarimetric_image d_image;
    index d_frames = 0;
};

} // namespace

auto polarimetric_detector_c::make(core::index cells,
                                   core::index num_pulses,
                                   const core::polarimetric_options& options,
                                   const polarimetric_input& input) -> sptr
{
    core::require_between("cells", cells, 1, core::limits::cells);
    core::require_window("num_pulses", num_pulses, core::polarisations * cells);
    core::require_between("channels", input.channels, 2, core::polarisations);
    core::require(input.cell_m >= 0 && std::isfinite(input.cell_m), "cell_m",
                  input.cell_m, "above 0, or 0 if it is not known");
    core::require(std::isfinite(input.first_range_m), "first_range_m",
                  input.first_range_m, "finite");
    return gnuradio::make_block_sptr<polarimetric_block>(cells, num_pulses, options,
                                                         input);
}

} // namespace gr::clutter
