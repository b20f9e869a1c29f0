// SPDX-License-Identifier: GPL-3.0-or-later

#include "geometry.h"

#include "core/support/require.h"

#include <gnuradio/clutter/io/array_positions.h>

// arrays.py documents these.
namespace gr::clutter::python {

using py::handle;

core::element_positions to_positions(handle value)
{
    if (py::isinstance<py::str>(value) || py::hasattr(value, "__fspath__"))
        return io::read_array_positions(to_path(value));
    constexpr const char* shape = "(N, 3), (N, 2) or (N,)";
    const auto array = to_dense<double>("array", to_array("array", value, 1, 2, shape));
    const index axes = array.ndim() == 1 ? 1 : array.shape(1);
    core::require(axes >= 1 && axes <= 3, "the shape of array",
                  std::string(py::repr(array.attr("shape"))), shape);
    core::element_positions positions = core::element_positions::Zero(3, array.shape(0));
    positions.middleRows(axes == 1 ? 1 : 0, axes) =
        Eigen::Map<const Eigen::MatrixXd>(array.data(), axes, array.shape(0));
    return positions;
}

namespace {

//! A frequency in MHz or GHz makes every steering vector the same.
void require_width(const core::array_view& view)
{
    constexpr double least_wavelengths = 1e-3;
    if (view.positions.size() == 0)
        return;
    const double width =
        (view.positions.rowwise().maxCoeff() - view.positions.rowwise().minCoeff())
            .norm();
    const double wavelengths = width * view.frequency / core::speed_of_light;
    core::require(!(wavelengths > 0 && wavelengths < least_wavelengths), "frequency",
                  view.frequency, "in Hz, not in MHz or GHz: the array of ", width,
                  " m would be only ", wavelengths, " wavelengths wide");
}

core::array_view make_view(handle array,
                           handle azimuth_deg,
                           handle elevation_deg,
                           handle frequency,
                           handle heading_deg,
                           bool follow_rx_freq)
{
    const std::vector<double> azimuths = to_numbers("azimuth_deg", azimuth_deg);
    const std::vector<double> elevations = to_numbers("elevation_deg", elevation_deg);
    const auto count = static_cast<index>(azimuths.size() * elevations.size());
    core::require_between("the number of directions", count, 1, core::limits::vectors);
    Eigen::Matrix2Xd directions(2, count);
    for (index i = 0; i < count; ++i)
        directions.col(i) << azimuths[i % azimuths.size()],
            elevations[i / azimuths.size()];
    core::array_view view{
        to_positions(array),
        to_optional_number("frequency", frequency).value_or(core::speed_of_light),
        directions, to_optional_number("heading_deg", heading_deg),
        follow_rx_freq && !frequency.is_none()
    };
    if (!frequency.is_none())
        require_width(view);
    return view;
}

py::tuple to_state(const core::array_view& view)
{
    return py::make_tuple(from_matrix<double>(view.positions.transpose()), view.frequency,
                          from_matrix<double>(view.directions.transpose()), view.heading,
                          view.follows_rx_freq);
}

core::array_view from_state(const py::tuple& state)
{
    const Eigen::MatrixXd directions = to_vectors<double>("directions", state[2]);
    core::require_between("the angles of a direction", directions.rows(), 2, 2);
    return { to_positions(state[0]), to_number("frequency", state[1]), directions,
             to_optional_number("heading_deg", state[3]), state[4].cast<bool>() };
}

} // namespace

void bind_geometry(py::module_& module)
{
    module.attr("speed_of_light") = core::speed_of_light;
    module.def("array_positions", [](handle array) {
        return from_matrix<double>(to_positions(array).transpose());
    });
    module.def("broadside_of",
               [](handle array) { return core::broadside_of(to_positions(array)); });
    module.def("line_positions", [](handle elements, handle spacing) {
        // Any sign is a line's, although a description's spacing is positive.
        return from_matrix<double>(
            to_number("spacing", spacing) *
            core::line_positions(to_count("elements", elements), 1).transpose());
    });
    py::class_<core::array_view>(module, "array_view")
        .def(py::init(&make_view))
        .def("state", &to_state)
        .def("plane_waves",
             [](const core::array_view& view) {
                 return from_matrix<core::complex>(view.plane_waves().transpose());
             })
        .def("ambiguity", &core::array_view::ambiguity)
        .def_property_readonly("directions", [](const core::array_view& view) {
            return from_matrix<double>(view.directions.transpose());
        });
    module.def("view_from_state", &from_state);
}

} // namespace gr::clutter::python
