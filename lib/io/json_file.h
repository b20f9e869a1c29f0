// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <nlohmann/json.hpp>

#include <filesystem>

namespace gr::clutter::io {

using nlohmann::json;

//! Refuses a file that is too large or too deep before it takes any memory.
json read_json(const std::filesystem::path& path, int most_mib);

//! The same for text that is not on disk. \param path For messages.
json parse_json(std::istream& text, const std::filesystem::path& path);

//! Null if there is none. Letter case and padding do not matter.
const json& field(const json& object, const char* key);

} // namespace gr::clutter::io
