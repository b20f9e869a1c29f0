// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/sparse/atom_scanner.h"

namespace gr::clutter::core {

template <class T>
void atom_scanner<T>::start(const working_model<T>& model, const matrix<T>& sample)
{
    d_model = &model;
    d_sample = &sample;
    d_background.resize(0);
    if (model.is_white()) {
        d_whitened_sample = sample;
        measure_atoms(model.planar_atoms);
    }
}

template <class T>
void atom_scanner<T>::measure_atoms(const planar_matrix& atoms)
{
    load(d_whitened_sample, d_operand);
    simd::multiply(d_operand, atoms, d_filtered);
    simd::column_dots(atoms, atoms, d_gains);
    simd::column_dots(atoms, d_filtered, d_outputs);
}

template <class T>
void atom_scanner<T>::whiten_by(const Eigen::VectorXd& background)
{
    if (d_background.size() > 0 && d_background == background)
        return;
    d_background = background;
    d_whitener.factor(d_model->background(background));
    simd::solve_adjoint(d_whitener.planar_factor(), d_model->planar_atoms,
                        d_whitened_atoms);
    d_whitened_sample = d_whitener.whiten_both_sides(*d_sample);
    measure_atoms(d_whitened_atoms);
}

// After whitening, C^-1 = I - U U^H with one column of U for each atom in the fit, so a
// scan costs two thin products instead of two square ones.
template <class T>
sparse_fit atom_scanner<T>::with_best_atom(sparse_fit fit)
{
    const bool white = d_model->is_white();
    const double noise = white ? fit.background[0] : 1;
    matrix<T> present = d_model->atoms(Eigen::all, fit.atoms);
    if (!white) {
        whiten_by(fit.background);
        present = d_whitener.whiten(present);
    }
    for (index i = 0; i < fit.size(); ++i)
        present.col(i) *= std::sqrt(fit.powers[i] / noise);
    d_capacitance.factor(product(present.adjoint(), present), 1);
    const matrix<T> rows = d_capacitance.whiten(present.adjoint());
    const matrix<T> filtered = product(rows, d_whitened_sample);

    const planar_matrix& atoms = white ? d_model->planar_atoms : d_whitened_atoms;
    load(rows, d_operand);
    simd::multiply(d_operand, atoms, d_overlaps);
    load(2 * filtered - product(product(filtered, rows.adjoint()), rows), d_operand);
    simd::multiply(d_operand, atoms, d_correlations);
    simd::column_dots(d_overlaps, d_overlaps, d_lost_gains);
    simd::column_dots(d_overlaps, d_correlations, d_lost_outputs);

    index best = -1;
    double best_ratio = noise;
    double best_gain = 0;
    for (index atom = 0; atom < atoms.cols(); ++atom) {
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
