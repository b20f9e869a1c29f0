// SPDX-License-Identifier: GPL-3.0-or-later

#include "io/side_file.h"

#include "io/files.h"
#include "io/text_table.h"

#include <boost/algorithm/string/trim_all.hpp>

#include <algorithm>

namespace gr::clutter::io {

namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_quoted_characters = 40;

//! Keys and numbers are ASCII; a byte-order mark, padding, quotes and empty cells go.
std::string visible_words(std::string text)
{
    std::replace_if(
        text.begin(), text.end(), [](unsigned char c) { return c < ' ' || c > '~'; },
        ' ');
    return boost::trim_copy_if(boost::trim_all_copy(text), boost::is_any_of(" \";"));
}

std::string in_quotes(const std::string& value)
{
    return '"' + value.substr(0, most_quoted_characters) + '"';
}

} // namespace

fs::path file_of_pair(const fs::path& named,
                      const std::vector<std::string>& extensions,
                      const char* contents)
{
    if (std::count(extensions.begin(), extensions.end(), lower_extension(named)) > 0)
        return named;
    std::vector<std::string> names;
    for (const std::string& extension : extensions) {
        const fs::path wanted = fs::path(named).replace_extension(extension);
        if (const auto found = find_file(wanted))
            return *found;
        names.push_back(wanted.filename().string());
    }
    reject(named, boost::join(names, " or "),
           " is missing; it should lie beside this file and hold ", contents);
}

side_file::side_file(const fs::path& path) : d_path(path)
{
    const std::string contents = read_small_file(path);
    std::vector<std::string> lines;
    for (const std::string& line :
         boost::split(lines, contents, boost::is_any_of("\r\n"))) {
        // A spreadsheet saves the two columns with a separator of its own.
        std::size_t separator = line.find_first_of(":=");
        if (separator == std::string::npos)
            separator = line.find_first_of("\t;,");
        if (separator == std::string::npos)
            continue;
        const std::string value = visible_words(boost::trim_right_copy_if(
            line.substr(separator + 1), boost::is_any_of(", ")));
        if (!value.empty())
            d_values.emplace(
                boost::to_upper_copy(visible_words(line.substr(0, separator))),
                boost::to_lower_copy(value));
    }
}

std::optional<std::string> side_file::text(const std::string& key) const
{
    const auto [first, end] = d_values.equal_range(key);
    if (first == end)
        return std::nullopt;
    for (auto other = first; other != end; ++other) {
        if (other->second != first->second)
            reject(d_path, key, " is given as both ", in_quotes(first->second), " and ",
                   in_quotes(other->second));
    }
    return first->second;
}

std::optional<double> side_file::number(const std::string& key) const
{
    const auto written = text(key);
    if (!written)
        return std::nullopt;
    const auto value = plain_number(*written);
    if (!value)
        reject(d_path, key, " is ", in_quotes(*written), ", but must be a plain number");
    return value;
}

double side_file::required_number(const std::string& key) const
{
    const auto value = number(key);
    if (!value)
        reject(d_path, "has no line that gives ", key, " in ASCII or UTF-8 text");
    return *value;
}

} // namespace gr::clutter::io
