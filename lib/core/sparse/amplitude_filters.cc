// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/sparse/amplitude_filters.h"

namespace gr::clutter::core {

template <class T>
bool amplitude_filters<T>::solve_in_place(planar_matrix& operand)
{
    if (!simd::cholesky(d_factor))
        return false;
    solve_factored(d_factor, operand);
    return true;
}

template <class T>
void amplitude_filters<T>::design(const planar_matrix& atoms,
                                  const planar_matrix& powers,
                                  const matrix<T>& background)
{
    constexpr double loading = 1e-12;
    d_columns.assign(atoms);
    if (atoms.cols() > atoms.rows()) {
        scale_columns(d_columns, powers);
        simd::scatter(atoms, powers, d_factor);
        d_factor.add_to_diagonal(loading * trace(d_factor));
        solve_in_place(d_columns);
        load_adjoint(d_columns, d_rows);
        return;
    }
    if (background.size() > 0 && atoms.cols() > 0) {
        load(background, d_factor);
        solve_in_place(d_columns);
    }
    load_adjoint(d_columns, d_rows);
    simd::multiply(d_rows, atoms, d_factor);
    for (index i = 0; i < atoms.cols(); ++i)
        d_factor.re(i)[i] *= 1 + loading;
    solve_in_place(d_rows);
}

template <class T>
matrix<T> amplitude_filters<T>::of(const matrix<T>& atoms, const matrix<T>& background)
{
    amplitude_filters filters;
    planar_matrix columns;
    load(atoms, columns);
    filters.design(columns, {}, background);
    return to_matrix<T>(filters.rows());
}

template class amplitude_filters<double>;
template class amplitude_filters<complex>;

} // namespace gr::clutter::core
