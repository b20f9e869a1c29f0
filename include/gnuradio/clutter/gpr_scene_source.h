// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/sim/gpr_scene.h>
#include <gnuradio/sync_block.h>

namespace gr::clutter {

//! Plays a seeded, simulated line of a ground-penetrating radar, a float trace at a time.
class CLUTTER_API gpr_scene_source : public gr::sync_block
{
public:
    using sptr = std::shared_ptr<gpr_scene_source>;

    static sptr make(const sim::gpr_scene_options& options = {}, bool repeat = false);

    //! The traces that it plays, and the objects in them.
    virtual const sim::gpr_scene& scene() const = 0;

protected:
    using gr::sync_block::sync_block;
};

} // namespace gr::clutter
