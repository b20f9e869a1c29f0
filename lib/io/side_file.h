// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace gr::clutter::io {

/*!
 * The file of a pair that has one of these extensions: `named` itself, or else the first
 * that exists beside it in any letter case.
 *
 * \param contents What it holds, for the message if it is missing.
 */
std::filesystem::path file_of_pair(const std::filesystem::path& named,
                                   const std::vector<std::string>& extensions,
                                   const char* contents);

//! Lines of `KEY:value` or `KEY = value`. Keys are asked for in capitals, and match in
//! any case.
class side_file
{
public:
    explicit side_file(const std::filesystem::path& path);

    const std::filesystem::path& path() const { return d_path; }

    //! In lower case, and printable.
    std::optional<std::string> text(const std::string& key) const;
    //! With a decimal point or a decimal comma.
    std::optional<double> number(const std::string& key) const;
    double required_number(const std::string& key) const;

private:
    std::filesystem::path d_path;
    std::multimap<std::string, std::string> d_values;
};

} // namespace gr::clutter::io
