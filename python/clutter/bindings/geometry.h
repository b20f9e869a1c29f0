// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "conversions.h"

#include <gnuradio/clutter/core/geometry.h>

namespace gr::clutter::python {

//! From a description, a file or an array of numbers.
core::element_positions to_positions(py::handle value);

//! As to_vectors(), with the geometry that array_steering() has attached.
template <class T>
core::steering_bank<T> to_steering_bank(const char* name, py::handle value)
{
    core::steering_bank<T> bank = to_vectors<T>(name, value);
    const py::object geometry = py::getattr(value, "geometry", py::none());
    if (py::isinstance<core::array_view>(geometry))
        bank.view = geometry.cast<core::array_view>();
    return bank;
}

void bind_geometry(py::module_& module);

} // namespace gr::clutter::python
