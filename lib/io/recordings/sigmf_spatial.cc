// SPDX-License-Identifier: GPL-3.0-or-later

#include "io/recordings/sigmf.h"

namespace gr::clutter::io {

namespace {

constexpr double same_place_m = 1e-4;

std::optional<aperture> aperture_of(const sigmf_section& capture)
{
    const auto bearing = capture.object("spatial:aperture_bearing");
    const auto rotation = capture.number("spatial:aperture_rotation");
    aperture found{ 0, capture.number("spatial:aperture_azimuth"), 0,
                    rotation.value_or(0) };
    if (bearing) {
        if (const auto azimuth = bearing->number("azimuth"))
            found.azimuth = azimuth;
        found.elevation = bearing->number("elevation").value_or(0);
    }
    return found.azimuth || bearing || rotation ? std::optional(found) : std::nullopt;
}

bool is_same(const element_geometry& a, const element_geometry& b)
{
    return a.cols() == b.cols() && !((a - b).array().abs() > same_place_m).any();
}

} // namespace

element_geometry geometry_in(const sigmf_section& section)
{
    const std::vector<sigmf_section> elements =
        section.objects("spatial:element_geometry");
    if (core::index(elements.size()) > core::limits::dim)
        reject(section.path(), "spatial:element_geometry has more than the limit of ",
               core::limits::dim, " elements");
    element_geometry places =
        element_geometry::Constant(3, core::index(elements.size()), NAN);
    for (core::index i = 0; i < places.cols(); ++i) {
        const json* point = elements[i].find("point");
        if (point == nullptr)
            continue;
        if (!point->is_array() || point->size() != 3 ||
            !std::all_of(point->begin(), point->end(), std::mem_fn(&json::is_number)))
            elements[i].refuse("point", "[x, y, z] in spatial:element_geometry");
        places.col(i) = Eigen::Vector3d(point->get<std::array<double, 3>>().data());
    }
    return places;
}

void read_spatial(const sigmf_section& global,
                  const std::vector<sigmf_section>& captures,
                  dataset& set)
{
    recording_metadata& facts = set.facts;
    facts.array_elements =
        global.count("spatial:num_elements", 1, core::limits::dim).value_or(0);
    set.first_element = global.count("spatial:channel_index", 0, core::limits::dim - 1);

    bool geometry_changes = false;
    for (std::size_t i = 0; i < captures.size(); ++i) {
        const sigmf_section& section = captures[i];
        capture& next = set.captures[i];
        next.is_calibration = section.find("spatial:calibration") != nullptr;
        next.phase_offset_deg = section.number("spatial:phase_offset").value_or(0);
        if (next.phase_offset_deg != 0 && !facts.is_complex())
            section.refuse("spatial:phase_offset", "0 for real samples");
        if (auto pointing = aperture_of(section)) {
            pointing->stored_sample = next.first_sample;
            facts.apertures.push_back(*pointing);
        }
        const element_geometry places = geometry_in(section);
        if (set.geometry.size() == 0)
            set.geometry = places;
        geometry_changes |= places.size() > 0 && !is_same(places, set.geometry);
    }
    if (geometry_changes) {
        set.geometry.resize(3, 0);
        facts.notes.emplace_back("its captures differ in spatial:element_geometry, "
                                 "so theirs is not used");
    }
}

} // namespace gr::clutter::io
