// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/sparse/atom_scanner.h"

#include <utility>

namespace gr::clutter::core {

template <class T>
void atom_scanner<T>::start(const working_model<T>& model, const planar_matrix& sample)
{
    d_model = &model;
    d_sample = &sample;
    d_background.clear();
    d_scanned = {};
    d_is_white = false;
}

template <class T>
void atom_scanner<T>::measure_atoms()
{
    simd::multiply(sample(), atoms(), d_filtered_atoms);
    simd::column_dots(atoms(), atoms(), d_gains);
    simd::column_dots(atoms(), d_filtered_atoms, d_outputs);
}

template <class T>
void atom_scanner<T>::whiten_by(const sparse_fit<T>& fit)
{
    const bool was_white = std::exchange(d_is_white, d_model->is_white(fit));
    if (d_is_white == was_white &&
        (d_is_white ||
         (d_background == fit.background && d_channel_levels == fit.channel_levels)))
        return;
    if (!d_is_white) {
        d_background = fit.background;
        d_channel_levels = fit.channel_levels;
        d_whitener.assign(*d_model, fit);
        d_whitener.whiten(d_model->planar_atoms, d_whitened_atoms);
        d_whitener.whiten_both_sides(*d_sample, d_whitened_sample);
    }
    measure_atoms();
}

// U has one column for each signal in the fit, so a scan costs two thin products instead
// of two square ones.
template <class T>
void atom_scanner<T>::scan(const sparse_fit<T>& fit)
{
    if (fit.cost == d_scanned.cost && fit.components == d_scanned.components &&
        fit.background == d_scanned.background)
        return;
    d_scanned = fit;
    whiten_by(fit);
    d_model->write_signals(fit, d_columns);
    if (d_is_white)
        all_values(d_columns) /= std::sqrt(noise_of(fit));
    else
        d_whitener.whiten(d_columns, d_columns);
    simd::gram(d_columns, d_factor);
    d_factor.add_to_diagonal(1);
    static_cast<void>(simd::cholesky(d_factor));
    load_adjoint(d_columns, d_rows);
    simd::solve_adjoint(d_factor, d_rows, d_rows);
    load_adjoint(d_rows, d_columns);

    simd::multiply(d_rows, sample(), d_filtered);
    simd::multiply(d_filtered, d_columns, d_covariance);
    simd::multiply(d_covariance, d_rows, d_mixed);
    all_values(d_filtered) -= all_values(d_mixed);

    simd::multiply(d_rows, atoms(), d_overlaps);
    simd::multiply(d_filtered, atoms(), d_correlations);
    simd::multiply(d_covariance, d_overlaps, d_weighted_overlaps);
    all_values(d_weighted_overlaps) += 2 * all_values(d_correlations);
    simd::column_dots(d_overlaps, d_overlaps, d_fit_gains);
    simd::column_dots(d_overlaps, d_weighted_overlaps, d_fit_outputs);
    values(d_fit_gains) = values(d_gains) - values(d_fit_gains);
    values(d_fit_outputs) = values(d_outputs) - values(d_fit_outputs);
}

template <class T>
template <class Scanned>
sparse_fit<T> atom_scanner<T>::with_best(sparse_fit<T> fit, const Scanned& scanned) const
{
    const double noise = noise_of(fit);
    index best = -1;
    double best_ratio = noise;
    double best_gain = 0;
    for (index atom = 0; atom < d_gains.cols(); ++atom) {
        const auto [gain, output] = scanned(atom);
        // What is left of a copy of an atom in the fit is rounding error.
        if (output > best_ratio * gain && gain > 1e-9 * d_gains.re()[atom] &&
            !fit.holds(atom)) {
            best = atom;
            best_ratio = output / gain;
            best_gain = gain;
        }
    }
    if (best >= 0)
        fit.components.push_back({ { best }, (best_ratio - noise) / best_gain });
    return fit;
}

template <class T>
sparse_fit<T> atom_scanner<T>::with_best_atom(const sparse_fit<T>& fit)
{
    scan(fit);
    return with_best(fit, [&](index atom) {
        return std::pair(d_fit_gains.re()[atom], d_fit_outputs.re()[atom]);
    });
}

// Taking an atom out frees one direction U t, so the whole fit's scan serves every atom.
template <class T>
sparse_fit<T> atom_scanner<T>::with_best_atom_for(const sparse_fit<T>& fit, index place)
{
    scan(fit);
    d_freed.resize(d_factor.rows(), 1, is_complex<T>);
    d_freed.set_zero();
    d_freed.re(place)[0] = 1;
    simd::solve_adjoint(d_factor, d_freed, d_freed);
    all_values(d_freed) /= std::sqrt(inner(d_freed, d_freed));
    simd::multiply(d_covariance, d_freed, d_freed_covariance);
    const double power = inner(d_freed, d_freed_covariance);

    simd::multiply_adjoint(d_freed, d_overlaps, d_freed_overlaps);
    simd::multiply_adjoint(d_freed, d_correlations, d_freed_correlations);
    simd::column_dots(d_freed_overlaps, d_freed_overlaps, d_regained);
    simd::column_dots(d_freed_overlaps, d_freed_correlations, d_recorrelated);
    return with_best(fit.without(place), [&](index atom) {
        const double regained = d_regained.re()[atom];
        return std::pair(d_fit_gains.re()[atom] + regained,
                         d_fit_outputs.re()[atom] + 2 * d_recorrelated.re()[atom] +
                             power * regained);
    });
}

template class atom_scanner<double>;
template class atom_scanner<complex>;

} // namespace gr::clutter::core
