// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/tyler/weighted_scatter.h"

#include "core/support/planar_algebra.h"

namespace gr::clutter::core {

namespace {

//! The relative error of a distance in 32 bits, for each unit of the condition number.
constexpr double rounding_in_32_bits = 2e-7;
//! A rough evaluation may turn out to be the last, and its S the result.
constexpr double most_rounding = 1e-4;
//! Under this sum of the weights, S surely has a factor in 64 bits.
constexpr double safe_total_weight = 1e11;
//! With less work in an evaluation, N^2 K, the conversions cost more than they save.
constexpr index least_work = 4000;

} // namespace

void weighted_scatter::start(const training_set& data)
{
    d_data = &data;
    d_has_anchor = d_has_unit_floats = false;
}

bool weighted_scatter::evaluate(const planar_matrix& weights,
                                double loading,
                                double accuracy,
                                planar_matrix& distances)
{
    d_weights = &weights;
    d_is_mild = loading > 0 && is_mild(accuracy);
    d_is_by_anchor = !d_is_mild && is_near_anchor(loading, accuracy);
    d_loading = loading;
    d_has_upper = d_has_factor = false;
    d_traces.reset();
    return d_is_by_anchor ? evaluate_by_anchor(distances) : evaluate_afresh(distances);
}

bool weighted_scatter::is_worth_narrowing() const
{
    return d_data->dim() * d_data->dim() * d_data->count() >= least_work;
}

// No eigenvalue of S is under 1, and the rounding of its entries adds up at random.
bool weighted_scatter::is_mild(double accuracy) const
{
    if (!is_worth_narrowing())
        return false;
    const auto dim = double(d_data->dim());
    const double condition = (dim + values(*d_weights).sum()) / (2 * std::sqrt(dim));
    return condition * rounding_in_32_bits < std::min(accuracy, most_rounding);
}

const planar_floats& weighted_scatter::unit_floats()
{
    if (!std::exchange(d_has_unit_floats, true))
        simd::narrow(d_data->unit_snapshots(), d_unit_floats);
    return d_unit_floats;
}

// The eigenvalues of the whitened S lie among 1 and the weights over the anchor's.
bool weighted_scatter::is_near_anchor(double loading, double accuracy)
{
    if (!d_has_anchor || loading == 0 || loading != d_loading ||
        accuracy < rounding_in_32_bits)
        return false;
    const simd::weight_change change =
        simd::compare_weights(*d_weights, d_anchor_weights, d_excess);
    const double condition = change.largest_ratio / change.least_ratio;
    return condition * rounding_in_32_bits < accuracy &&
           change.total_weight < safe_total_weight;
}

bool weighted_scatter::evaluate_afresh(planar_matrix& distances)
{
    d_has_anchor = d_has_narrowed = d_has_inverse_root = false;
    if (d_data->is_undersampled()) {
        resized(d_per_snapshot, d_data->count()) = values(*d_weights).sqrt();
        d_anchor_factor.assign(d_data->gram());
        simd::scale(d_anchor_factor, &d_per_snapshot, d_per_snapshot);
        d_anchor_factor.add_to_diagonal(d_loading);
    } else {
        d_anchor_factor.assign(upper());
    }
    if (!simd::cholesky(d_anchor_factor))
        return false;

    if (d_data->is_undersampled()) {
        simd::invert_adjoint(d_anchor_factor, d_inverse_root, distances);
        d_has_inverse_root = true;
        return true;
    }
    if (d_is_mild) {
        whiten_in_32_bits(d_anchor_factor, unit_floats(), distances);
        return true;
    }
    simd::whiten(d_anchor_factor, d_data->unit_snapshots(), d_whitened, distances);
    d_has_anchor = is_worth_narrowing();
    if (d_has_anchor)
        d_anchor_weights.assign(*d_weights);
    return true;
}

bool weighted_scatter::evaluate_by_anchor(planar_matrix& distances)
{
    if (!std::exchange(d_has_narrowed, true))
        simd::narrow(d_whitened, d_narrowed);
    simd::scatter(d_narrowed, d_excess, d_change);
    d_change.add_to_diagonal(1);
    if (!simd::cholesky(d_change))
        return false;
    whiten_in_32_bits(d_change, d_narrowed, distances);
    return true;
}

void weighted_scatter::whiten_in_32_bits(const planar_matrix& factor,
                                         const planar_floats& snapshots,
                                         planar_matrix& distances)
{
    simd::narrow(factor, d_narrowed_factor);
    simd::whiten(d_narrowed_factor, snapshots, d_whitened_floats, d_distances);
    simd::widen(d_distances, distances);
}

const planar_matrix& weighted_scatter::whitened()
{
    if (!d_is_mild && !d_is_by_anchor)
        return d_whitened;
    simd::widen(d_whitened_floats, d_scratch);
    return d_scratch;
}

const planar_matrix& weighted_scatter::upper()
{
    if (std::exchange(d_has_upper, true))
        return d_upper;
    const auto weights = values(*d_weights);
    // A fit starts from equal weights.
    if (!d_data->is_undersampled() && (weights == weights[0]).all()) {
        d_upper.assign(d_data->gram());
        all_values(d_upper) *= weights[0];
    } else if (d_is_mild) {
        simd::narrow(*d_weights, d_weight_floats);
        simd::scatter(unit_floats(), d_weight_floats, d_upper);
    } else {
        simd::scatter(d_data->unit_snapshots(), *d_weights, d_upper);
    }
    d_upper.add_to_diagonal(d_loading);
    return d_upper;
}

const planar_matrix& weighted_scatter::factor()
{
    if (!d_is_by_anchor)
        return d_anchor_factor;
    if (!std::exchange(d_has_factor, true)) {
        d_factor.assign(upper());
        static_cast<void>(simd::cholesky(d_factor));
    }
    return d_factor;
}

double weighted_scatter::log_det()
{
    return log_determinant(d_anchor_factor, d_pivots) +
           (d_is_by_anchor ? log_determinant(d_change, d_pivots) : 0);
}

inverse_traces weighted_scatter::traces_of_inverse()
{
    if (!d_traces) {
        if (!std::exchange(d_has_inverse_root, true))
            simd::invert_adjoint(d_anchor_factor, d_inverse_root, d_pivots);
        if (d_is_by_anchor) {
            d_scratch.assign(d_inverse_root);
            simd::solve_adjoint_on_lower(d_change, d_scratch);
        }
        simd::gram_of_lower(d_is_by_anchor ? d_scratch : d_inverse_root, d_inverse);
        d_traces = { trace(d_inverse), trace_of_square(d_inverse) };
    }
    return *d_traces;
}

void weighted_scatter::hat_root(planar_matrix& root)
{
    if (d_data->is_undersampled())
        return root.assign(d_inverse_root);
    root.assign(whitened());
    resized(d_per_snapshot, d_data->count()) = values(*d_weights).sqrt();
    scale_columns(root, d_per_snapshot);
}

const planar_matrix& weighted_scatter::couplings()
{
    if (d_data->is_undersampled()) {
        traces_of_inverse();
        return d_inverse;
    }
    simd::gram(whitened(), d_couplings);
    return d_couplings;
}

} // namespace gr::clutter::core
