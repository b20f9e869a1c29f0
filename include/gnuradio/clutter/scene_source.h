// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/sim/scene.h>
#include <gnuradio/sync_block.h>

namespace gr::clutter {

//! An endless, seeded stream of snapshots: targets, spiky clutter, jammers and noise.
template <class Sample>
class CLUTTER_API scene_source : public gr::sync_block
{
public:
    using sptr = std::shared_ptr<scene_source>;

    /*!
     * \param streams       One stream for each value of a snapshot, or one of vectors.
     * \param snapshot_rate If above 0, the stream is tagged with `rx_rate` and `rx_time`.
     */
    static sptr make(core::index dim,
                     const sim::scene_options& options = {},
                     bool streams = false,
                     double snapshot_rate = 0);

    //! The truth: whether target number `target` is on in snapshot number `snapshot`.
    virtual bool is_present(core::index target, core::index snapshot) const = 0;

protected:
    using gr::sync_block::sync_block;
};

using scene_source_c = scene_source<gr_complex>;
using scene_source_f = scene_source<float>;

} // namespace gr::clutter
