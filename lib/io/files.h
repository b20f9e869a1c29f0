// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <boost/algorithm/string.hpp>

#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <vector>

namespace gr::clutter::io {

template <class... Words>
std::string words_of(const Words&... words)
{
    std::ostringstream text;
    (text << ... << words);
    return text.str();
}

//! Throws std::invalid_argument with the file's name and the cause.
template <class... Words>
[[noreturn]] void reject(const std::filesystem::path& path, const Words&... cause)
{
    throw std::invalid_argument(words_of(path.string(), ": ", cause...));
}

inline std::ifstream open_file(const std::filesystem::path& path)
{
    std::ifstream file(path, std::ios::binary);
    if (!file)
        reject(path, "cannot be opened");
    return file;
}

inline std::ifstream open_within_limit(const std::filesystem::path& path, int most_mib)
{
    if (!std::filesystem::is_regular_file(path))
        reject(path, "no such file");
    if (std::filesystem::file_size(path) > std::uintmax_t(most_mib) << 20U)
        reject(path, "is larger than the limit of ", most_mib, " MiB");
    return open_file(path);
}

//! The whole of a side file or a table.
inline std::string read_small_file(const std::filesystem::path& path)
{
    std::ifstream file = open_within_limit(path, 1);
    return { std::istreambuf_iterator<char>(file), {} };
}

//! False if the file ends first.
inline bool
fill(std::vector<unsigned char>& bytes, std::ifstream& file, std::uint64_t first_byte)
{
    file.clear();
    file.seekg(static_cast<std::streamoff>(first_byte));
    return bool(file.read(reinterpret_cast<char*>(bytes.data()),
                          static_cast<std::streamsize>(bytes.size())));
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
