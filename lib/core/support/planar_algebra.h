// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/support/planar.h"

//! Small operations between the kernels' calls. None allocates once it has been used.
namespace gr::clutter::core {

//! All values of both planes, with the zeros that pad the rows.
template <class Planar>
auto all_values(Planar& a)
{
    using array =
        std::conditional_t<std::is_const_v<Planar>, const Eigen::ArrayXd, Eigen::ArrayXd>;
    return Eigen::Map<array, Eigen::Aligned16>(a.re(), lines_of(a) * a.stride());
}

//! Re tr(a^H b) of matrices of one shape.
inline double inner(const planar_matrix& a, const planar_matrix& b)
{
    return (all_values(a) * all_values(b)).sum();
}

inline void load_adjoint(const planar_matrix& a, planar_matrix& adjoint)
{
    adjoint.resize(a.cols(), a.rows(), a.is_complex());
    for (index row = 0; row < a.rows(); ++row)
        for (index col = 0; col < a.cols(); ++col)
            adjoint.re(col)[row] = a.re(row)[col];
    for (index row = 0; a.is_complex() && row < a.rows(); ++row)
        for (index col = 0; col < a.cols(); ++col)
            adjoint.im(col)[row] = -a.im(row)[col];
}

//! Some columns of `a`, each times factor(its place in `columns`).
template <class Columns, class Factor>
void gather(const planar_matrix& a,
            const Columns& columns,
            const Factor& factor,
            planar_matrix& gathered)
{
    gathered.resize(a.rows(), static_cast<index>(columns.size()), a.is_complex());
    for (index i = 0; i < gathered.cols(); ++i) {
        const double gain = factor(i);
        for (index line = 0; line < lines_of(a); ++line)
            gathered.re(line)[i] = gain * a.re(line)[columns[i]];
    }
}

} // namespace gr::clutter::core
