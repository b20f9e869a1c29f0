// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "io/recordings/timeline.h"

//! Makes one recording of a file for each antenna.
namespace gr::clutter::io {

struct antenna {
    dataset set;
    std::vector<span> spans; //!< At their positions in the stream that all share.
};

//! In the order of their elements. Throws if the files are not of one recording.
std::vector<antenna> align_antennas(std::vector<dataset> sets);

//! Empty unless the files give the place of every channel.
core::element_positions positions_of(const std::vector<antenna>& antennas);

} // namespace gr::clutter::io
