// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/polarimetric_scene_source.h>

#include "blocks/runtime/snapshot_ports.h"

namespace gr::clutter {

namespace {

class polarimetric_scene_block final : public polarimetric_scene_source_c
{
public:
    polarimetric_scene_block(index cells, const sim::polarimetric_scene_options& options)
        : polarimetric_scene_source_c(
              "polarimetric_scene_source",
              gr::io_signature::make(0, 0, 0),
              gr::io_signature::make(1,
                                     1,
                                     static_cast<int>(polarimetric::polarisations *
                                                      cells * sizeof(gr_complex)))),
          d_scene(cells, options)
    {
    }

    int work(int noutput_items,
             gr_vector_const_void_star&,
             gr_vector_void_star& outputs) override
    {
        for (index item = 0; item < noutput_items; ++item) {
            const core::matrix<core::complex>& pulse = d_scene.draw();
            items<gr_complex>(outputs[0], pulse.rows(), item * pulse.cols(),
                              pulse.cols()) = narrowed<gr_complex>(pulse);
        }
        return noutput_items;
    }

private:
    sim::polarimetric_scene d_scene;
};

} // namespace

auto polarimetric_scene_source_c::make(core::index cells,
                                       const sim::polarimetric_scene_options& options)
    -> sptr
{
    core::require_between("cells", cells, 1, polarimetric::most_cells);
    return gnuradio::make_block_sptr<polarimetric_scene_block>(cells, options);
}

} // namespace gr::clutter
