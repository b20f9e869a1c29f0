// SPDX-License-Identifier: GPL-3.0-or-later

#include "jobs/gpr/scores.h"

#include "jobs/gpr/scan.h"

#include <gnuradio/clutter/core/covariance.h>

namespace gr::clutter::gpr {

namespace {

//! Heavy, because in a mesh of bars the training cells hold other bars.
constexpr double usual_shrinkage = 0.7;
//! A low quantile, so that objects may fill most of a row without raising its level.
constexpr double level_quantile = 0.3;
constexpr index level_reach_rows = 8;
//! Past this contrast only the shape counts, or a bright object's limbs would score too.
constexpr double most_contrast = 1000;
constexpr double least_power = 1e-12;

//! The mean that each row would have if its powers were exponential, as clutter's are.
Eigen::ArrayXd usual_levels(const image<double>& powers, const std::vector<index>& live)
{
    Eigen::ArrayXd levels(powers.rows());
    for (index row = 0; row < powers.rows(); ++row) {
        Eigen::ArrayXd values = powers(row, live).transpose();
        levels[row] = quantile(values, level_quantile) / -std::log1p(-level_quantile);
    }
    return moving_mean<Eigen::ArrayXd>((levels + least_power).log(), level_reach_rows)
        .exp();
}

/*!
 * The ANMF over half a period, times log(1 + contrast). The ANMF alone ignores strength,
 * and among millions of points some faint clutter always has the right shape.
 */
image<double>
weighted_anmf(double slope, const radargram& gained, const shrinkage_setting& shrinkage)
{
    const anmf_images found = scan<complex>(gained, slope, analytic_layout, shrinkage);
    const image<double> unsmoothed = found.statistic * found.energy;
    const Eigen::ArrayXd levels = usual_levels(unsmoothed, gained.live);
    const image<double> matched = moving_mean(unsmoothed, 1);
    image<double> scores = matched / moving_mean(found.energy, 1).max(least_power);

    const index last = gained.columns() - 1;
    for (index row = 0; row < scores.rows(); ++row) {
        const index half =
            hyperbola{ 0, tick_of_row(double(row)), slope }.half_aperture();
        for (index column = 0; column <= last; ++column) {
            // At the line's ends part of the aperture is missing, which lowers the ANMF.
            const double inside =
                double(std::min(column, half) + std::min(last - column, half) + 1) /
                double(2 * half + 1);
            const double power = matched(row, column);
            scores(row, column) *=
                std::log1p(power / (levels[row] + power / most_contrast)) /
                std::sqrt(inside);
        }
    }
    return scores;
}

image<double> semblance_stack(double slope, const radargram& gained)
{
    const index columns = gained.columns();
    image<double> scores(gained.score_rows(), columns);
    for (index row = 0; row < scores.rows(); ++row) {
        const hyperbola curve{ 0, tick_of_row(double(row)), slope };
        const index half = curve.half_aperture();
        image<complex> sums = image<complex>::Zero(1, columns);
        image<double> energies = image<double>::Constant(1, columns, least_power);
        for (index offset = -half; offset <= half; ++offset) {
            const index tick = std::lround(curve.tick_at(double(offset)));
            const index first = std::max<index>(0, -offset);
            const index count = columns - std::abs(offset);
            if (tick >= gained.ticks() || count <= 0)
                continue;
            const auto samples = gained.values.row(tick).segment(first + offset, count);
            sums.middleCols(first, count) += samples;
            energies.middleCols(first, count) += samples.abs2();
        }
        const auto width = double(2 * half + 1);
        scores.row(row) = sums.abs2().sqrt() / width * sums.abs2() / (width * energies);
    }
    return scores;
}

} // namespace

double usual_threshold(gpr_method method)
{
    // Each leaves about 9 in 10 simulated lines with no object without a row.
    constexpr double for_anmf = 1.9;
    constexpr double for_paper = 0.5;
    constexpr double for_stack = 0.7;
    if (method == gpr_method::anmf)
        return for_anmf;
    return method == gpr_method::paper ? for_paper : for_stack;
}

void check_shrinkage(const gpr_options& options)
{
    const snapshot_layout& layout =
        options.method == gpr_method::paper ? paper_layout : analytic_layout;
    if (options.shrinkage)
        tyler_options{ *options.shrinkage }.check(layout.lanes * layout.taps,
                                                  layout.training);
}

image<double> scores_at(double slope, const radargram& gained, const gpr_options& options)
{
    if (options.method == gpr_method::stack)
        return semblance_stack(slope, gained);
    if (options.method == gpr_method::paper)
        return scan<double>(gained, slope, paper_layout,
                            options.shrinkage.value_or("auto"))
            .statistic;
    return weighted_anmf(slope, gained, options.shrinkage.value_or(usual_shrinkage));
}

} // namespace gr::clutter::gpr
