// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "blocks/runtime/messages.h"
#include "blocks/runtime/snapshot_ports.h"

#include <mutex>

namespace gr::clutter {

//! The ports and tags of a source whose snapshots a core `Scene` draws.
template <class Interface, class Sample, class Scene>
class simulated_source : public Interface
{
public:
    bool start() final
    {
        d_is_tagged = d_rate == 0;
        return true;
    }

    int work(int noutput_items,
             gr_vector_const_void_star&,
             gr_vector_void_star& outputs) final
    {
        for (int port = 0; !d_is_tagged && port < d_ports.count(); ++port) {
            const std::uint64_t offset = this->nitems_written(port);
            this->add_item_tag(port, offset, keys().rx_rate, pmt::from_double(d_rate));
            this->add_item_tag(port, offset, keys().rx_time,
                               to_pmt(core::timestamp{} + double(d_drawn) / d_rate));
        }
        d_is_tagged = true;

        const index count = std::min<index>(noutput_items, d_batch.cols());
        with_scene([&](Scene& scene) { scene.draw(d_batch.leftCols(count)); });
        d_samples.leftCols(count) = narrowed<Sample>(d_batch.leftCols(count));
        d_ports.write(d_samples.leftCols(count), outputs);
        d_drawn += count;
        return static_cast<int>(count);
    }

protected:
    //! \param rate If above 0, the stream starts with `rx_rate` and `rx_time` tags.
    template <class... SceneArguments>
    simulated_source(const std::string& block_name,
                     const snapshot_ports<Sample>& ports,
                     double rate,
                     const SceneArguments&... arguments)
        : Interface(block_name, gr::io_signature::make(0, 0, 0), ports.signature()),
          d_ports(ports),
          d_rate(rate),
          d_scene(arguments...),
          d_batch(ports.dim, 256),
          d_samples(ports.dim, d_batch.cols())
    {
        core::require(rate >= 0 && std::isfinite(rate), "snapshot_rate", rate,
                      "above 0, or 0 for no tags");
    }

    //! Safe from any thread.
    template <class Action>
    auto with_scene(const Action& action) const
    {
        const std::lock_guard guard(d_mutex);
        return action(d_scene);
    }

private:
    const snapshot_ports<Sample> d_ports;
    const double d_rate;
    mutable std::mutex d_mutex;
    mutable Scene d_scene;
    core::matrix<core::wide<Sample>> d_batch;
    core::matrix<Sample> d_samples;
    index d_drawn = 0;
    bool d_is_tagged = false;
};

} // namespace gr::clutter
