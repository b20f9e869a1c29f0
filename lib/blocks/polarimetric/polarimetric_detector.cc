// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/polarimetric_detector.h>

#include "blocks/runtime/compression_tags.h"
#include "blocks/runtime/snapshot_block.h"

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
                       const polarimetric::polarimetric_options& options,
                       const polarimetric_input& input)
        : snapshot_block("polarimetric_detector",
                         cells * input.channels,
                         { false, input.snapshot_rate },
                         image_signature(cells),
                         false,
                         polarimetric::polarisations * polarimetric::most_cells),
          d_cells(cells),
          d_length(length),
          d_channels(input.channels),
          d_ranges(input.cell_m, input.first_range_m),
          d_knows_its_input(input.channels == polarimetric::polarisations),
          d_imager(cells, options),
          d_frame(cells * input.channels, length)
    {
        most_lag = double(length);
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
            if (const auto found = read_compression<wide>(tags, d_channels,
                                                          polarimetric::polarisations)) {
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
        for (const polarimetric::polarimetric_target& target : d_image.targets)
            publish(d_ranges.describe(target, d_frames), place_of(d_frame.begin()));
        d_frame.clear();
        ++d_frames;
        return count;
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
        for (const polarimetric::polarimetric_target& target : d_image.targets) {
            const auto amplitudes = d_image.amplitudes.block(row++, first, 1, count);
            image.row(target.cell) = narrowed<float>(amplitudes.cwiseAbs2());
            if (outputs.size() > 2)
                items<gr_complex>(outputs[2], d_cells, offset, count).row(target.cell) =
                    narrowed<gr_complex>(amplitudes);
        }
    }

    const index d_cells;
    const index d_length;
    const index d_channels;
    const polarimetric::range_scale d_ranges;
    bool d_knows_its_input;
    polarimetric::polarimetric_imager d_imager;
    snapshot_history<wide> d_frame;
    polarimetric::polarimetric_image d_image;
    index d_frames = 0;
};

} // namespace

auto polarimetric_detector_c::make(core::index cells,
                                   core::index num_pulses,
                                   const polarimetric::polarimetric_options& options,
                                   const polarimetric_input& input) -> sptr
{
    core::require_between("cells", cells, 1, polarimetric::most_cells);
    core::require_window("num_pulses", num_pulses, polarimetric::polarisations * cells);
    core::require_between("channels", input.channels, 2, polarimetric::polarisations);
    return gnuradio::make_block_sptr<polarimetric_block>(cells, num_pulses, options,
                                                         input);
}

} // namespace gr::clutter
