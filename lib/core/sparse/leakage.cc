// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/sparse/leakage.h"

#include "core/dense.h"

#include <boost/math/special_functions/beta.hpp>

namespace gr::clutter::core {

namespace {

//! The largest share of a source's power that a wrong gain or phase is taken to leak.
constexpr double most_leaked_share = 0.1;
//! The share that stays as a white floor. It hides the leakage that is not steady.
constexpr double floor_share = 0.3;
//! How often chance alone may raise the suspicion.
constexpr double suspicion_level = 1e-3;

} // namespace

template <class T>
fit_geometry<T>::fit_geometry(const working_model<T>& model, const sparse_fit& fit)
    : background(model.background(fit.background))
{
    const index dim = model.dim();
    definite_matrix<T> root;
    root.factor(background);
    const matrix<T> whitener = root.whiten(matrix<T>::Identity(dim, dim));
    const matrix<T> atoms = product(whitener, model.atoms(Eigen::all, fit.atoms).eval());
    const matrix<T> transform =
        product(orthonormal_basis(atoms, dim).adjoint(), whitener);
    to_signal = transform.topRows(fit.size());
    to_residual = transform.bottomRows(dim - fit.size());
}

template <class T>
leakage<T>::leakage(const working_model<T>& model,
                    const sparse_fit& fit,
                    const matrix<T>& sample)
    : d_geometry(model, fit),
      d_sample(sample)
{
    const matrix<T>& to_signal = d_geometry.to_signal;
    const matrix<T> with_signal = product(sample, to_signal.adjoint());
    const matrix<T> signal = product(to_signal, with_signal);
    const matrix<T> cross = product(d_geometry.to_residual, with_signal);
    definite_matrix<T> solver;
    d_signal_power = std::real(signal.trace());
    solver.factor(signal, 1e-14 * d_signal_power);
    d_transfer = solver.solve(cross.adjoint()).adjoint();
    d_power = std::real(cross.reshaped().dot(d_transfer.reshaped()));
    d_residual_power = quadratic_forms<T>(sample, d_geometry.to_residual.adjoint()).sum();

    d_weakest_sinr = d_signal_power;
    for (index i = 0; i < fit.size(); ++i) {
        const double gain =
            product(to_signal, model.atoms.col(fit.atoms[i])).squaredNorm();
        d_weakest_sinr = std::min(d_weakest_sinr, fit.powers[i] * gain);
    }
}

template <class T>
bool leakage<T>::is_suspected(double dof, int parts) const
{
    const auto atoms = double(d_transfer.cols());
    const auto free_dims = double(d_transfer.rows());
    // So many atoms leave too little residual to tell.
    if (atoms > free_dims)
        return true;
    if (d_power < most_leaked_share * d_weakest_sinr)
        return false;
    const double shape = parts * free_dims / 2;
    const double share = std::clamp(d_power / d_residual_power, 0.0, 1.0);
    return boost::math::ibetac(shape * atoms, shape * std::max(dof / parts - atoms, 2.0),
                               share) < suspicion_level;
}

template <class T>
bool leakage<T>::is_small() const
{
    return d_power <= most_leaked_share * d_signal_power;
}

template <class T>
matrix<T> leakage<T>::cleaned_sample() const
{
    const index dim = d_sample.rows();
    const matrix<T> from_residual =
        product(d_geometry.background, d_geometry.to_residual.adjoint());
    const matrix<T> cleaner =
        matrix<T>::Identity(dim, dim) -
        product(from_residual, product(d_transfer, d_geometry.to_signal));
    const double gain =
        d_geometry.to_signal.squaredNorm() + d_geometry.to_residual.squaredNorm();
    const double spread =
        floor_share * d_power * double(dim) / (double(d_transfer.rows()) * gain);
    return product(cleaner, product(d_sample, cleaner.adjoint())) +
           spread * matrix<T>::Identity(dim, dim);
}

template struct fit_geometry<double>;
template struct fit_geometry<complex>;
template class leakage<double>;
template class leakage<complex>;

} // namespace gr::clutter::core
