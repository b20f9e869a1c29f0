// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/sparse/atom_scanner.h"

namespace gr::clutter::core {

template <class T>
void atom_scanner<T>::start(const working_model<T>& model, const planar_matrix& sample)
{
    d_model = &model;
    d_sample = &sample;
    d_background.clear();
    if (model.is_white())
        measure_atoms();
}

template <class T>
void atom_scanner<T>::measure_atoms()
{
    simd::multiply(sample(), atoms(), d_filtered_atoms);
    simd::column_dots(atoms(), atoms(), d_gains);
    simd::column_dots(atoms(), d_filtered_atoms, d_outputs);
}

template <class T>
void atom_scanner<T>::whiten_by(const short_list<double>& background)
{
    if (d_background == background)
        return;
    d_background = background;
    d_whitener.assign(*d_model, background);
    d_whitener.whiten(d_model->planar_atoms, d_whitened_atoms);
    d_whitener.whiten_both_sides(*d_sample, d_whitened_sample);
    measure_atoms();
}

// After whitening, C^-1 = I - U U^H with one column of U for each atom in the fit, so a
// scan costs two thin products instead of two square ones.
template <class T>
void atom_scanner<T>::measure_losses(const sparse_fit& fit, double noise)
{
    gather(
        atoms(), fit.atoms, [&](index i) { return std::sqrt(fit.powers[i] / noise); },
        d_columns);
    simd::gram(d_columns, d_square);
    d_square.add_to_diagonal(1);
    static_cast<void>(simd::cholesky(d_square));
    load_adjoint(d_columns, d_rows);
    simd::solve_adjoint(d_square, d_rows, d_rows);
    load_adjoint(d_rows, d_columns);

    simd::multiply(d_rows, sample(), d_filtered);
    simd::multiply(d_filtered, d_columns, d_square);
    simd::multiply(d_square, d_rows, d_mixed);
    all_values(d_mixed) = 2 * all_values(d_filtered) - all_values(d_mixed);

    simd::multiply(d_rows, atoms(), d_overlaps);
    simd::multiply(d_mixed, atoms(), d_correlations);
    simd::column_dots(d_overlaps, d_overlaps, d_lost_gains);
    simd::column_dots(d_overlaps, d_correlations, d_lost_outputs);
}

template <class T>
sparse_fit atom_scanner<T>::with_best_atom(sparse_fit fit)
{
    const double noise = d_model->is_white() ? fit.background[0] : 1;
    if (!d_model->is_white())
        whiten_by(fit.background);
    measure_losses(fit, noise);

    index best = -1;
    double best_ratio = noise;
    double best_gain = 0;
    for (index atom = 0; atom < d_gains.cols(); ++atom) {
        const double gain = d_gains.re()[atom] - d_lost_gains.re()[atom];
        const double output = d_outputs.re()[atom] - d_lost_outputs.re()[atom];
        // What is left of a copy of an atom in the fit is rounding error.
        if (output > best_ratio * gain && gain > 1e-9 * d_gains.re()[atom] &&
            !fit.holds(atom)) {
            best = atom;
            best_ratio = output / gain;
            best_gain = gain;
        }
    }
    if (best >= 0) {
        fit.atoms.push_back(best);
        fit.powers.push_back((best_ratio - noise) / best_gain);
    }
    return fit;
}

template class atom_scanner<double>;
template class atom_scanner<complex>;

} // namespace gr::clutter::core
