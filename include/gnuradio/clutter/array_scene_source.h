// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/sim/array_scene.h>
#include <gnuradio/sync_block.h>

namespace gr::clutter {

//! An endless, seeded stream from a simulated coherent receiver.
class CLUTTER_API array_scene_source : public gr::sync_block
{
public:
    using sptr = std::shared_ptr<array_scene_source>;

    //! `streams` and `snapshot_rate` are as for scene_source.
    static sptr make(const core::matrix<core::complex>& steering,
                     const sim::array_scene_options& options = {},
                     bool streams = false,
                     double snapshot_rate = 0);

    virtual void set_steering(const core::matrix<core::complex>& steering) = 0;
    virtual void set_power_db(const std::vector<double>& power_db) = 0;
    virtual void set_noise_source(bool is_on) = 0;
    //! The truth about the channels.
    virtual array::channel_calibration channels() const = 0;

protected:
    using gr::sync_block::sync_block;
};

} // namespace gr::clutter
