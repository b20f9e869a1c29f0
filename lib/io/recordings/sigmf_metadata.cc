// SPDX-License-Identifier: GPL-3.0-or-later

#include "io/recordings/sigmf.h"

#include <ctime>
#include <iomanip>

namespace gr::clutter::io {

namespace {

namespace fs = std::filesystem;

constexpr double least_sample_rate = 1e-6;
constexpr double most_sample_rate = 1e15;

//! \param resolution Lowered to the last digit that this time has.
std::optional<core::timestamp> time_of(const sigmf_section& capture, double& resolution)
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
    if (!complete || text->find('-') != 4 || seconds < 0 || seconds >= 61 ||
        calendar.tm_mday != written_day || !(zone.empty() || zone == "Z" || has_offset))
        capture.refuse("core:datetime", "a time such as 2024-05-17T09:30:00.25Z");

    if (const std::size_t point = text->find('.'); point != std::string::npos) {
        const std::size_t end = (*text + 'Z').find_first_not_of("0123456789", point + 1);
        resolution = std::min(resolution, std::pow(0.1, end - point - 1));
    }
    return core::timestamp{ minute, 0 } + seconds;
}

std::int64_t start_of(const sigmf_section& capture)
{
    return capture.count("core:sample_start").value_or(0);
}

//! In order, the first at the file's first sample.
std::vector<sigmf_section> captures_of(const sigmf_section& root, std::int64_t& offset)
{
    const std::vector<sigmf_section> listed = root.objects("captures");
    std::vector<std::pair<std::int64_t, std::size_t>> starts;
    starts.reserve(listed.size());
    for (const sigmf_section& capture : listed)
        starts.emplace_back(start_of(capture), starts.size());
    std::sort(starts.begin(), starts.end());
    // Some recorders count from the file's start, whatever its place in a longer series.
    if (!starts.empty() && starts.front().first < offset)
        offset = 0;

    static const json implied = json::object();
    std::vector<sigmf_section> sorted;
    if (starts.empty() || starts.front().first > offset)
        sorted.emplace_back(implied, root.path(), "");
    for (const auto& start : starts)
        sorted.push_back(listed[start.second]);
    return sorted;
}

} // namespace

void require_known_extensions(const sigmf_section& section)
{
    // Before SigMF 1.0 this was an object, which recorders filled without care.
    const json* list = section.find("core:extensions");
    if (list == nullptr || !list->is_array())
        return;
    for (const json& extension : *list) {
        const json& name = field(extension, "name");
        const bool is_known =
            name.is_string() &&
            boost::iequals(boost::trim_copy(name.get<std::string>()), "spatial");
        if (field(extension, "optional") == false && !is_known)
            reject(section.path(), "requires the SigMF extension ",
                   name.dump(-1, ' ', true).substr(0, 60),
                   ", but the only one that is supported is \"spatial\"");
    }
}

sigmf_description read_sigmf_metadata(const json& document, const fs::path& name)
{
    const sigmf_section root(document, name, "the metadata");
    const std::optional<sigmf_section> global = root.object("global");
    if (!global)
        reject(name, "the metadata has no section \"global\"");
    require_known_extensions(*global);

    sigmf_description found;
    dataset& set = found.set;
    recording_metadata& facts = set.facts;
    set.name = name;
    facts.format = "SigMF";
    facts.datatype = boost::to_lower_copy(global->text("core:datatype").value_or(""));
    if (facts.datatype.empty())
        reject(name, "the metadata has no core:datatype");
    facts.description = global->text("core:description").value_or("");
    facts.channels = global->count("core:num_channels", 1, core::limits::dim).value_or(1);
    facts.sample_rate = global->number("core:sample_rate");
    if (const double rate = facts.sample_rate.value_or(1);
        rate < least_sample_rate || rate > most_sample_rate)
        global->refuse("core:sample_rate", "from 1e-6 to 1e15");
    found.trailing_bytes = global->count("core:trailing_bytes").value_or(0);
    found.offset = global->count("core:offset").value_or(0);
    const auto data_name = global->text("core:dataset");
    found.data_name = data_name ? name.parent_path() / fs::path(*data_name).filename()
                                : fs::path(name).replace_extension(".sigmf-data");

    const std::vector<sigmf_section> sections = captures_of(root, found.offset);
    facts.captures = sections.size();
    set.time_resolution = 1;
    set.captures.clear();
    set.captures.reserve(sections.size());
    std::optional<double> frequency;
    for (const sigmf_section& section : sections) {
        capture& next = set.captures.emplace_back();
        next.first_sample = std::max<std::int64_t>(start_of(section) - found.offset, 0);
        if (const auto tuned = section.number("core:frequency"))
            frequency = tuned;
        next.frequency = frequency;
        next.time = time_of(section, set.time_resolution);
        next.counter = section.count("core:global_index", 0, 1LL << 61U);
        if (const auto bytes = section.count("core:header_bytes", 0, 1 << 30))
            found.headers.push_back({ next.first_sample, std::uint64_t(*bytes) });
    }
    // That is what the specification gives to a capture without a counter.
    set.captures[0].counter = set.captures[0].counter.value_or(found.offset);
    read_spatial(*global, sections, set);
    return found;
}

} // namespace gr::clutter::io
