// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <boost/algorithm/string.hpp>

#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>
#include <stdexcept>

namespace gr::clutter::io {

//! Throws std::invalid_argument with the file's name and the cause.
template <class... Words>
[[noreturn]] void reject(const std::filesystem::path& path, const Words&... cause)
{
    std::ostringstream message;
    message << path.string() << ": ";
    (message << ... << cause);
    throw std::invalid_argument(message.str());
}

//! The whole of a side file, a table or a calibration.
inline std::string read_small_file(const std::filesystem::path& path)
{
    if (!std::filesystem::is_regular_file(path))
        reject(path, "no such file");
    if (std::filesystem::file_size(path) > 1 << 20)
        reject(path, "is larger than the limit of 1 MiB");
    std::ifstream file(path);
    if (!file)
        reject(path, "cannot be opened");
    return { std::istreambuf_iterator<char>(file), {} };
}

inline std::string lower_extension(const std::filesystem::path& path)
{
    return boost::to_lower_copy(path.extension().string());
}

//! The file of this name, or else one whose name differs only in letter case.
inline std::optional<std::filesystem::path> find_file(const std::filesystem::path& path)
{
    namespace fs = std::filesystem;
    std::error_code ignored;
    if (fs::is_regular_file(path, ignored))
        return path;
    const fs::path folder = path.has_parent_path() ? path.parent_path() : ".";
    for (const auto& entry : fs::directory_iterator(folder, ignored)) {
        if (boost::iequals(entry.path().filename().string(), path.filename().string()) &&
            entry.is_regular_file(ignored))
            return entry.path();
    }
    return std::nullopt;
}

} // namespace gr::clutter::io
