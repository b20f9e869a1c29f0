// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/sparse/atom_span.h"

namespace gr::clutter::core {

// Gram and Schmidt's method, which unlike Eigen's factorisations allocates nothing.
template <class T>
void atom_span<T>::assign(const planar_matrix& atoms)
{
    if (d_basis.rows() != atoms.rows() || d_basis.cols() < atoms.cols())
        d_basis.resize(atoms.rows(), atoms.cols());
    index rank = 0;
    for (index atom = 0; atom < atoms.cols(); ++atom) {
        auto rest = d_basis.col(rank);
        for (index row = 0; row < atoms.rows(); ++row)
            rest[row] = get<T>(atoms, row, atom);
        const double whole = rest.squaredNorm();
        double left = whole;
        // A second pass removes the rounding errors that are large beside a small rest.
        for (int pass = 0; pass < 2 && rank > 0 && (pass == 0 || left < whole / 4);
             ++pass) {
            for (index earlier = 0; earlier < rank; ++earlier)
                rest -= d_basis.col(earlier).dot(rest) * d_basis.col(earlier);
            left = rest.squaredNorm();
        }
        if (left > 1e-24 * whole) {
            rest *= 1 / std::sqrt(left);
            ++rank;
        }
    }
    load(d_basis.leftCols(rank), d_columns);
    load_adjoint(d_columns, d_rows);
}

template class atom_span<double>;
template class atom_span<complex>;

} // namespace gr::clutter::core
