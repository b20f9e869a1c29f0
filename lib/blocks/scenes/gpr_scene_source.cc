// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/gpr_scene_source.h>

#include "blocks/runtime/snapshot_ports.h"

namespace gr::clutter {

namespace {

class gpr_scene_block final : public gpr_scene_source
{
public:
    gpr_scene_block(sim::gpr_scene scene, bool repeat)
        : gpr_scene_source(
              "gpr_scene_source",
              gr::io_signature::make(0, 0, 0),
              gr::io_signature::make(
                  1, 1, static_cast<int>(scene.traces.rows() * sizeof(float)))),
          d_scene(std::move(scene)),
          d_repeat(repeat)
    {
    }

    const sim::gpr_scene& scene() const override { return d_scene; }

    int work(int noutput_items,
             gr_vector_const_void_star&,
             gr_vector_void_star& outputs) override
    {
        const Eigen::MatrixXf& traces = d_scene.traces;
        if (d_next == traces.cols()) {
            if (!d_repeat)
                return WORK_DONE;
            d_next = 0;
        }
        const index count = std::min<index>(noutput_items, traces.cols() - d_next);
        items<float>(outputs[0], traces.rows(), 0, count) =
            traces.middleCols(d_next, count);
        d_next += count;
        return static_cast<int>(count);
    }

private:
    const sim::gpr_scene d_scene;
    const bool d_repeat;
    index d_next = 0;
};

} // namespace

gpr_scene_source::sptr gpr_scene_source::make(const sim::gpr_scene_options& options,
                                              bool repeat)
{
    return gnuradio::make_block_sptr<gpr_scene_block>(sim::simulate_gpr(options), repeat);
}

} // namespace gr::clutter
