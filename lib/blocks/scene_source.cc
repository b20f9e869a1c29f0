// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/scene_source.h>

#include "blocks/messages.h"
#include "blocks/snapshot_ports.h"

namespace gr::clutter {

namespace {

template <class Sample>
class scene_block final : public scene_source<Sample>
{
public:
    scene_block(const snapshot_ports<Sample>& ports,
                const core::scene_options& options,
                double rate)
        : scene_source<Sample>(
              "scene_source", gr::io_signature::make(0, 0, 0), ports.signature()),
          d_ports(ports),
          d_rate(rate),
          d_scene(ports.dim, options),
          d_batch(ports.dim, 256),
          d_samples(ports.dim, d_batch.cols())
    {
    }

    bool is_present(index target, index snapshot) const override
    {
        return d_scene.is_present(target, snapshot);
    }

    bool start() override
    {
        d_is_tagged = d_rate == 0;
        return true;
    }

    int work(int noutput_items,
             gr_vector_const_void_star&,
             gr_vector_void_star& outputs) override
    {
        for (int port = 0; !d_is_tagged && port < d_ports.count(); ++port) {
            const std::uint64_t offset = this->nitems_written(port);
            this->add_item_tag(port, offset, keys().rx_rate, pmt::from_double(d_rate));
            this->add_item_tag(port, offset, keys().rx_time,
                               to_pmt(core::timestamp{} + double(d_drawn) / d_rate));
        }
        d_is_tagged = true;

        const index count = std::min<index>(noutput_items, d_batch.cols());
        d_scene.draw(d_batch.leftCols(count));
        d_samples.leftCols(count) = narrowed<Sample>(d_batch.leftCols(count));
        d_ports.write(d_samples.leftCols(count), outputs);
        d_drawn += count;
        return static_cast<int>(count);
    }

private:
    const snapshot_ports<Sample> d_ports;
    const double d_rate;
    core::scene<core::wide<Sample>> d_scene;
    core::matrix<core::wide<Sample>> d_batch;
    core::matrix<Sample> d_samples;
    index d_drawn = 0;
    bool d_is_tagged = false;
};

} // namespace

template <class Sample>
auto scene_source<Sample>::make(core::index dim,
                                const core::scene_options& options,
                                bool streams,
                                double snapshot_rate) -> sptr
{
    core::require_between("dim", dim, 1, core::limits::dim);
    core::require(snapshot_rate >= 0 && std::isfinite(snapshot_rate), "snapshot_rate",
                  snapshot_rate, "above 0, or 0 for no tags");
    return gnuradio::make_block_sptr<scene_block<Sample>>(
        snapshot_ports<Sample>{ dim, streams }, options, snapshot_rate);
}

template class scene_source<gr_complex>;
template class scene_source<float>;

} // namespace gr::clutter
