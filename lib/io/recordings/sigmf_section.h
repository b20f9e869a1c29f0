// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "io/files.h"
#include "io/json_file.h"

#include <cmath>

namespace gr::clutter::io {

//! One JSON object of SigMF's metadata. Keys match in either letter case.
class sigmf_section
{
public:
    sigmf_section(const json& object, const std::filesystem::path& path, const char* name)
        : d_object(object),
          d_path(path)
    {
        if (!object.is_object())
            reject(path, name, " must be a JSON object");
    }

    const std::filesystem::path& path() const { return d_path; }

    const json* find(const char* key) const
    {
        const json& value = field(d_object, key);
        return value.is_null() ? nullptr : &value;
    }

    std::optional<sigmf_section> object(const char* key) const
    {
        const json* value = find(key);
        return value != nullptr ? std::optional(sigmf_section(*value, d_path, key))
                                : std::nullopt;
    }

    //! Empty if there is none.
    std::vector<sigmf_section> objects(const char* key) const
    {
        const json& list = field(d_object, key);
        if (!list.is_null() && !list.is_array())
            refuse(key, "a list");
        const std::string name = std::string("each of ") + key;
        std::vector<sigmf_section> sections;
        for (const json& item : list)
            sections.emplace_back(item, d_path, name.c_str());
        return sections;
    }

    std::optional<std::string> text(const char* key) const
    {
        const json* value = find(key);
        if (value == nullptr)
            return std::nullopt;
        if (!value->is_string())
            refuse(key, "text");
        return boost::trim_copy(value->get<std::string>());
    }

    std::optional<double> number(const char* key) const
    {
        const json* value = find(key);
        if (value == nullptr)
            return std::nullopt;
        if (!value->is_number())
            refuse(key, "a number, without quotes");
        return value->get<double>();
    }

    std::optional<std::int64_t>
    count(const char* key, std::int64_t least = 0, std::int64_t most = 1LL << 52U) const
    {
        const std::optional<double> value = number(key);
        if (!value)
            return std::nullopt;
        if (*value < double(least) || *value > double(most) ||
            *value != std::floor(*value))
            refuse(key, "a whole number from " + std::to_string(least) + " to " +
                            std::to_string(most));
        return find(key)->get<std::int64_t>();
    }

    [[noreturn]] void refuse(const char* key, const std::string& allowed) const
    {
        reject(d_path, key, " is ",
               field(d_object, key).dump(-1, ' ', true).substr(0, 60), ", but must be ",
               allowed);
    }

private:
    const json& d_object;
    const std::filesystem::path& d_path;
};

} // namespace gr::clutter::io
