// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/detection.h>
#include <pmt/pmt.h>

namespace gr::clutter {

//! What every block sends on its port `detections`: a dictionary of the fields that
//! apply.
CLUTTER_API pmt::pmt_t to_message(const core::detection& found);

//! The reverse. It passes over other keys, and throws for a value of another type.
CLUTTER_API core::detection to_detection(const pmt::pmt_t& message);

} // namespace gr::clutter
