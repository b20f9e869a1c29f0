// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/sparse/working_model.h"

#include "core/screen/screen.h"
#include "core/support/dense.h"
#include "core/support/planar_algebra.h"

namespace gr::clutter::core {

namespace {

template <class T>
void add_shape(const matrix<T>& shape, std::vector<planar_matrix>& shapes)
{
    const double size = shape.norm();
    if (size > 0)
        load(shape * (std::sqrt(double(shape.rows())) / size), shapes.emplace_back());
}

//! Adds sum_j Z_j E Z_j^H for each E of a real basis of the Hermitian matrices.
template <class T>
void add_interference_shapes(const matrix<T>& interference,
                             index interferer_dim,
                             std::vector<planar_matrix>& shapes)
{
    const auto component = [&](index q) -> matrix<T> {
        return interference(Eigen::all, Eigen::seq(q, Eigen::last, interferer_dim));
    };
    for (index a = 0; a < interferer_dim; ++a) {
        for (index b = 0; b <= a; ++b) {
            const matrix<T> cross = product(component(a), component(b).adjoint());
            add_shape<T>(cross + cross.adjoint(), shapes);
            if constexpr (is_complex<T>) {
                if (b < a)
                    add_shape<T>(complex(0, 1) * (cross - cross.adjoint()), shapes);
            }
        }
    }
}

} // namespace

template <class T>
working_model<T>::working_model(const sparse_model<T>& model,
                                const std::vector<index>& used_channels,
                                bool is_searched,
                                const matrix<T>& span)
    : channels(used_channels),
      atoms(model.dictionary),
      interference(model.interference),
      interferer_dim(model.interferer_dim)
{
    const index caller_dim = model.dictionary.rows();
    const bool coloured = model.noise_shape.size() > 0;
    if (coloured || span.size() > 0 || static_cast<index>(channels.size()) < caller_dim) {
        to_working = selection<T>(channels, caller_dim);
        if (span.size() > 0)
            to_working = product(span.adjoint(), to_working);
        from_working = to_working.adjoint();
    }
    if (coloured) {
        const matrix<T> shape =
            product(to_working, product(model.noise_shape, from_working));
        const matrix<T> whitener = whitening_matrix(shape, 1e-12);
        to_working = product(whitener, to_working);
        from_working = product(from_working, product(shape, whitener.adjoint()));
    }
    if (to_working.size() > 0) {
        atoms = product(to_working, atoms);
        if (interferer_dim > 0)
            interference = product(to_working, interference);
    }

    atom_lengths = atoms.colwise().norm();
    const Eigen::ArrayXd gains =
        atom_lengths / model.dictionary.colwise().norm().array().transpose().max(1e-300);
    const Eigen::VectorXd scales =
        (gains > 1e-6 * gains.maxCoeff()).select(atom_lengths.inverse(), 0);
    atoms = atoms * scales.asDiagonal();
    if (!is_searched)
        return;

    load(atoms, planar_atoms);
    shapes.emplace_back().set_identity(dim(), is_complex<T>);
    if (coloured) {
        // The stated shape may have faded or gained white noise since it was measured.
        const matrix<T> white = product(to_working, to_working.adjoint());
        if (!white.isApprox(white(0, 0) * matrix<T>::Identity(dim(), dim()), 1e-4))
            add_shape(white, shapes);
    }
    add_interference_shapes(interference, interferer_dim, shapes);
}

template <class T>
void working_model<T>::add_background(const short_list<double>& weights,
                                      planar_matrix& sum) const
{
    sum.add_to_diagonal(weights[0]);
    for (index i = 1; i < parameters(); ++i)
        all_values(sum) += weights[i] * all_values(shapes[i]);
}

template <class T>
void working_model<T>::write_background(const short_list<double>& weights,
                                        matrix<T>& sum) const
{
    sum.setZero(dim(), dim());
    sum.diagonal().setConstant(weights[0]);
    for (index i = 1; i < parameters(); ++i)
        for (index row = 0; row < dim(); ++row)
            for (index col = 0; col < dim(); ++col)
                sum(row, col) += weights[i] * get<T>(shapes[i], row, col);
}

template <class T>
matrix<T> working_model<T>::background(const short_list<double>& weights) const
{
    matrix<T> sum;
    write_background(weights, sum);
    return sum;
}

template <class T>
matrix<T> working_model<T>::atoms_of(const sparse_fit& fit) const
{
    return atoms(Eigen::all,
                 Eigen::Map<const Eigen::ArrayX<index>>(fit.atoms.data(), fit.size()));
}

template struct working_model<double>;
template struct working_model<complex>;

} // namespace gr::clutter::core
