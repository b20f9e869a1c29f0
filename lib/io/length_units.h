// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <optional>
#include <string>

namespace gr::clutter::io {

constexpr double metres_per_foot = 0.3048;

//! The length of the unit that a word in lower case names.
std::optional<double> metres_in(const std::string& word);

//! Whether it names a unit that metres_in() does not know, such as the wavelength.
bool is_unsupported_unit(const std::string& word);

/*!
 * A unit other than the metre that a title or a remark states for a whole table, as in
 * "Positions in mm" or "x y z (ft)". One that follows a number belongs to that number.
 */
std::optional<std::string> stated_unit(std::string text);

} // namespace gr::clutter::io
