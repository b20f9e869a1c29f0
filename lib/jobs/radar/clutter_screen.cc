// SPDX-License-Identifier: GPL-3.0-or-later

#include "jobs/radar/clutter_screen.h"

#include "core/support/dense.h"
#include "jobs/radar/constants.h"
#include "jobs/radar/echo.h"

namespace gr::clutter::radar {

namespace {

//! Sums in 32 bits leave this share of the mean power in every direction.
constexpr double least_loading = 2e-6;
//! A cell counts up to the power of this quantile, as in Huber's estimate.
constexpr double huber_quantile = 0.9;

} // namespace

clutter_screen::clutter_screen(const search_grid& grid) : d_grid(grid)
{
    set_null_space({});
}

void clutter_screen::set_null_space(const matrix<complex>& null_space)
{
    d_null_space = null_space;
    load_floats(live_part(d_grid.steering()), d_steering);
}

matrix<complex> clutter_screen::live_part(const matrix<complex>& vectors) const
{
    if (d_null_space.size() == 0)
        return vectors;
    return vectors - product(d_null_space, product(d_null_space.adjoint(), vectors));
}

bool clutter_screen::factor(const planar_floats& cells, const Eigen::ArrayXf& trains)
{
    simd::column_dots(cells, cells, d_energies);

    const float cap =
        std::max(order_statistic(values(d_energies), huber_quantile), float(d_noise));
    resized(d_weights, cells.cols()) = trains * cap / values(d_energies).max(cap);
    values(d_weights) /= std::max(values(d_weights).sum(), 1e-20F);
    simd::scatter(cells, d_weights, d_factor);
    d_loading = std::max(chosen::screen_loading * d_noise,
                         least_loading * trace(d_factor) / double(cells.rows()));
    d_factor.add_to_diagonal(d_loading);
    return simd::cholesky(d_factor);
}

bool clutter_screen::fit(const planar_floats& cells,
                         const Eigen::ArrayXf& trains,
                         double noise)
{
    d_noise = noise;
    if (!factor(cells, trains))
        return false;
    simd::narrow(d_factor, d_factor32);
    simd::whiten(d_factor32, cells, d_whitened, d_energies);
    resized(d_kept, cells.cols()) =
        (1 - values(d_weights) * values(d_energies)).max(1e-4F);
    simd::invert_adjoint(d_factor, d_inverse_root, d_inverse_diagonal);
    model_texture(noise * (values(d_inverse_diagonal).sum() -
                           double(d_null_space.cols()) / d_loading));

    // Each filter is scaled to a gain of 1 on its whitened steering vector.
    simd::whiten(d_factor32, d_steering, d_filters, d_gains);
    values(d_gains) = values(d_gains).rsqrt();
    for_each_line(d_filters, [&](auto line, index) { line *= values(d_gains); });
    simd::solve(d_factor32, d_filters, d_filters);
    simd::column_dots(d_filters, d_filters, d_noise_shares);
    values(d_noise_shares) *= float(noise);
    simd::multiply_adjoint(d_filters, cells, d_outputs);
    return true;
}

// The energy over the noise's is Gamma distributed, with as many terms as the clutter has
// dimensions. What it spreads beyond that is texture.
void clutter_screen::model_texture(double noise_energy)
{
    auto textures = resized(d_textures, d_kept.cols());
    textures = (values(d_energies) / values(d_kept) - float(noise_energy)).max(0);
    d_model.most_texture = std::max(8 * order_statistic(textures, 0.95), 1e-3F);
    d_model.high_texture = d_model.most_texture / 4;
    const double low = order_statistic(textures, 0.25);
    const auto clipped = textures.min(d_model.most_texture);
    d_model.mean_texture = std::max(clipped.mean(), 1e-3F);

    const double dimensions =
        std::max(0.5, double(d_factor.rows() - d_null_space.cols()) -
                          noise_energy * (1 + d_loading / std::max(d_noise, 1e-290)));
    const double spread = (clipped / d_model.mean_texture - 1).square().mean();
    const double own_share = std::clamp(1 - 1 / (dimensions * spread + 1e-9), 0.0, 1.0);
    d_model.own_share = float(own_share);
    d_model.prior_texture =
        float((1 - own_share) *
              std::min<double>(d_model.mean_texture, low / (1 - 0.7 * own_share)));
    // A target takes one of the dimensions.
    d_model.texture_effective_size =
        float(std::max(dimensions - 1, 0.5) / std::max(own_share, 1e-6));
}

const planar_floats& clutter_screen::margins(double score, float least)
{
    const index count = d_kept.cols();
    d_model.score = float(score);
    d_model.least_margin = least;
    const auto loading = float(1 + d_loading / std::max(d_noise, 1e-290));
    d_margins.resize(d_outputs.rows() / d_grid.points_per_bin(), count, false);
    d_margins.set_zero();
    for (index j = 0; j < d_outputs.rows(); ++j) {
        d_model.noise = d_noise_shares.re()[j];
        d_model.clutter = std::max(1 - loading * d_model.noise, 1e-3F * d_model.noise) /
                          d_model.mean_texture;
        simd::raise_margins(d_model, { d_outputs, j, d_kept, d_weights, d_textures },
                            d_scratch, d_margins.re(j / d_grid.points_per_bin()));
    }
    return d_margins;
}

bool clutter_screen::changes_with_range(index gap) const
{
    constexpr index lags = 6;
    const index count = d_whitened.cols();
    const index far = count / 2;
    if (far < 2 * (gap + lags))
        return false;
    const index dim = d_whitened.rows();
    const auto likeness = [&](index first_lag) {
        double sum = 0;
        for (index lag = first_lag; lag < first_lag + lags; ++lag) {
            const index pairs = count - lag;
            Eigen::ArrayXf re = Eigen::ArrayXf::Zero(pairs);
            Eigen::ArrayXf im = re;
            for (index i = 0; i < dim; ++i) {
                const auto [x, y] =
                    std::pair(values(d_whitened, i), values(d_whitened, dim + i));
                re += x.head(pairs) * x.tail(pairs) + y.head(pairs) * y.tail(pairs);
                im += x.head(pairs) * y.tail(pairs) - y.head(pairs) * x.tail(pairs);
            }
            const auto energies = values(d_energies).max(1e-15F);
            sum += ((re.square() + im.square()) /
                    (energies.head(pairs) * energies.tail(pairs)))
                       .mean();
        }
        return sum;
    };
    return likeness(gap) > chosen::changing_likeness * likeness(far);
}

index clutter_screen::strongest_point(index place) const
{
    index best = 0;
    Eigen::ArrayXd::NullaryExpr(d_outputs.rows(), [&](index j) {
        return std::norm(d_outputs.at(j, place));
    }).maxCoeff(&best);
    return best;
}

Eigen::VectorXcd clutter_screen::whitened(const Eigen::VectorXcd& vector)
{
    load(live_part(vector), d_vector);
    simd::solve_adjoint(d_factor, d_vector, d_vector);
    return to_matrix<complex>(d_vector);
}

auto clutter_screen::locate(const Eigen::VectorXcd& cell, search_point near) -> estimate
{
    const Eigen::VectorXcd target = whitened(cell);
    const auto height = [&](const search_point& point) {
        return std::abs(whitened(d_grid.steering(point)).normalized().dot(target));
    };
    const search_point spacing = d_grid.spacing();
    for (const double reach : { 0.5, 0.15 }) {
        if (spacing.bin > 0)
            near.bin = climb(
                [&](double bin) {
                    return height({ bin, near.beam });
                },
                near.bin, reach * spacing.bin);
        if (spacing.beam > 0)
            near.beam = climb(
                [&](double beam) {
                    return height({ near.bin, beam });
                },
                near.beam, reach * spacing.beam);
    }
    const Eigen::VectorXcd steering = whitened(d_grid.steering(near));
    return { near, steering.dot(target) / steering.squaredNorm() };
}

} // namespace gr::clutter::radar
