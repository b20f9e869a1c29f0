// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/jobs/array/calibration.h>

#include <filesystem>

//! A receiver's calibration as JSON; docs/arrays.md gives the format. Errors throw
//! std::invalid_argument with the file's name and the cause.
namespace gr::clutter::io {

CLUTTER_API array::channel_calibration
read_calibration(const std::filesystem::path& path);

//! An earlier file stays whole unless the new one is.
CLUTTER_API void write_calibration(const std::filesystem::path& path,
                                   const array::channel_calibration& calibration);

} // namespace gr::clutter::io
