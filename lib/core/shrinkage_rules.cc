// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/shrinkage_rules.h"

namespace gr::clutter::core {

namespace {

double clamped(double shrinkage)
{
    return std::isnan(shrinkage) ? 0.999 : std::clamp(shrinkage, 0.001, 0.999);
}

} // namespace

double cwh_shrinkage(const training_set& data)
{
    const auto n = double(data.rank());
    const auto k = double(data.count());
    const double m = 2.0 / data.parts();
    const double trace_squared = trace_of_square(data.gram()) * (n / k) * (n / k);
    const double variance = (n * n * n + (m * n - n - m) * trace_squared) / (k * (n + m));
    return clamped(variance / (variance + trace_squared - n));
}

double shape_shrinkage(tyler_solver& pilot, bool projected)
{
    const training_set& data = pilot.data();
    const auto rank = double(data.rank());
    const double n = projected ? rank : double(data.dim());
    const auto k = double(data.count());
    const double m = 2.0 / data.parts();

    // Outside the data's span the pilot's eigenvalues are 1.
    const auto inverse = pilot.traces_of_inverse();
    const double scale = (inverse.first + n - rank) / n;
    const double total = scale * (n + values(pilot.weights()).sum());
    const double spread = (inverse.second + n - rank) / (n * scale * scale) - 1;

    const double variance = n * total + m * n - n - m;
    const double alpha = variance / (variance + k * (n + m) * spread);
    return clamped(1 - (1 - alpha) * n / rank);
}

// Removing snapshot k multiplies det S by 1 - h_k, and x_k^H S^-1 x_k by the reciprocal.
double leave_one_out_loss(tyler_solver& solved, planar_matrix& scratch)
{
    const auto leverages = values(solved.leverages());
    auto terms = resized(scratch, leverages.size());
    terms = 1 - leverages;
    const double log_shares = simd::sum_of_logs(scratch);
    terms = leverages / (terms * values(solved.weights()));
    const double log_distances = simd::sum_of_logs(scratch);
    return solved.log_det() + (double(solved.data().dim()) * log_distances + log_shares) /
                                  double(terms.size());
}

double estimated_sinr(const tyler_solver& solved,
                      const scatter_inverse::filter_bank& bank)
{
    const double signal = *bank.gains.re() * (1 - solved.mean_leverage());
    return signal * signal * values(solved.weights()).sum() /
           (double(solved.data().dim()) * *bank.training_output.re());
}

} // namespace gr::clutter::core
