// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/tyler/tyler_solver.h"

#include "core/support/planar_algebra.h"
#include "core/tyler/constants.h"

#include <cmath>
#include <limits>

namespace gr::clutter::core {

namespace {

//! Nearer to 1, the estimate's departure from the identity is lost to rounding.
constexpr double most_shrinkage = 1 - 1e-6;
//! Weights grow without bound when no solution exists. Past this, S loses its identity.
constexpr double runaway_weight = 1e14;
constexpr int most_steps = 1000;

double odds(double probability) { return probability / (1 - probability); }

double mean_leverage_at(double shrinkage, const training_set& data)
{
    return (1 - shrinkage) * double(data.rank()) / double(data.count());
}

//! Keeps a step of more than 1 in a logarithm from overshooting.
double damped(double step)
{
    return std::abs(step) <= 1 ? step : std::copysign(1 + std::log(std::abs(step)), step);
}

} // namespace

void tyler_solver::start(const training_set& data)
{
    d_data = &data;
    d_scatter.start(data);
    d_path.clear();
    d_iterations = 0;
    d_is_solved = false;
    d_scale_slope = 0;
}

//! Evaluates the best weights that are known for this shrinkage.
bool tyler_solver::begin(double shrinkage)
{
    // In a stream the move is small, and the last solution is often good enough as it is.
    constexpr double small_move = 1.5;
    const double move = odds(d_shrinkage) / odds(shrinkage);
    const bool stays =
        d_is_solved && d_path.is_empty() && move < small_move && 1 / move < small_move;
    if (d_is_solved && !stays && loading() > 0) {
        if (!d_data->is_undersampled())
            reweigh(); // A step without its evaluation costs next to nothing.
        d_path.add(d_shrinkage, d_weights);
    }
    d_is_solved = false;
    d_shrinkage = shrinkage;
    d_mean_leverage = mean_leverage_at(shrinkage, *d_data);

    if (stays) {
        d_summary.largest_excess =
            (values(d_leverages) - d_mean_leverage).abs().maxCoeff();
        return true;
    }
    if (shrinkage > 0 && !d_path.is_empty())
        d_path.predict(shrinkage, d_weights);
    else
        resized(d_weights, d_data->count()) =
            d_mean_leverage / (shrinkage > 0 ? shrinkage : 1);
    return evaluate();
}

// Newton's K x K system pays only while K is near N, or the odds step is slow. That step
// is not proved to converge, so the paper's slow but sure iteration takes over if it
// stalls.
bool tyler_solver::solve(double shrinkage, double tolerance)
{
    const index count = d_data->count();
    const index dim = d_data->dim();
    if (shrinkage == 0 && count <= dim)
        return false;
    auto step =
        4 * count < 5 * dim ? &tyler_solver::newton_step : &tyler_solver::odds_step;

    // residual() divides the leverages' error by 1 - beta, and that of their mean, which
    // is far smaller, by the shrinkage.
    const double spare = 1 - mean_leverage_at(shrinkage, *d_data);
    d_accuracy = 0.1 * tolerance * std::min(spare, 30 * shrinkage);

    const double lag = plain_step_lag(shrinkage, d_data->real_dims(), dim);
    double relaxation = std::max(
        1.0, (1 - 2 * (1 - shrinkage) * double(dim) / double(count)) / (1 - 0.8 * lag));

    double best = std::numeric_limits<double>::infinity();
    double before = best;
    int last_progress = 0;
    int slow_steps = 0;
    for (int steps = 0, alive = begin(std::min(shrinkage, most_shrinkage)); alive;
         ++steps, alive = (this->*step)()) {
        const double error = residual();
        d_converged = error < tolerance;
        if (error < 0.9 * best) {
            best = error;
            last_progress = steps;
        }
        const int patience =
            step == &tyler_solver::newton_step && error < chosen::usable_residual ? 3
                                                                                  : 25;
        const bool stalled = steps - last_progress > patience || steps == most_steps;
        d_is_solved = d_converged || (stalled && error < chosen::usable_residual);
        if (d_is_solved)
            return true;
        if (stalled && (step != &tyler_solver::odds_step || steps == most_steps))
            break;

        const bool is_slow = error > 0.6 * std::exchange(before, error);
        slow_steps += is_slow ? 1 : 0;
        if (is_slow && d_relaxation > 1)
            relaxation = 1;
        d_relaxation = error < 0.5 ? relaxation : 1;
        if (step == &tyler_solver::odds_step &&
            (stalled || (slow_steps > 3 && count <= 2 * dim))) {
            step = stalled ? &tyler_solver::fixed_point_step : &tyler_solver::newton_step;
            best = error;
            last_progress = steps;
        }
    }
    return false;
}

//! Factors S at the present weights and finds the leverages.
bool tyler_solver::evaluate()
{
    ++d_iterations;

    if (!d_scatter.evaluate(d_weights, loading(), d_accuracy, d_leverages))
        return false;
    const bool undersampled = d_data->is_undersampled();
    d_summary = simd::to_leverages(d_leverages, d_weights, undersampled, d_mean_leverage);
    const double unit_weight = loading() > 0 ? 1 : values(d_weights).minCoeff();
    return d_summary.total_weight < runaway_weight * unit_weight;
}

//! The largest relative change that a weight, or their common scale, still calls for.
double tyler_solver::residual() const
{
    constexpr double rounding = 1e-13;
    const double each = (d_summary.largest_excess - rounding) / (1 - d_mean_leverage);
    const double scale =
        loading() > 0
            ? (std::abs(d_summary.mean - d_mean_leverage) - rounding) / d_shrinkage
            : 0;
    return std::max(each, scale) / d_mean_leverage;
}

// In v = ln w, the function ln det S - beta sum(v) is convex, with gradient h - beta and
// Hessian diag(h) - |H|^2 for the hat matrix H = Y^H S^-1 Y.
bool tyler_solver::newton_step()
{
    const index count = d_data->count();
    // Off its diagonal, the inverse of an undersampled matrix is minus the hat matrix.
    if (d_data->is_undersampled())
        resized(d_per_snapshot, count).setOnes();
    else
        d_per_snapshot.assign(d_weights);
    resized(d_row_scales, count) = -values(d_per_snapshot);
    simd::scaled_powers(d_scatter.couplings(), d_per_snapshot, d_hessian);
    values(d_per_snapshot).setOnes();
    simd::scale(d_hessian, &d_row_scales, d_per_snapshot);
    d_step.resize(count, 1, false);
    for (index k = 0; k < count; ++k) {
        const double leverage = d_leverages.re()[k];
        // The excess keeps the matrix definite along the plain estimator's free scale.
        d_hessian.re(k)[k] = leverage * (1 - leverage) * (1 + 1e-9);
        *d_step.re(k) = d_mean_leverage - leverage;
    }
    if (!simd::cholesky(d_hessian))
        return fixed_point_step();
    solve_factored(d_hessian, d_step);

    const Eigen::Map<const Eigen::ArrayXd, 0, Eigen::InnerStride<>> step(
        d_step.re(), count, Eigen::InnerStride<>(d_step.stride()));
    const double largest = step.abs().maxCoeff();
    d_previous_weights.assign(d_weights);
    const auto move = [&](double length) {
        values(d_weights) = values(d_previous_weights) * (length * step).exp();
        return evaluate();
    };
    // So short a step cannot overshoot, and its gain would drown in rounding error.
    if (largest < 0.25)
        return move(1);
    const double cost = d_scatter.log_det();
    for (double length = damped(largest) / largest; length * largest > 1e-3;
         length /= 2) {
        if (move(length) &&
            d_scatter.log_det() - cost <= d_mean_leverage * length * step.sum())
            return true;
    }
    return false;
}

// Each weight moves as if the others stood still. Their common scale, which the plain
// iteration corrects only by `shrinkage` a step, then takes a Newton step of its own.
void tyler_solver::reweigh()
{
    double scale = 1;
    if (loading() > 0) {
        const double filled = std::min(
            d_summary.mean * double(d_data->count()) / double(d_data->rank()), 1 - 1e-12);
        scale = odds(1 - d_shrinkage) / odds(filled);
        const double least = std::log(scale);
        if (d_scale_slope == 0 || std::abs(least) > 0.05)
            d_scale_slope = std::clamp(
                unadapted_leverage() / (double(d_data->rank()) * filled * (1 - filled)),
                1e-12, 1.0);
        const double further = 1 + std::abs(least) * (1 / d_scale_slope - 1);
        scale = least > 0 ? scale * further : scale / further;
    }
    simd::reweigh(d_weights, d_leverages, d_summary.mean, d_relaxation, scale);
}

bool tyler_solver::odds_step()
{
    reweigh();
    return evaluate();
}

// Hoarau et al., equation 2.
bool tyler_solver::fixed_point_step()
{
    values(d_weights) *= d_mean_leverage / values(d_leverages);
    return evaluate();
}

double tyler_solver::unadapted_leverage()
{
    const inverse_traces inverse = d_scatter.traces_of_inverse();
    return loading() * (inverse.first - inverse.second);
}

} // namespace gr::clutter::core
