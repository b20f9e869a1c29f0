// SPDX-License-Identifier: GPL-3.0-or-later

#include "block_support.h"
#include "geometry.h"

namespace gr::clutter::python {

void bind_arrays(py::module_& module) { bind_geometry(module); }

} // namespace gr::clutter::python
