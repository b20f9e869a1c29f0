// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/tyler/tyler_solver.h"

#include <cmath>
#include <limits>

namespace gr::clutter::core {

namespace {

//! Nearer to 1, the estimate's departure from the identity is lost to rounding.
constexpr double most_shrinkage = 1 - 1e-6;
//! Weights grow without bound when no solution exists. Past this, S loses its identity.
constexpr double runaway_weight = 1e14;
//! A fit that stalls under this residual has met rounding error, not a missing solution.
constexpr double usable_residual = 1e-2;
constexpr int most_steps = 1000;

double odds(double probability) { return probability / (1 - probability); }

//! Keeps a step of more than 1 in a logarithm from overshooting.
double damped(double step)
{
    return std::abs(step) <= 1 ? step : std::copysign(1 + std::log(std::abs(step)), step);
}

} // namespace

void tyler_solver::start(const training_set& data)
{
    d_data = &data;
    d_state.shrinkage = -1;
    d_iterations = 0;
    if (d_identity.rows() != data.rank() ||
        d_identity.is_complex() != data.gram().is_complex())
        d_identity.set_identity(data.rank(), data.gram().is_complex());
}

void tyler_solver::save(solution& copy) const
{
    copy.weights.assign(d_state.weights);
    copy.shrinkage = d_state.shrinkage;
}

void tyler_solver::resume_from(const solution& saved)
{
    d_state.weights.assign(saved.weights);
    d_state.shrinkage = saved.shrinkage;
}

bool tyler_solver::solve(double shrinkage, double tolerance)
{
    const index count = d_data->count();
    if (shrinkage == 0 && count <= d_data->dim())
        return false;
    shrinkage = std::min(shrinkage, most_shrinkage);
    d_mean_leverage = (1 - shrinkage) * double(d_data->rank()) / double(count);
    if (shrinkage > 0 && d_state.shrinkage > 0)
        values(d_state.weights) *= odds(d_state.shrinkage) / odds(shrinkage);
    else
        resized(d_state.weights, count) =
            d_mean_leverage / (shrinkage > 0 ? shrinkage : 1);
    d_state.shrinkage = shrinkage;

    // Newton's K x K system pays only while K is near N. The odds step is not proved to
    // converge, so the paper's slow but sure iteration takes over if it stalls.
    const bool newton = count <= 2 * d_data->dim();
    auto step = newton ? &tyler_solver::newton_step : &tyler_solver::odds_step;
    double best = std::numeric_limits<double>::infinity();
    int last_progress = 0;
    for (int steps = 0, alive = evaluate(); alive; ++steps, alive = (this->*step)()) {
        const double error = residual();
        d_converged = error < tolerance;
        if (error < 0.9 * best) {
            best = error;
            last_progress = steps;
        }
        const int patience = newton && error < usable_residual ? 3 : 25;
        const bool stalled = steps - last_progress > patience || steps == most_steps;
        if (d_converged || (stalled && error < usable_residual))
            return true;
        if (stalled && (step != &tyler_solver::odds_step || steps == most_steps))
            break;
        if (stalled) {
            step = &tyler_solver::fixed_point_step;
            last_progress = steps;
        }
    }
    d_state.shrinkage = -1;
    return false;
}

//! Factors S at the present weights and finds the leverages.
bool tyler_solver::evaluate()
{
    ++d_iterations;
    const auto weights = values(d_state.weights);
    const double unit_weight = loading() > 0 ? 1 : weights.minCoeff();
    if (!(weights.sum() < runaway_weight * unit_weight))
        return false;

    const bool undersampled = d_data->is_undersampled();
    if (undersampled) {
        resized(d_per_snapshot, weights.size()) = weights.sqrt();
        d_factor.assign(d_data->gram());
        for_each_line(d_factor, [&](auto line, index i) {
            line *= d_per_snapshot.re()[i % weights.size()] * values(d_per_snapshot);
        });
    } else {
        simd::scatter(d_data->unit_snapshots(), d_state.weights, d_factor);
    }
    d_factor.add_to_diagonal(loading());
    if (!simd::cholesky(d_factor))
        return false;
    simd::solve_adjoint(d_factor, undersampled ? d_identity : d_data->unit_snapshots(),
                        d_whitened);
    simd::column_dots(d_whitened, d_whitened, d_leverages);
    auto leverages = values(d_leverages);
    if (undersampled)
        leverages = 1 - leverages;
    else
        leverages *= weights;
    return true;
}

//! The largest relative change that a weight, or their common scale, still calls for.
double tyler_solver::residual() const
{
    constexpr double rounding = 1e-13;
    const auto excess = values(d_leverages) - d_mean_leverage;
    const double each = (excess.abs().maxCoeff() - rounding) / (1 - d_mean_leverage);
    const double scale =
        loading() > 0 ? (std::abs(excess.mean()) - rounding) / d_state.shrinkage : 0;
    return std::max(each, scale) / d_mean_leverage;
}

// In v = ln w, the function ln det S - beta sum(v) is convex, with gradient h - beta and
// Hessian diag(h) - |H|^2 for the hat matrix H = Y^H S^-1 Y.
bool tyler_solver::newton_step()
{
    const index count = d_data->count();
    auto scales = resized(d_per_snapshot, count);
    if (d_data->is_undersampled())
        scales.setOnes();
    else
        scales = values(d_state.weights);
    simd::gram(d_whitened, d_hat);
    simd::scaled_powers(d_hat, d_per_snapshot, d_hessian);
    d_step.resize(count, 1, false);
    for (index k = 0; k < count; ++k) {
        const double leverage = d_leverages.re()[k];
        values(d_hessian, k) *= -scales[k];
        // The excess keeps the matrix definite along the plain estimator's free scale.
        d_hessian.re(k)[k] = leverage * (1 - leverage) * (1 + 1e-9);
        *d_step.re(k) = d_mean_leverage - leverage;
    }
    if (!simd::cholesky(d_hessian))
        return fixed_point_step();
    simd::solve_adjoint(d_hessian, d_step, d_step);
    simd::solve(d_hessian, d_step, d_step);

    const Eigen::Map<const Eigen::ArrayXd, 0, Eigen::InnerStride<>> step(
        d_step.re(), count, Eigen::InnerStride<>(d_step.stride()));
    const double largest = step.abs().maxCoeff();
    d_previous_weights.assign(d_state.weights);
    const auto move = [&](double length) {
        values(d_state.weights) = values(d_previous_weights) * (length * step).exp();
        return evaluate();
    };
    // So short a step cannot overshoot, and its gain would drown in rounding error.
    if (largest < 0.25)
        return move(1);
    const double cost = log_det();
    for (double length = damped(largest) / largest; length * largest > 1e-3;
         length /= 2) {
        if (move(length) && log_det() - cost <= d_mean_leverage * length * step.sum())
            return true;
    }
    return false;
}

// Each weight moves as if the others stood still. Their common scale, which the plain
// iteration corrects only by `shrinkage` a step, then takes a Newton step of its own.
bool tyler_solver::odds_step()
{
    auto weights = values(d_state.weights);
    const auto leverages = values(d_leverages);
    auto ratios = resized(d_step, d_data->count());
    ratios = odds(d_mean_leverage) * (1 - leverages).max(1e-12) / leverages;
    double scale = 1;
    if (loading() > 0) {
        simd::solve(d_factor, d_whitened, d_whitened);
        simd::column_dots(d_whitened, d_whitened, d_per_snapshot);
        // How much the total leverage grows with the logarithm of each weight.
        auto slopes = values(d_per_snapshot);
        slopes *= weights;
        const double slope = slopes.sum();
        const double total = leverages.sum();
        const double filled = total / double(d_data->rank());
        const double least = std::log(odds(1 - d_state.shrinkage) / odds(filled));
        const double newton = least * total * (1 - filled) / slope;
        scale =
            std::exp(least + std::copysign(std::log1p(std::abs(newton - least)), least)) *
            slope / (slopes * ratios).sum();
    }
    weights *= scale * ratios;
    return evaluate();
}

bool tyler_solver::fixed_point_step()
{
    values(d_state.weights) *= d_mean_leverage / values(d_leverages);
    return evaluate();
}

void tyler_solver::hat_root(planar_matrix& root) const
{
    if (d_data->is_undersampled())
        return root.assign(d_whitened);
    // The last row to be written holds the scales until then.
    root.resize(d_whitened.rows(), d_whitened.cols(), d_whitened.is_complex());
    auto scales = values(root, root.rows() * (root.is_complex() ? 2 : 1) - 1);
    scales = values(d_state.weights).sqrt();
    for_each_line(root,
                  [&](auto line, index i) { line = values(d_whitened, i) * scales; });
}

tyler_solver::inverse_traces tyler_solver::traces_of_inverse()
{
    simd::solve_adjoint(d_factor, d_identity, d_inverse_root);
    simd::gram(d_inverse_root, d_inverse);
    return { trace(d_inverse), trace_of_square(d_inverse) };
}

double tyler_solver::unadapted_leverage()
{
    const inverse_traces inverse = traces_of_inverse();
    return loading() * (inverse.first - inverse.second);
}

} // namespace gr::clutter::core
