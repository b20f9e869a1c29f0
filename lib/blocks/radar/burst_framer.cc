// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/burst_framer.h>

#include "blocks/radar/framing_block.h"

namespace gr::clutter {

namespace {

class framer_block final : public framing_block<burst_framer>
{
public:
    framer_block(const radar::burst_shape& shape,
                 const framing_options& framing,
                 const input_options& input)
        : framing_block("burst_framer",
                        radar::pulsed_front_end(shape, framing.waveform),
                        framing,
                        input,
                        snapshot_ports<gr_complex>{ shape.dim(), false }.signature(
                            1, radar::burst_shape::most_dim))
    {
    }

private:
    index use(const radar::front_end::result& formed,
              const stream_place& /*start*/) override
    {
        d_burst = formed.burst;
        return d_burst.shape.cells;
    }

    bool keeps_burst() const override { return true; }

    void
    write(gr_vector_void_star& outputs, index offset, index first, index count) override
    {
        auto cells = items<gr_complex>(outputs[0], d_burst.shape.dim(), offset, count);
        for (index i = 0; i < count; ++i)
            d_burst.copy_cell(first + i, &cells(0, i));
    }

    radar::burst_view d_burst;
};

} // namespace

burst_framer::sptr burst_framer::make(const radar::burst_shape& shape,
                                      const framing_options& framing,
                                      const input_options& input)
{
    shape.check();
    return gnuradio::make_block_sptr<framer_block>(shape, framing, input);
}

} // namespace gr::clutter
