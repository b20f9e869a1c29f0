// SPDX-License-Identifier: GPL-3.0-or-later

#include "io/recordings/antennas.h"

#include "io/files.h"

#include <iomanip>

namespace gr::clutter::io {

namespace {

std::string rate_of(const dataset& set)
{
    const auto rate = set.facts.sample_rate;
    return rate ? words_of(std::setprecision(12), *rate) : "not given";
}

void require_alike(const dataset& first, const dataset& other)
{
    const std::string first_name = first.name.string();
    if (other.first_element.has_value() != first.first_element.has_value())
        reject(other.name, "either it or ", first_name,
               " has a spatial:channel_index, but the other has none");
    if (!other.first_element && other.facts.channels != 1)
        reject(other.name, "has ", other.facts.channels,
               " channels, but an antenna's file has one");
    if (other.facts.sample_rate != first.facts.sample_rate)
        reject(other.name, "its sample_rate is ", rate_of(other), ", but that of ",
               first_name, " is ", rate_of(first));
    if (other.facts.is_complex() != first.facts.is_complex())
        reject(other.name, "either it or ", first_name,
               " is real, but the other complex");
}

void sort_by_element(std::vector<dataset>& sets)
{
    std::stable_sort(sets.begin(), sets.end(), [](const auto& a, const auto& b) {
        return a.first_element < b.first_element;
    });
    for (auto set = sets.begin() + 1; set != sets.end() && set->first_element; ++set) {
        const dataset& before = *(set - 1);
        if (*set->first_element <
            before.first_element.value_or(0) + before.facts.channels)
            reject(set->name, "its spatial:channel_index is ", *set->first_element,
                   ", but ", before.name.string(), " holds that channel too");
    }
}

//! The position of the other's first sample, if that of the first is 0.
std::int64_t start_of(const antenna& other, const antenna& first)
{
    if (other.spans.empty() || first.spans.empty())
        return 0;
    const capture& own = other.spans[0].start;
    const capture& reference = first.spans[0].start;
    const std::int64_t counted = own.counter.value_or(0) - reference.counter.value_or(0);
    if (!own.time || !reference.time)
        return counted;
    const double late = *own.time - *reference.time;
    const auto rate = first.set.facts.sample_rate;
    if (!rate && late != 0 && counted == 0)
        reject(other.set.name, "starts ", late, " s after ", first.set.name.string(),
               ", and cannot be aligned without a core:sample_rate");
    // Equal counts may only mean that each file counts from its own start.
    if (!rate || (counted != 0 &&
                  clocks_agree(double(counted) / *rate, late, other.set.time_resolution)))
        return counted;
    return std::llround(std::clamp(late * *rate, -1e18, 1e18));
}

} // namespace

std::vector<antenna> align_antennas(std::vector<dataset> sets)
{
    if (sets.size() > 1) {
        for (const dataset& set : sets)
            require_alike(sets[0], set);
        sort_by_element(sets);
    }
    std::vector<antenna> antennas;
    for (dataset& set : sets) {
        std::vector<span> spans = spans_of(set);
        set.captures = {};
        antennas.push_back({ std::move(set), std::move(spans) });
    }
    // A file without a date is taken to start with the first that has one.
    const auto dated = std::find_if(antennas.begin(), antennas.end(), [](auto& each) {
        return !each.spans.empty() && each.spans[0].start.time;
    });
    const antenna& reference = dated != antennas.end() ? *dated : antennas[0];
    for (antenna& each : antennas) {
        const std::int64_t start = start_of(each, reference);
        for (span& part : each.spans)
            part.position += start;
        if (start != 0)
            each.set.facts.notes.push_back(words_of(
                "starts ", std::abs(start), " samples ", start > 0 ? "after " : "before ",
                reference.set.name.string(), ", and is aligned with it"));
    }
    return antennas;
}

core::element_positions positions_of(const std::vector<antenna>& antennas)
{
    core::index channels = 0;
    element_geometry whole;
    for (const auto& [set, spans] : antennas) {
        channels += set.facts.channels;
        if (set.geometry.cols() > set.facts.channels)
            whole = set.geometry;
        else if (whole.size() == 0)
            whole = set.nominal_geometry;
    }
    // A file's own places come first, unless each file puts its antenna at the origin.
    for (const bool prefers_own : { true, false }) {
        core::element_positions places = element_geometry::Constant(3, channels, NAN);
        core::index channel = 0;
        for (const auto& [set, spans] : antennas) {
            const core::index count = set.facts.channels;
            const core::index element = set.first_element.value_or(channel);
            if (prefers_own && set.geometry.cols() == count)
                places.middleCols(channel, count) = set.geometry;
            else if (element + count <= whole.cols())
                places.middleCols(channel, count) = whole.middleCols(element, count);
            channel += count;
        }
        if (places.allFinite() && !(places.colwise() - places.col(0)).isZero(0))
            return places;
    }
    return {};
}

} // namespace gr::clutter::io
