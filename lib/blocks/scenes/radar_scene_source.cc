// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/radar_scene_source.h>

#include "blocks/runtime/snapshot_ports.h"

namespace gr::clutter {

namespace {

class radar_scene_block final : public radar_scene_source
{
public:
    radar_scene_block(sim::radar_scene scene, index channels)
        : radar_scene_source("radar_scene_source",
                             gr::io_signature::make(0, 0, 0),
                             snapshot_ports<gr_complex>{ channels, false }.signature()),
          d_scene(std::move(scene))
    {
    }

    int work(int noutput_items,
             gr_vector_const_void_star&,
             gr_vector_void_star& outputs) override
    {
        if (d_next == d_burst.cols()) {
            d_burst = narrowed<gr_complex>(d_scene.draw());
            d_next = 0;
        }
        const index count = std::min<index>(noutput_items, d_burst.cols() - d_next);
        items<gr_complex>(outputs[0], d_burst.rows(), 0, count) =
            d_burst.middleCols(d_next, count);
        d_next += count;
        return static_cast<int>(count);
    }

private:
    sim::radar_scene d_scene;
    core::matrix<gr_complex> d_burst;
    index d_next = 0;
};

} // namespace

radar_scene_source::sptr radar_scene_source::make(const radar::burst_shape& shape,
                                                  const sim::radar_scene_options& options)
{
    return gnuradio::make_block_sptr<radar_scene_block>(sim::radar_scene(shape, options),
                                                        shape.channels);
}

} // namespace gr::clutter
