// SPDX-License-Identifier: GPL-3.0-or-later

#include "block_support.h"

namespace gr::clutter::python {

void bind_polarimetric(py::module_& /*module*/) {}

} // namespace gr::clutter::python
