// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/sim/polarimetric_scene.h>
#include <gnuradio/sync_block.h>

namespace gr::clutter {

//! An endless, seeded stream of a polarimetric radar's pulses: scatterers in sea clutter.
class CLUTTER_API polarimetric_scene_source_c : public gr::sync_block
{
public:
    using sptr = std::shared_ptr<polarimetric_scene_source_c>;

    static sptr make(core::index cells,
                     const sim::polarimetric_scene_options& options = {});

protected:
    using gr::sync_block::sync_block;
};

} // namespace gr::clutter
