// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <pybind11/pybind11.h>

namespace gr::clutter::python {

//! Needs the base class that bind_blocks() registers.
void bind_gpr(pybind11::module_& module);

} // namespace gr::clutter::python
