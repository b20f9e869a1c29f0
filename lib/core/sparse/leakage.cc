// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/sparse/leakage.h"

#include "core/sparse/constants.h"
#include "core/sparse/power_test.h"
#include "core/support/dense.h"

#include <boost/math/special_functions/beta.hpp>

namespace gr::clutter::core {

template <class T>
void fit_geometry<T>::assign(const working_model<T>& model, const sparse_fit& fit)
{
    whitener.assign(model, fit.background);
    gather(
        model.planar_atoms, fit.atoms, [&](index i) { return std::sqrt(fit.powers[i]); },
        sources);
    whitener.whiten(sources, sources);
    span.assign(sources);
}

template <class T>
void fit_geometry<T>::split(planar_matrix& columns, planar_matrix& inside)
{
    simd::multiply(span.rows(), columns, inside);
    simd::multiply(span.columns(), inside, d_projection);
    all_values(columns) -= all_values(d_projection);
}

template <class T>
void leakage<T>::measure(const working_model<T>& model,
                         const sparse_fit& fit,
                         const planar_matrix& sample)
{
    d_geometry.assign(model, fit);
    d_geometry.whitener.whiten_both_sides(sample, d_whitened);
    simd::multiply(d_whitened, d_geometry.span.columns(), d_cross);
    d_geometry.split(d_cross, d_signal);
    d_signal_power = trace(d_signal);
    d_residual_power = trace(d_whitened) - d_signal_power;

    d_signal.add_to_diagonal(1e-14 * d_signal_power);
    load_adjoint(d_cross, d_leaked);
    if (simd::cholesky(d_signal))
        simd::solve_adjoint(d_signal, d_leaked, d_leaked);
    else
        d_leaked.set_zero();
    d_power = inner(d_leaked, d_leaked);

    simd::column_dots(d_geometry.sources, d_geometry.sources, d_energies);
    d_weakest_sinr = std::min(d_signal_power, values(d_energies).minCoeff());
}

template <class T>
bool leakage<T>::is_suspected(double dof, int parts) const
{
    const auto atoms = double(d_cross.cols());
    const auto free_dims = double(d_cross.rows()) - atoms;
    // So many atoms leave too little residual to tell.
    if (atoms > free_dims)
        return true;
    if (d_power < chosen::most_leaked_share * d_weakest_sinr)
        return false;
    const double shape = parts * free_dims / 2;
    const double share = std::clamp(d_power / d_residual_power, 0.0, 1.0);
    return boost::math::ibetac(shape * atoms, shape * std::max(dof / parts - atoms, 2.0),
                               share, in_double()) < chosen::suspicion_level;
}

template <class T>
bool leakage<T>::is_small() const
{
    return d_power <= chosen::most_leaked_share * d_signal_power;
}

// What is left of the residual is independent of the signal, and lacks the leaked power.
template <class T>
void leakage<T>::clean(const working_model<T>& model,
                       const sparse_fit& fit,
                       planar_matrix& sample)
{
    const index dim = model.dim();
    planar_matrix whitener;
    whitener.set_identity(dim, is_complex<T>);
    d_geometry.whitener.whiten(whitener, whitener);
    const matrix<T> colouring =
        product(model.background(fit.background), to_matrix<T>(whitener).adjoint());

    const matrix<T> leaked = to_matrix<T>(d_leaked);
    const matrix<T> coupled =
        product(to_matrix<T>(d_cross), to_matrix<T>(d_geometry.span.rows()));
    const matrix<T> removed =
        coupled + coupled.adjoint() + product(leaked.adjoint(), leaked);
    load(to_matrix<T>(sample) - product(colouring, product(removed, colouring.adjoint())),
         sample);
    const auto free_dims = double(dim - d_cross.cols());
    sample.add_to_diagonal(chosen::floor_share * d_power * double(dim) /
                           (free_dims * inner(whitener, whitener)));
}

template struct fit_geometry<double>;
template struct fit_geometry<complex>;
template class leakage<double>;
template class leakage<complex>;

} // namespace gr::clutter::core
