// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/sparse/likelihood.h"

#include "core/sparse/constants.h"

namespace gr::clutter::core {

namespace {

constexpr double least_background = 1e-12;
constexpr int most_steps = 50;
constexpr int most_halvings = 30;
constexpr int most_dampings = 4;
constexpr double longest_level_step = 2;
constexpr double infinite = std::numeric_limits<double>::infinity();

} // namespace

template <class T>
void likelihood<T>::start(const working_model<T>& model,
                          const planar_matrix& sample,
                          double dof)
{
    d_model = &model;
    d_whole_sample = &sample;
    d_whole_power = trace(sample);
    d_dof = dof;
    d_is_posed = false;
    d_whitened_shapes.resize(model.parameters());
}

template <class T>
void likelihood<T>::pose(const sparse_fit<T>& fit, bool needs_every_dimension)
{
    const index slopes = d_model->on_curves(fit);
    const bool is_in_span = !needs_every_dimension && d_model->is_white(fit) &&
                            fit.joint_rank() == 0 &&
                            (slopes == 0 || fit.size() + slopes < d_model->dim());
    if (d_is_posed && is_in_span == d_is_in_span &&
        std::equal(d_places.begin(), d_places.end(), fit.components.begin(),
                   fit.components.end()))
        return;
    d_is_posed = true;
    d_is_in_span = is_in_span;
    d_places.assign(fit.components.begin(), fit.components.end());
    d_other_dims = d_other_power = 0;
    if (is_in_span) {
        d_model->write_vectors_and_slopes(fit, d_gathered);
        d_span.assign(d_gathered);
        simd::multiply(d_span.rows(), d_gathered, d_columns);
        simd::multiply(d_span.rows(), *d_whole_sample, d_filtered);
        simd::multiply(d_filtered, d_span.columns(), d_span_sample);
        d_other_dims = double(d_model->dim() - d_span.rank());
        d_other_power = std::max(0.0, d_whole_power - trace(d_span_sample));
    } else {
        d_model->write_vectors_and_slopes(fit, d_columns);
    }
    load_adjoint(d_columns, d_rows);
    d_identity.set_identity(d_columns.rows(), is_complex<T>);
}

template <class T>
void likelihood<T>::whiten_both_sides(const planar_matrix& whitener,
                                      const planar_matrix& hermitian,
                                      planar_matrix& whitened)
{
    simd::multiply(hermitian, whitener, d_half_whitened);
    simd::multiply_adjoint(whitener, d_half_whitened, whitened);
}

template <class T>
bool likelihood<T>::factor_independent_part(const sparse_fit<T>& fit)
{
    if (d_model->parameters() == 1) {
        if (fit.background[0] < least_background)
            return false;
    } else {
        d_factor.set_identity(d_model->dim(), is_complex<T>);
        all_values(d_factor) *= -least_background;
        d_model->add_background(fit, d_factor);
        if (!simd::cholesky(d_factor))
            return false;
    }
    d_weighted.resize(d_columns.rows(), d_columns.cols(), is_complex<T>);
    d_weighted.set_zero();
    for (index i = 0; i < fit.size(); ++i) {
        const component& each = fit.components[i];
        for (index line = 0; !each.is_coherent && line < lines_of(d_columns); ++line)
            d_weighted.re(line)[i] = each.power * d_columns.re(line)[i];
    }
    simd::multiply(d_weighted, d_rows, d_factor);
    d_model->add_background(fit, d_factor);
    return simd::cholesky(d_factor);
}

template <class T>
double likelihood<T>::cost(const sparse_fit<T>& fit, bool needs_every_dimension)
{
    pose(fit, needs_every_dimension);
    if (!factor_independent_part(fit))
        return infinite;
    simd::solve(d_factor, d_identity, d_whitener);
    const planar_matrix& sample = d_is_in_span ? d_span_sample : *d_whole_sample;
    whiten_both_sides(d_whitener, sample, d_excess);
    double total = log_determinant(d_factor, d_pivots);
    if (fit.joint_rank() > 0) {
        total += d_joint.fit_to(d_excess, d_factor, d_columns, fit, d_whitener);
        whiten_both_sides(d_whitener, sample, d_excess);
    }
    total += trace(d_excess);
    d_excess.add_to_diagonal(-1);

    const double noise = fit.background[0];
    if (d_other_dims > 0)
        total += d_other_dims * std::log(noise) + d_other_power / noise;
    for (const double level : fit.channel_levels)
        total += std::pow(level / chosen::channel_level_spread, 2) / d_dof;
    return total;
}

template <class T>
bool likelihood<T>::whiten_by(const sparse_fit<T>& fit)
{
    return std::isfinite(cost(fit, true));
}

template <class T>
const planar_matrix& likelihood<T>::list_terms(const sparse_fit<T>& fit)
{
    d_terms.clear();
    index slope = fit.size();
    index further = d_columns.cols();
    for (index i = 0; i < fit.size(); ++i) {
        const component& each = fit.components[i];
        if (!each.is_coherent)
            d_terms.push_back({ term::power, i, i, i, 0.5 });
        const index partner = each.is_coherent ? further++ : i;
        if (d_model->curve.passes_through(each.atom))
            d_terms.push_back(
                { term::offset, i, slope++, partner, each.is_coherent ? 1 : each.power });
    }
    const auto levels = static_cast<index>(fit.channel_levels.size());
    for (index channel = 0; channel < levels; ++channel, ++further)
        d_terms.push_back(
            { term::channel_level, channel, further, further,
              fit.background[0] * std::exp(fit.channel_levels[channel]) / 2 });
    if (further == d_columns.cols())
        return d_columns;

    matrix<T> columns(d_columns.rows(), further);
    store<T>(d_columns, columns.leftCols(d_columns.cols()));
    if (fit.coherent() > 0)
        columns.middleCols(d_columns.cols(), fit.coherent()) =
            d_joint.cross_covariances();
    columns.rightCols(levels).setIdentity();
    load(columns, d_gathered);
    return d_gathered;
}

template <class T>
void likelihood<T>::add_products_with_terms(const planar_matrix& hermitian,
                                            double sign,
                                            double* sums)
{
    simd::multiply(hermitian, d_whitened_columns, d_filtered);
    for (const term& each : d_terms) {
        double dot = 0;
        for (index line = 0; line < lines_of(d_filtered); ++line)
            dot += d_whitened_columns.re(line)[each.x] * d_filtered.re(line)[each.y];
        *sums++ += 2 * sign * each.gain * dot;
    }
}

template <class T>
void likelihood<T>::add_information(const sparse_fit<T>& fit,
                                    const planar_matrix& whitener,
                                    const planar_matrix& columns,
                                    double sign)
{
    const index shapes = d_model->parameters();
    simd::multiply_adjoint(whitener, columns, d_whitened_columns);
    simd::multiply_adjoint(d_whitened_columns, d_whitened_columns, d_coupling);
    const auto real_product = [&](index a, index b, index c, index d) {
        const T first = get<T>(d_coupling, a, b);
        const T second = get<T>(d_coupling, c, d);
        return std::real(first) * std::real(second) -
               std::imag(first) * std::imag(second);
    };
    const auto count = static_cast<index>(d_terms.size());
    for (index i = 0; i < count; ++i) {
        for (index j = i; j < count; ++j) {
            const term& a = d_terms[i];
            const term& b = d_terms[j];
            d_fisher.re(shapes + i)[shapes + j] +=
                2 * sign * a.gain * b.gain *
                (real_product(a.y, b.x, b.y, a.x) + real_product(a.y, b.y, b.x, a.x));
        }
    }
    for (index a = 0; a < shapes; ++a) {
        planar_matrix& shape = d_whitened_shapes[a];
        if (a > 0) {
            whiten_both_sides(whitener, d_model->shapes[a], shape);
        } else if (fit.channel_levels.empty()) {
            simd::multiply_adjoint(whitener, whitener, shape);
        } else {
            d_weighted.assign(d_identity);
            for (index channel = 0; channel < d_weighted.rows(); ++channel)
                d_weighted.re(channel)[channel] = std::exp(fit.channel_levels[channel]);
            whiten_both_sides(whitener, d_weighted, shape);
        }
        for (index b = 0; b <= a; ++b)
            d_fisher.re(b)[a] += sign * inner(d_whitened_shapes[b], shape);
        add_products_with_terms(shape, sign, d_fisher.re(a) + shapes);
    }
}

template <class T>
void likelihood<T>::add_priors(const sparse_fit<T>& fit)
{
    index row = d_model->parameters();
    for (const term& each : d_terms) {
        double& information = d_fisher.re(row)[row];
        if (each.kind == term::channel_level) {
            const double weight = 2 / (d_dof * std::pow(chosen::channel_level_spread, 2));
            information += weight;
            d_descent[row] -= weight * fit.channel_levels[each.owner];
        } else if (each.kind == term::offset) {
            // At endfire the curve stands still, and the data says nothing to first
            // order.
            const double reach = d_model->curve.reach(fit.components[each.owner].atom);
            information = std::max(information, 2 / (d_dof * reach * reach));
        }
        ++row;
    }
}

template <class T>
void likelihood<T>::linearise(const sparse_fit<T>& fit)
{
    const planar_matrix& columns = list_terms(fit);
    const index shapes = d_model->parameters();
    const index size = shapes + static_cast<index>(d_terms.size());
    d_fisher.resize(size, size, false);
    d_fisher.set_zero();
    add_information(fit, d_whitener, columns, 1);
    d_descent.assign(size, 0);
    for (index a = 0; a < shapes; ++a)
        d_descent[a] = inner(d_excess, d_whitened_shapes[a]);
    add_products_with_terms(d_excess, 1, d_descent.data() + shapes);

    // What the joint signals can take up themselves tells nothing of the rest.
    if (fit.joint_rank() > 0) {
        d_fisher.set_zero();
        add_information(fit, d_joint.whitener_beside_free_vectors(), columns, 1);
        if (fit.coherent() > 0)
            add_information(fit, d_joint.whitener_of_coherent_span(), columns, -1);
    }
    if (d_other_dims > 0) {
        const double noise = fit.background[0];
        d_fisher.re()[0] += d_other_dims / (noise * noise);
        d_descent[0] += (d_other_power / noise - d_other_dims) / noise;
    }
    add_priors(fit);
}

// The Fisher matrix is singular when shapes coincide.
template <class T>
bool likelihood<T>::factor_information()
{
    const index size = d_fisher.rows();
    d_scales.resize(size);
    d_fisher_factor.resize(size, size, false);
    for (index i = 0; i < size; ++i)
        d_scales[i] = 1 / std::sqrt(std::max(d_fisher.re(i)[i], 1e-300));
    for (index i = 0; i < size; ++i)
        for (index j = i; j < size; ++j)
            d_fisher_factor.re(i)[j] = d_fisher.re(i)[j] * d_scales[i] * d_scales[j];
    d_fisher_factor.add_to_diagonal(1e-10);
    return simd::cholesky(d_fisher_factor);
}

// An offset that would overreach is damped alone, so that it holds back no other step.
template <class T>
double likelihood<T>::solve_for_step(const sparse_fit<T>& fit)
{
    const index size = d_fisher.rows();
    d_step.resize(size);
    d_solution.resize(size, 1, false);
    double gain = 0;
    bool was_damped = true;
    for (int round = 0; was_damped && round < most_dampings; ++round) {
        if (!factor_information())
            return 0;
        for (index i = 0; i < size; ++i)
            d_solution.re(i)[0] = d_scales[i] * d_descent[i];
        solve_factored(d_fisher_factor, d_solution);
        gain = 0;
        for (index i = 0; i < size; ++i) {
            d_step[i] = d_scales[i] * d_solution.re(i)[0];
            gain += d_step[i] * d_descent[i];
        }
        was_damped = false;
        for (index row = d_model->parameters(); row < size; ++row) {
            const term& each = d_terms[row - d_model->parameters()];
            if (each.kind != term::offset)
                continue;
            const component& moving = fit.components[each.owner];
            const double reach = d_model->curve.ends_at(moving, d_step[row])
                                     ? 1e-9
                                     : d_model->curve.reach(moving.atom);
            if (std::abs(d_step[row]) > reach) {
                d_fisher.re(row)[row] *= 1.5 * std::abs(d_step[row]) / reach;
                was_damped = true;
            }
        }
    }
    return gain;
}

template <class T>
double likelihood<T>::longest_step(const sparse_fit<T>& fit) const
{
    double length = 1;
    const double* step = d_step.data() + d_model->parameters();
    for (const term& each : d_terms) {
        if (each.kind == term::power && *step < 0)
            length = std::min(length, -fit.components[each.owner].power / *step);
        else if (each.kind == term::channel_level)
            length = std::min(length, longest_level_step / std::abs(*step));
        else if (each.kind == term::offset)
            length = std::min(length,
                              2 * d_model->curve.reach(fit.components[each.owner].atom) /
                                  std::abs(*step));
        ++step;
    }
    return length;
}

template <class T>
void likelihood<T>::take_step(const sparse_fit<T>& fit,
                              double length,
                              sparse_fit<T>& moved) const
{
    moved = fit;
    const double* step = d_step.data();
    for (double& weight : moved.background)
        weight += length * *step++;
    for (const term& each : d_terms) {
        const double change = length * *step++;
        if (each.kind == term::power)
            moved.components[each.owner].power += change;
        else if (each.kind == term::offset)
            d_model->curve.move(moved.components[each.owner], change);
        else
            moved.channel_levels[each.owner] += change;
    }
    for (index i = fit.size() - 1; i >= 0; --i) {
        if (!fit.components[i].is_coherent &&
            !(moved.components[i].power > 1e-9 * fit.components[i].power))
            moved.components.erase(moved.components.begin() + i);
    }
}

template <class T>
sparse_fit<T> likelihood<T>::refit(sparse_fit<T> fit)
{
    fit.cost = cost(fit);
    sparse_fit<T> moved;
    for (int steps = 0; std::isfinite(fit.cost); ++steps) {
        d_joint.write_to(fit);
        if (steps == most_steps)
            break;
        linearise(fit);
        const double gain = solve_for_step(fit);
        if (!(gain / 2 >= tolerance()))
            break;
        double length = longest_step(fit);
        for (int halvings = 0;; ++halvings, length /= 2) {
            if (halvings == most_halvings ||
                (halvings > 0 && length * gain < tolerance() / 10))
                return fit;
            take_step(fit, length, moved);
            moved.cost = cost(moved);
            if (moved.cost <= fit.cost - 0.1 * length * gain)
                break;
        }
        std::swap(fit, moved);
    }
    return fit;
}

template <class T>
short_list<double> likelihood<T>::offset_sigmas(const sparse_fit<T>& fit)
{
    short_list<double> sigmas(fit.size());
    if (d_model->on_curves(fit) == 0 || !std::isfinite(cost(fit)))
        return sigmas;
    linearise(fit);
    const bool is_definite = factor_information();
    if (is_definite)
        simd::invert_adjoint(d_fisher_factor, d_solution, d_pivots);
    index row = d_model->parameters();
    for (const term& each : d_terms) {
        if (each.kind == term::offset)
            sigmas[each.owner] =
                is_definite ? d_scales[row] * std::sqrt(2 * d_pivots.re()[row] / d_dof)
                            : d_model->curve.reach(fit.components[each.owner].atom);
        ++row;
    }
    return sigmas;
}

template class likelihood<double>;
template class likelihood<complex>;

} // namespace gr::clutter::core
