// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "io/recordings/antennas.h"

namespace gr::clutter::io {

//! Reads the stretches of the stream that every antenna holds.
std::unique_ptr<recording_reader> join_antennas(std::vector<antenna> antennas,
                                                bool with_calibration);

} // namespace gr::clutter::io
