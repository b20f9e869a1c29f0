// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/radar_receiver.h>

#include "blocks/radar/framing_block.h"
#include "blocks/radar/searching_block.h"

namespace gr::clutter {

namespace {

class receiver_block final : public searching_block<framing_block<radar_receiver>>
{
public:
    receiver_block(const std::shared_ptr<radar::front_end>& front,
                   radar::target_finder finder,
                   const framing_options& framing,
                   const input_options& input,
                   bool follow_rx_freq)
        : searching_block(std::move(finder),
                          follow_rx_freq,
                          "radar_receiver",
                          front,
                          framing,
                          input,
                          maps_of(front->shape(), 0))
    {
    }

    std::optional<double> prf() const override { return d_finder.units().prf; }

private:
    index use(const radar::front_end::result& formed, const stream_place& start) override
    {
        const std::uint64_t dropped = timing().dropped_bursts();
        d_finder.skip(index(dropped - std::exchange(d_dropped, dropped)));
        const auto flags =
            formed.status |
            (formed.bad_samples > 0 ? core::status::dropped_snapshots : 0U);
        for (const core::detection& target : search(formed.burst, first_cell(), flags))
            publish(target, start);
        return has_maps() ? formed.burst.shape.cells : 0;
    }

    bool keeps_burst() const override { return false; }

    void restart(stream_break cause) override
    {
        framing_block::restart(cause);
        if (cause == stream_break::new_scene)
            d_finder.restart();
    }

    std::uint64_t d_dropped = 0;
};

} // namespace

radar_receiver::sptr radar_receiver::make(const std::shared_ptr<radar::front_end>& front,
                                          const radar::radar_options& options,
                                          const radar::radar_units& units,
                                          const framing_options& framing,
                                          const input_options& input,
                                          bool follow_rx_freq)
{
    return gnuradio::make_block_sptr<receiver_block>(front, front->finder(options, units),
                                                     framing, input, follow_rx_freq);
}

} // namespace gr::clutter
