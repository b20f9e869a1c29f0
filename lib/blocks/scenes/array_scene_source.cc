// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/array_scene_source.h>

#include "blocks/scenes/simulated_source.h"

namespace gr::clutter {

namespace {

using sim::array_scene;

class array_scene_block final
    : public simulated_source<array_scene_source, gr_complex, array_scene>
{
public:
    array_scene_block(const core::matrix<core::complex>& steering,
                      const sim::array_scene_options& options,
                      bool streams,
                      double rate)
        : simulated_source(
              "array_scene_source", { steering.rows(), streams }, rate, steering, options)
    {
    }

    void set_steering(const core::matrix<core::complex>& steering) override
    {
        with_scene([&](array_scene& scene) { scene.set_steering(steering); });
    }

    void set_power_db(const std::vector<double>& power_db) override
    {
        with_scene([&](array_scene& scene) { scene.set_power_db(power_db); });
    }

    void set_noise_source(bool is_on) override
    {
        with_scene([&](array_scene& scene) { scene.set_noise_source(is_on); });
    }

    array::channel_calibration channels() const override
    {
        return with_scene([](const array_scene& scene) { return scene.channels(); });
    }
};

} // namespace

auto array_scene_source::make(const core::matrix<core::complex>& steering,
                              const sim::array_scene_options& options,
                              bool streams,
                              double snapshot_rate) -> sptr
{
    return gnuradio::make_block_sptr<array_scene_block>(steering, options, streams,
                                                        snapshot_rate);
}

} // namespace gr::clutter
