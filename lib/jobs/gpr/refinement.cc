// SPDX-License-Identifier: GPL-3.0-or-later

#include "jobs/gpr/refinement.h"

namespace gr::clutter::gpr {

namespace {

//! Longer limbs than the scan's fix the permittivity better.
constexpr double aperture_widening = 1.6;
constexpr int step_halvings = 4;
constexpr double first_time_step = period / 8;
constexpr double first_curvature_step = 0.08;
constexpr double most_curvature_change = 0.5;

//! Column, apex and the log of the curvature, which unlike the slope hardly depends on
//! the apex.
using coordinates = Eigen::Array3d;
//! Keeps the curvature finite near the surface.
constexpr double apex_offset = period / 2;

coordinates coordinates_of(const hyperbola& curve)
{
    return { curve.column, curve.apex,
             std::log(curve.slope * curve.slope / (curve.apex + apex_offset)) };
}

hyperbola hyperbola_at(const coordinates& point)
{
    return { point[0], point[1],
             std::sqrt(std::exp(point[2]) * (point[1] + apex_offset)) };
}

//! Weighted means along hyperbolas, over the fixed columns around a starting one.
class stacker
{
public:
    stacker(const radargram& window, const hyperbola& start) : d_window(window)
    {
        const auto half = double(refined_half_aperture(start));
        double total = 0;
        for (const index column : window.live) {
            const double offset = double(column) - start.column;
            if (std::abs(offset) <= half) {
                d_columns.push_back(column);
                total += d_weights.emplace_back(start.apex / start.tick_at(offset));
            }
        }
        for (double& weight : d_weights)
            weight /= total;
        if (!d_columns.empty())
            d_layers = window.values(Eigen::all, d_columns).rowwise().mean();
    }

    complex operator()(const hyperbola& curve) const
    {
        const double last = std::nextafter(double(d_window.ticks() - 1), 0);
        complex sum = 0;
        for (std::size_t i = 0; i < d_columns.size(); ++i) {
            const double time =
                std::min(curve.tick_at(double(d_columns[i]) - curve.column), last);
            const auto tick = index(time);
            const complex before = d_window.values(tick, d_columns[i]) - d_layers[tick];
            const complex after =
                d_window.values(tick + 1, d_columns[i]) - d_layers[tick + 1];
            sum += d_weights[i] * (before + (after - before) * (time - double(tick)));
        }
        return sum;
    }

private:
    const radargram& d_window;
    std::vector<index> d_columns;
    std::vector<double> d_weights;
    //! What lies flat through the aperture would pull the apex, so it is subtracted.
    Eigen::ArrayXcd d_layers;
};

} // namespace

index refined_half_aperture(const hyperbola& curve)
{
    return curve.half_aperture(aperture_widening);
}

candidate refine(const radargram& window, const hyperbola& start, double score)
{
    const stacker stack(window, start);
    const coordinates origin = coordinates_of(start);
    const coordinates reach(period / start.slope, period, most_curvature_change);
    coordinates step(first_time_step / start.slope, first_time_step,
                     first_curvature_step);
    coordinates best = origin;
    complex amplitude = stack(start);

    const auto climb = [&] {
        const coordinates centre = best;
        for (const double across : { 0, -1, 1 }) {
            for (const double down : { 0, -1, 1 }) {
                for (const double bend : { 0, -1, 1 }) {
                    const coordinates point =
                        centre + step * coordinates(across, down, bend);
                    if (point[1] < first_row_tick ||
                        ((point - origin).abs() > reach).any())
                        continue;
                    const complex there = stack(hyperbola_at(point));
                    if (std::norm(there) > std::norm(amplitude)) {
                        amplitude = there;
                        best = point;
                    }
                }
            }
        }
        return (best != centre).any();
    };
    for (int halving = 0; halving < step_halvings; ++halving, step /= 2) {
        while (climb()) {
        }
    }
    return { hyperbola_at(best), amplitude, score };
}

} // namespace gr::clutter::gpr
