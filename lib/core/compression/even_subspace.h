// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/types.h>

namespace gr::clutter::core {

//! `size` orthonormal rows whose span keeps as much as it can of the worst-kept column.
template <class T>
matrix<T> even_subspace(const matrix<T>& unit_columns, index size);

} // namespace gr::clutter::core
