// SPDX-License-Identifier: GPL-3.0-or-later

#include "block_support.h"
#include "module.h"

#include <gnuradio/clutter/jobs/gpr/site.h>

namespace gr::clutter::python {

namespace {

using object_array = py::array_t<gpr::buried_object, py::array::c_style>;

template <class Record>
py::array records_of(const std::vector<Record>& values)
{
    return py::array_t<Record>(py::ssize_t(values.size()), values.data());
}

std::vector<gpr::buried_object> to_objects(const object_array& objects)
{
    return { objects.data(), objects.data() + objects.size() };
}

//! From an array of (points, 2).
Eigen::Matrix2Xd to_points(const dense_array<double>& points)
{
    return Eigen::Matrix2Xd::Map(points.data(), 2, points.size() / 2);
}

py::array from_points(const Eigen::Matrix2Xd& points)
{
    return dense_array<double>({ points.cols(), index(2) }, points.data());
}

py::array shared(const object_array& given)
{
    std::vector<gpr::buried_object> objects = to_objects(given);
    gpr::share_permittivity(objects);
    return records_of(objects);
}

py::array in_ground(const object_array& given, double permittivity, double sigma)
{
    std::vector<gpr::buried_object> objects = to_objects(given);
    for (gpr::buried_object& object : objects)
        object.set_permittivity(permittivity, sigma);
    return records_of(objects);
}

//! The members of a site_line, with its evidence as (columns, rows).
using line_parts = std::tuple<dense_array<double>,
                              dense_array<float>,
                              double,
                              dense_array<double>,
                              dense_array<double>>;

py::array link_lines(const std::vector<line_parts>& given)
{
    std::vector<gpr::site_line> lines;
    lines.reserve(given.size());
    for (const auto& [places, evidence, row_ns, objects, significances] : given)
        lines.push_back(
            { to_points(places),
              Eigen::MatrixXf::Map(evidence.data(), evidence.shape(1), evidence.shape(0)),
              row_ns, to_points(objects),
              Eigen::VectorXd::Map(significances.data(), significances.size()) });
    return records_of(gpr::link_lines(lines));
}

} // namespace

void bind_gpr_site(py::module_& module)
{
    PYBIND11_NUMPY_DTYPE(gpr::echo_geometry, separation_m, height_m, radius_m,
                         is_zero_from_ground, time_sigma_ns, own_sigma, shared_sigma);
    PYBIND11_NUMPY_DTYPE(gpr::buried_object, trace, sample, depth_m, permittivity, score,
                         significance, time_ns, depth_sigma_m, geometry);
    PYBIND11_NUMPY_DTYPE(gpr::crossing, feature, line, column, time_ns, object, log_odds);

    module.def("share_permittivity", shared, "objects"_a);
    module.def("set_permittivity", in_ground, "objects"_a, "permittivity"_a, "sigma"_a);
    module.def(
        "permittivity_for",
        [](const object_array& objects, double depth_m) {
            return objects.at(0).permittivity_for(depth_m);
        },
        "objects"_a, "depth_m"_a,
        "That which puts the first object at this depth, or None.");
    module.def("link_lines", link_lines, "lines"_a);
    module.def(
        "smooth_track",
        [](const dense_array<double>& traces, const dense_array<double>& fixes,
           index count) {
            return from_points(
                gpr::smooth_track(Eigen::VectorXd::Map(traces.data(), traces.size()),
                                  to_points(fixes), count));
        },
        "traces"_a, "fixes"_a, "count"_a);
    module.def(
        "to_metres",
        [](const dense_array<double>& degrees, const std::pair<double, double>& origin) {
            return from_points(gpr::local_plane({ origin.first, origin.second })
                                   .to_metres(to_points(degrees)));
        },
        "degrees"_a, "origin"_a);
    module.def(
        "to_degrees",
        [](const dense_array<double>& metres, const std::pair<double, double>& origin) {
            return from_points(gpr::local_plane({ origin.first, origin.second })
                                   .to_degrees(to_points(metres)));
        },
        "metres"_a, "origin"_a);
}

} // namespace gr::clutter::python
