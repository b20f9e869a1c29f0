// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/geometry.h>

#include <string>

namespace gr::clutter::io {

/*!
 * An array's positions in metres. Throws std::invalid_argument with the cause.
 *
 * \param description "ula:N:SPACING", "uca:N:RADIUS", "uca:N:RADIUS:cw" for a circle
 * that is wired clockwise, or the path of a table of x, y and z.
 */
CLUTTER_API core::element_positions read_array_positions(const std::string& description);

} // namespace gr::clutter::io
