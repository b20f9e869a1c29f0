// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/sparse/likelihood.h"

namespace gr::clutter::core {

namespace {

constexpr double least_background = 1e-12;
constexpr int most_steps = 50;
constexpr int most_halvings = 30;
constexpr double infinite = std::numeric_limits<double>::infinity();

double unit_gain(index /*column*/) { return 1; }

} // namespace

template <class T>
void likelihood<T>::start(const working_model<T>& model, const planar_matrix& sample)
{
    d_model = &model;
    d_whole_sample = &sample;
    d_whole_power = trace(sample);
    d_whitened_shapes.resize(model.parameters());
}

template <class T>
void likelihood<T>::pose(const sparse_fit& fit)
{
    d_other_dims = d_other_power = 0;
    if (d_model->is_white()) {
        gather(d_model->planar_atoms, fit.atoms, unit_gain, d_gathered);
        d_span.assign(d_gathered);
        simd::multiply(d_span.rows(), d_gathered, d_atoms);
        simd::multiply(d_span.rows(), *d_whole_sample, d_half_sample);
        simd::multiply(d_half_sample, d_span.columns(), d_span_sample);
        d_other_dims = double(d_model->dim() - d_span.rank());
        d_other_power = std::max(0.0, d_whole_power - trace(d_span_sample));
    } else {
        gather(d_model->planar_atoms, fit.atoms, unit_gain, d_atoms);
    }
    load_adjoint(d_atoms, d_atom_rows);
    d_identity.set_identity(d_atoms.rows(), is_complex<T>);
}

template <class T>
void likelihood<T>::whiten_both_sides(const planar_matrix& hermitian,
                                      planar_matrix& whitened)
{
    simd::multiply(hermitian, d_whitener, d_half_whitened);
    simd::multiply_adjoint(d_whitener, d_half_whitened, whitened);
}

template <class T>
double likelihood<T>::cost(const sparse_fit& fit)
{
    const double noise = fit.background[0];
    const bool is_white = d_model->is_white();
    if (is_white && noise < least_background)
        return infinite;
    if (!is_white) {
        d_factor.set_identity(d_model->dim(), is_complex<T>);
        all_values(d_factor) *= -least_background;
        d_model->add_background(fit.background, d_factor);
        if (!simd::cholesky(d_factor))
            return infinite;
    }
    d_weighted.assign(d_atoms);
    for (index line = 0; line < lines_of(d_atoms); ++line)
        for (index i = 0; i < fit.size(); ++i)
            d_weighted.re(line)[i] *= fit.powers[i];
    simd::multiply(d_weighted, d_atom_rows, d_factor);
    if (is_white)
        d_factor.add_to_diagonal(noise);
    else
        d_model->add_background(fit.background, d_factor);
    if (!simd::cholesky(d_factor))
        return infinite;

    simd::solve(d_factor, d_identity, d_whitener);
    whiten_both_sides(is_white ? d_span_sample : *d_whole_sample, d_excess);
    const double others =
        d_other_dims > 0 ? d_other_dims * std::log(noise) + d_other_power / noise : 0;
    const double total = log_determinant(d_factor, d_pivots) + trace(d_excess) + others;
    d_excess.add_to_diagonal(-1);
    return total;
}

template <class T>
void likelihood<T>::linearise(const sparse_fit& fit)
{
    const index shapes = d_model->parameters();
    const index atoms = fit.size();
    d_fisher.resize(shapes + atoms, shapes + atoms, false);
    d_descent.resize(shapes + atoms);
    const auto write_quadratic_forms = [&](const planar_matrix& hermitian, double* out) {
        simd::multiply(hermitian, d_whitened_atoms, d_filtered);
        simd::column_dots(d_whitened_atoms, d_filtered, d_dots);
        std::copy_n(d_dots.re(), atoms, out + shapes);
    };

    simd::multiply_adjoint(d_whitener, d_atoms, d_whitened_atoms);
    simd::gram(d_whitened_atoms, d_coupling);
    for (index i = 0; i < atoms; ++i)
        for (index j = i; j < atoms; ++j)
            d_fisher.re(shapes + i)[shapes + j] = std::norm(get<T>(d_coupling, i, j));
    write_quadratic_forms(d_excess, d_descent.data());

    simd::multiply_adjoint(d_whitener, d_whitener, d_whitened_shapes[0]);
    for (index a = 0; a < shapes; ++a) {
        planar_matrix& shape = d_whitened_shapes[a];
        if (a > 0)
            whiten_both_sides(d_model->shapes[a], shape);
        for (index b = 0; b <= a; ++b)
            d_fisher.re(b)[a] = inner(d_whitened_shapes[b], shape);
        write_quadratic_forms(shape, d_fisher.re(a));
        d_descent[a] = inner(d_excess, shape);
    }
    if (d_other_dims > 0) {
        const double noise = fit.background[0];
        d_fisher.re()[0] += d_other_dims / (noise * noise);
        d_descent[0] += (d_other_power / noise - d_other_dims) / noise;
    }
}

// The Fisher matrix is singular when shapes coincide.
template <class T>
double likelihood<T>::solve_for_step()
{
    const index size = d_fisher.rows();
    d_scales.resize(size);
    d_step.resize(size);
    d_solution.resize(size, 1, false);
    for (index i = 0; i < size; ++i)
        d_scales[i] = 1 / std::sqrt(std::max(d_fisher.re(i)[i], 1e-300));
    for (index i = 0; i < size; ++i) {
        for (index j = i; j < size; ++j)
            d_fisher.re(i)[j] *= d_scales[i] * d_scales[j];
        d_solution.re(i)[0] = d_scales[i] * d_descent[i];
    }
    d_fisher.add_to_diagonal(1e-10);
    if (!simd::cholesky(d_fisher))
        return 0;
    solve_factored(d_fisher, d_solution);
    double gain = 0;
    for (index i = 0; i < size; ++i) {
        d_step[i] = d_scales[i] * d_solution.re(i)[0];
        gain += d_step[i] * d_descent[i];
    }
    return gain;
}

template <class T>
void likelihood<T>::drop_spent_atoms(const sparse_fit& before, sparse_fit& after)
{
    short_list<index> kept;
    for (index i = 0; i < before.size(); ++i) {
        if (after.powers[i] > 1e-9 * before.powers[i])
            kept.push_back(i);
    }
    if (static_cast<index>(kept.size()) == before.size())
        return;
    for (std::size_t i = 0; i < kept.size(); ++i) {
        after.atoms[i] = after.atoms[kept[i]];
        after.powers[i] = after.powers[kept[i]];
    }
    after.atoms.resize(kept.size());
    after.powers.resize(kept.size());
    gather(d_atoms, kept, unit_gain, d_weighted);
    d_atoms.assign(d_weighted);
    load_adjoint(d_atoms, d_atom_rows);
}

template <class T>
sparse_fit likelihood<T>::refit(sparse_fit fit, double tolerance)
{
    const index shapes = d_model->parameters();
    pose(fit);
    fit.cost = cost(fit);
    for (int steps = 0; steps < most_steps && std::isfinite(fit.cost); ++steps) {
        linearise(fit);
        const double gain = solve_for_step();
        if (!(gain / 2 >= tolerance))
            break;

        double length = 1;
        for (index i = 0; i < fit.size(); ++i) {
            if (d_step[shapes + i] < 0)
                length = std::min(length, -fit.powers[i] / d_step[shapes + i]);
        }
        sparse_fit moved = fit;
        int halvings = 0;
        for (; halvings < most_halvings; ++halvings, length /= 2) {
            for (index a = 0; a < shapes; ++a)
                moved.background[a] = fit.background[a] + length * d_step[a];
            for (index i = 0; i < fit.size(); ++i)
                moved.powers[i] = fit.powers[i] + length * d_step[shapes + i];
            moved.cost = cost(moved);
            if (moved.cost <= fit.cost - 0.1 * length * gain)
                break;
        }
        if (halvings == most_halvings)
            break;
        drop_spent_atoms(fit, moved);
        fit = std::move(moved);
    }
    return fit;
}

template class likelihood<double>;
template class likelihood<complex>;

} // namespace gr::clutter::core
