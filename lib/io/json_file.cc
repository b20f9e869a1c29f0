// SPDX-License-Identifier: GPL-3.0-or-later

#include "io/json_file.h"

#include "io/files.h"

#include <tuple>

namespace gr::clutter::io {

namespace {

constexpr int most_nesting = 64;
//! Keys, objects and lists, each of which takes far more memory than text.
constexpr std::size_t most_entries = 1 << 23;

} // namespace

json read_json(const std::filesystem::path& path, int most_mib)
{
    std::ifstream file = open_within_limit(path, most_mib);
    return parse_json(file, path);
}

json parse_json(std::istream& text, const std::filesystem::path& path)
{
    std::size_t entries = 0;
    const auto check_and_discard = [&](int depth, json::parse_event_t event,
                                       const json&) {
        if (depth > most_nesting)
            reject(path, "is nested too deeply");
        if (event != json::parse_event_t::value && ++entries > most_entries)
            reject(path, "has more than the limit of ", most_entries,
                   " keys, objects and lists");
        return false;
    };
    try {
        // Two passes, because keeping a list through a callback takes quadratic time.
        std::ignore = json::parse(text, check_and_discard, true, true);
        text.clear();
        return json::parse(text.seekg(0), nullptr, true, true);
    } catch (const json::exception& error) {
        // The parser's message goes on to quote the file, which may not be text.
        const std::string cause = error.what();
        const std::size_t start = cause.find("] ") + 2;
        reject(path, "not JSON in UTF-8: ",
               cause.substr(start, cause.find("; last read") - start));
    }
}

const json& field(const json& object, const char* key)
{
    static const json none;
    for (const auto& item : (object.is_object() ? object : none).items()) {
        if (boost::iequals(boost::trim_copy(item.key()), key) && !item.value().is_null())
            return item.value();
    }
    return none;
}

} // namespace gr::clutter::io
