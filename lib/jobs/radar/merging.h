// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "jobs/radar/echoes.h"
#include "jobs/radar/range_response.h"

namespace gr::clutter::radar {

//! An echo whose bin counts from the first row of the maps.
struct placed_echo : echo {
    index cell = 0;
};

//! Keeps the echoes that are not the flank or a sidelobe of a stronger one.
std::vector<placed_echo> merge_echoes(std::vector<placed_echo> echoes,
                                      index pulses,
                                      const beam_scale& scale,
                                      const range_response& response);

} // namespace gr::clutter::radar
