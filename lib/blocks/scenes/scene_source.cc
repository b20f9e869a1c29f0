// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/scene_source.h>

#include "blocks/scenes/simulated_source.h"

namespace gr::clutter {

namespace {

template <class Sample>
using scene_base =
    simulated_source<scene_source<Sample>, Sample, sim::scene<core::wide<Sample>>>;

template <class Sample>
class scene_block final : public scene_base<Sample>
{
public:
    scene_block(const snapshot_ports<Sample>& ports,
                const sim::scene_options& options,
                double rate)
        : scene_base<Sample>("scene_source", ports, rate, ports.dim, options)
    {
    }

    bool is_present(index target, index snapshot) const override
    {
        return this->with_scene(
            [&](const auto& scene) { return scene.is_present(target, snapshot); });
    }
};

} // namespace

template <class Sample>
auto scene_source<Sample>::make(core::index dim,
                                const sim::scene_options& options,
                                bool streams,
                                double snapshot_rate) -> sptr
{
    core::require_between("dim", dim, 1, core::limits::dim);
    return gnuradio::make_block_sptr<scene_block<Sample>>(
        snapshot_ports<Sample>{ dim, streams }, options, snapshot_rate);
}

template class scene_source<gr_complex>;
template class scene_source<float>;

} // namespace gr::clutter
