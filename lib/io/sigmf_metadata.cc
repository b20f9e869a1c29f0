// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/io/sigmf.h>

#include "io/files.h"
#include "io/json_file.h"

#include <ctime>
#include <iomanip>

namespace gr::clutter::io {

namespace {

namespace fs = std::filesystem;

constexpr int most_metadata_mib = 256;
constexpr double least_sample_rate = 1e-6;
constexpr double most_sample_rate = 1e15;

//! One JSON object of the metadata. Keys match in either letter case.
class section
{
public:
    section(const json& object, const fs::path& path, const char* name)
        : d_object(object),
          d_path(path)
    {
        if (!object.is_object())
            reject(path, name, " must be a JSON object");
    }

    const json* find(const char* key) const
    {
        const json& value = field(d_object, key);
        return value.is_null() ? nullptr : &value;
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

    std::uint64_t count(const char* key, std::uint64_t least, std::uint64_t most) const
    {
        const double value = number(key).value_or(double(least));
        if (value < double(least) || value > double(most) || value != std::floor(value))
            refuse(key, "a whole number from " + std::to_string(least) + " to " +
                            std::to_string(most));
        return static_cast<std::uint64_t>(value);
    }

    [[noreturn]] void refuse(const char* key, const std::string& allowed) const
    {
        reject(d_path, key, " is ", find(key)->dump(-1, ' ', true).substr(0, 60),
               ", but must be ", allowed);
    }

private:
    const json& d_object;
    const fs::path& d_path;
};

std::optional<core::timestamp> time_of(const section& capture)
{
    const auto text = capture.text("core:datetime");
    if (!text || text->empty())
        return std::nullopt;
    std::istringstream fields(boost::to_upper_copy(*text));
    fields.imbue(std::locale::classic());
    std::tm calendar{};
    char separator = 0;
    double seconds = -1;
    fields >> std::get_time(&calendar, "%Y-%m-%d");
    fields.get(separator) >> std::get_time(&calendar, "%H:%M:") >> seconds;
    const bool complete = fields && (separator == 'T' || separator == ' ');
    std::string zone;
    fields >> zone;
    // SigMF asks for Z, but some recorders write their offset from UTC.
    boost::erase_all(zone, ":");
    const bool has_offset = zone.size() == 5 && (zone[0] == '+' || zone[0] == '-') &&
                            boost::all(zone.substr(1), boost::is_digit());
    const int offset = has_offset ? std::stoi(zone) : 0;
    const int written_day = calendar.tm_mday;
    // This also moves a day that the month lacks into the next month.
    const std::int64_t minute =
        timegm(&calendar) - (offset / 100 * 3600 + offset % 100 * 60);
    if (!complete || seconds < 0 || seconds >= 61 || minute < 0 ||
        calendar.tm_mday != written_day || !(zone.empty() || zone == "Z" || has_offset))
        capture.refuse("core:datetime",
                       "a time from 1970 on, such as 2024-05-17T09:30:00.25Z");
    return core::timestamp{ minute, 0 } + seconds;
}

std::vector<sigmf_capture> captures_of(const section& root, const fs::path& path)
{
    constexpr std::uint64_t most = 1ULL << 52U;
    std::vector<sigmf_capture> captures;
    const json* list = root.find("captures");
    if (list != nullptr && !list->is_array())
        root.refuse("captures", "a list");
    for (std::size_t i = 0; list != nullptr && i < list->size(); ++i) {
        const section capture((*list)[i], path, "each capture");
        captures.push_back({ capture.count("core:sample_start", 0, most),
                             capture.count("core:header_bytes", 0, 1U << 30U),
                             capture.number("core:frequency"), time_of(capture) });
    }
    std::stable_sort(captures.begin(), captures.end(), [](const auto& a, const auto& b) {
        return a.first_sample < b.first_sample;
    });
    // Sample numbers count from core:offset, which places this file in a longer series.
    const std::uint64_t offset =
        section(*root.find("global"), path, "global").count("core:offset", 0, most);
    if (!captures.empty() && captures.front().first_sample >= offset) {
        for (sigmf_capture& capture : captures)
            capture.first_sample -= offset;
    }
    if (captures.empty() || captures.front().first_sample > 0)
        captures.insert(captures.begin(), sigmf_capture{});
    return captures;
}

} // namespace

sigmf_metadata read_sigmf_metadata(const fs::path& path)
{
    const std::string extension = lower_extension(path);
    if (extension == ".sigmf")
        reject(path, "this is a SigMF archive; unpack it with tar first");
    const bool has_extension = extension == ".sigmf-meta" || extension == ".sigmf-data";
    const std::string stem =
        (has_extension ? fs::path(path).replace_extension() : path).string();
    const auto meta_path = find_file(stem + ".sigmf-meta");
    if (!meta_path)
        reject(stem + ".sigmf-meta", "no such file");

    const json document = read_json(*meta_path, most_metadata_mib);
    const section root(document, *meta_path, "the metadata");
    if (root.find("global") == nullptr)
        reject(*meta_path, "the metadata has no section \"global\"");
    const section global(*root.find("global"), *meta_path, "global");

    sigmf_metadata metadata;
    metadata.datatype = boost::to_lower_copy(global.text("core:datatype").value_or(""));
    if (metadata.datatype.empty())
        reject(*meta_path, "the metadata has no core:datatype");
    metadata.description = global.text("core:description").value_or("");
    metadata.channels =
        static_cast<core::index>(global.count("core:num_channels", 1, core::limits::dim));
    metadata.sample_rate = global.number("core:sample_rate");
    if (const double rate = metadata.sample_rate.value_or(1);
        rate < least_sample_rate || rate > most_sample_rate)
        global.refuse("core:sample_rate", "from 1e-6 to 1e15");
    metadata.trailing_bytes = global.count("core:trailing_bytes", 0, 1ULL << 52U);
    metadata.captures = captures_of(root, *meta_path);

    const auto dataset = global.text("core:dataset");
    const fs::path wanted = dataset
                                ? meta_path->parent_path() / fs::path(*dataset).filename()
                                : fs::path(stem + ".sigmf-data");
    const auto data_path = find_file(wanted);
    if (!data_path)
        reject(wanted, "no such file; it should hold the samples");
    metadata.data_path = *data_path;
    return metadata;
}

std::vector<fs::path> read_sigmf_collection(const fs::path& path)
{
    const json document = read_json(path, 1);
    const json& streams = field(field(document, "collection"), "core:streams");
    if (!streams.is_array() || streams.empty())
        reject(path, "has no list core:streams in its section \"collection\"");
    std::vector<fs::path> members;
    for (const json& stream : streams) {
        // Before SigMF 1.1, a stream was the pair of its name and its hash.
        const json& name =
            stream.is_array() && !stream.empty() ? stream[0] : field(stream, "name");
        if (!name.is_string())
            reject(path, "entry ", members.size() + 1, " of core:streams has no name");
        members.push_back(path.parent_path() / (name.get<std::string>() + ".sigmf-meta"));
    }
    return members;
}

} // namespace gr::clutter::io
