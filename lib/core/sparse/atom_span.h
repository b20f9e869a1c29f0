// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/support/planar_algebra.h"

namespace gr::clutter::core {

//! An orthonormal basis of a few atoms. It has no vector for one that the others span.
template <class T>
class atom_span
{
public:
    //! \param atoms As columns.
    void assign(const planar_matrix& atoms);

    index rank() const { return d_rows.rows(); }
    const planar_matrix& columns() const { return d_columns; }
    const planar_matrix& rows() const { return d_rows; } //!< The adjoint of columns().

private:
    matrix<T> d_basis;
    planar_matrix d_columns;
    planar_matrix d_rows;
};

} // namespace gr::clutter::core
