// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/sparse/joint_signals.h"

#include "core/sparse/amplitude_filters.h"
#include "core/support/dense.h"

namespace gr::clutter::core {

template <class T>
double joint_signals<T>::fit_to(const planar_matrix& sample,
                                const planar_matrix& factor,
                                const planar_matrix& columns,
                                const sparse_fit<T>& fit,
                                planar_matrix& whitener)
{
    const index dim = sample.rows();
    const index coherent = fit.coherent();
    const index free = fit.free_vectors;
    const matrix<T> whitened = to_matrix<T>(sample);
    d_whitener = to_matrix<T>(whitener);
    d_coherent.resize(dim, coherent);
    for (index i = 0, col = 0; i < fit.size(); ++i) {
        for (index row = 0; fit.components[i].is_coherent && row < dim; ++row)
            d_coherent(row, col) = get<T>(columns, row, i);
        col += fit.components[i].is_coherent ? 1 : 0;
    }

    spectrum<T> signals;
    matrix<T> vectors;
    if (coherent == 0) {
        signals = hermitian_spectrum(whitened);
        d_directions = signals.vectors.leftCols(free);
    } else {
        vectors = product(d_whitener.adjoint(), d_coherent);
        matrix<T> basis = orthonormal_basis(vectors, free > 0 ? dim : coherent);
        const auto within = [&](const matrix<T>& part) {
            return hermitian_spectrum(product(part.adjoint(), product(whitened, part)));
        };
        if (free > 0) {
            const matrix<T> beside = basis.rightCols(dim - coherent);
            basis.middleCols(coherent, free) =
                product(beside, within(beside).vectors.leftCols(free));
            basis.conservativeResize(dim, coherent + free);
        }
        signals = within(basis);
        d_directions = product(basis, signals.vectors);
    }
    const Eigen::ArrayXd powers = signals.values.head(coherent + free).array().max(1);
    const matrix<T> loadings = d_directions * (powers - 1).sqrt().matrix().asDiagonal();
    const matrix<T> colouring =
        to_matrix<T>(factor).template triangularView<Eigen::Upper>();
    d_joint = product(colouring.adjoint(), loadings);
    if (coherent > 0)
        d_waveforms = product(amplitude_filters<T>::of(vectors, {}), loadings);

    const matrix<T> shrunk = d_directions * (1 - powers.rsqrt()).matrix().asDiagonal();
    d_whitener -= product(product(d_whitener, shrunk), d_directions.adjoint());
    load(d_whitener, whitener);
    return powers.log().sum();
}

template <class T>
void joint_signals<T>::write_to(sparse_fit<T>& fit) const
{
    if (fit.joint_rank() == 0) {
        fit.joint.resize(0, 0);
        return;
    }
    fit.joint = d_joint;
    index row = 0;
    for (component& each : fit.components) {
        if (each.is_coherent)
            each.power = d_waveforms.row(row++).squaredNorm();
    }
}

template <class T>
matrix<T> joint_signals<T>::cross_covariances() const
{
    return product(d_joint, d_waveforms.adjoint());
}

template <class T>
matrix<T> joint_signals<T>::coherent_span() const
{
    const matrix<T> basis =
        orthonormal_basis(product(d_whitener.adjoint(), d_coherent), d_coherent.cols());
    return product(product(d_whitener, basis), basis.adjoint());
}

template <class T>
const planar_matrix& joint_signals<T>::whitener_beside_free_vectors()
{
    matrix<T> beside =
        d_whitener - product(product(d_whitener, d_directions), d_directions.adjoint());
    if (d_coherent.cols() > 0)
        beside += coherent_span();
    load(beside, d_projected);
    return d_projected;
}

template <class T>
const planar_matrix& joint_signals<T>::whitener_of_coherent_span()
{
    load(coherent_span(), d_projected);
    return d_projected;
}

template class joint_signals<double>;
template class joint_signals<complex>;

} // namespace gr::clutter::core
