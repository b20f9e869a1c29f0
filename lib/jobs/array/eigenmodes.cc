// SPDX-License-Identifier: GPL-3.0-or-later

#include "jobs/array/eigenmodes.h"

#include "core/support/dense.h"
#include "core/support/numerics.h"
#include "core/support/require.h"

#include <algorithm>

namespace gr::clutter::array {

namespace {

//! The Tracy-Widom law's point that one in a thousand exceeds.
constexpr double tracy_widom_point = 1.31;
//! Of the median channel's power.
constexpr double quiet_share = 0.2;

//! Whether a channel has nothing in common with any other, as without its antenna.
bool is_deaf(matrix_in<complex> covariance, index channel, double snapshots)
{
    const double by_chance = std::clamp(10 / snapshots, 0.01, 0.5);
    const auto powers = covariance.diagonal().real().array();
    return (covariance.col(channel).array().abs2() > by_chance * powers[channel] * powers)
               .count() <= 1;
}

} // namespace

double dead_power(const Eigen::ArrayXd& powers)
{
    return std::max(0.0, 1e-6 * median(powers));
}

status_flags eigenmodes::assign(matrix_in<complex> covariance,
                                double precision,
                                std::optional<double> snapshots)
{
    d_channels.clear();
    if (!covariance.allFinite() || !is_usable(covariance.diagonal().real().maxCoeff()))
        return status::no_estimate;
    choose_channels(covariance, snapshots);

    d_precision = precision;
    d_covariance = covariance(d_channels, d_channels);
    d_noise.setOnes(d_covariance.rows());
    d_analysis.setZero(covariance.rows(), d_covariance.rows());
    decompose();
    return size() < covariance.rows() ? status::rank_deficient : status::ok;
}

void eigenmodes::choose_channels(matrix_in<complex> covariance,
                                 std::optional<double> snapshots)
{
    const auto powers = covariance.diagonal().real();
    const double least = dead_power(powers);
    // By the lower median, since good channels must not pass for quiet beside noisy ones.
    Eigen::ArrayXd sorted = powers;
    std::sort(sorted.begin(), sorted.end());
    const double quiet = quiet_share * sorted[(sorted.size() - 1) / 2];
    for (index i = 0; i < powers.size(); ++i) {
        if (powers[i] > least &&
            !(snapshots && powers[i] < quiet && is_deaf(covariance, i, *snapshots)))
            d_channels.push_back(i);
    }

    const auto difference = [&](index i, index j) {
        return 1 - std::norm(covariance(i, j)) / (powers[i] * powers[j]);
    };
    constexpr double rounding = 3e-7;
    std::vector<index> single;
    for (const index i : d_channels) {
        if (std::none_of(d_channels.begin(), d_channels.end(),
                         [&](index j) { return j != i && difference(i, j) < rounding; }))
            single.push_back(i);
    }
    // One of two twins is wrongly placed, and nothing tells which. But a strong source
    // makes all channels alike, and that is no fault.
    if (single.size() >= 2 && difference(single[0], single[1]) > 30 * rounding)
        d_channels = single;
}

void eigenmodes::decompose()
{
    const Eigen::VectorXd gains = d_noise.rsqrt();
    auto [powers, modes] = hermitian_spectrum<complex>(gains.asDiagonal() * d_covariance *
                                                       gains.asDiagonal());
    d_powers = powers.cwiseMax(d_precision * powers.cwiseAbs().sum());
    d_modes = std::move(modes);
    for (index i = 0; i < size(); ++i)
        d_analysis.row(d_channels[i]) = gains[i] * d_modes.row(i);
}

// Kritchman and Nadler's test of the largest eigenvalue that is left.
index eigenmodes::count_above_noise(double snapshots) const
{
    index sources = 0;
    for (; sources + 1 < size(); ++sources) {
        const double count = std::max(1.0, snapshots - double(sources));
        const double rows = std::sqrt(double(size() - sources));
        const double sum = std::sqrt(count) + rows;
        const double edge =
            sum * (sum + tracy_widom_point * std::cbrt(1 / std::sqrt(count) + 1 / rows));
        // The mean holds the eigenvalue under test, so a small array's bound is the sum.
        const double most = 0.98 * double(size() - sources);
        if (d_powers[sources] < std::min(edge / count, most) * noise(sources) ||
            count < 2)
            break;
    }
    return sources;
}

bool eigenmodes::can_fit_noise(index sources) const
{
    return sources < size() && (size() - sources) * (size() - sources) > size();
}

// Factor analysis by Fisher scoring in the logarithms of the noise powers.
void eigenmodes::fit_noise(index sources, double snapshots)
{
    constexpr int most_steps = 6;
    constexpr double longest_step = 1;

    if (sources == 0) {
        d_noise = d_covariance.diagonal().real().array().max(0);
        return decompose();
    }

    definite_matrix<double> information;
    for (int steps = 0; steps < most_steps; ++steps) {
        const auto rest = d_modes.rightCols(size() - sources);
        const Eigen::VectorXd excess =
            (d_powers.tail(rest.cols()) / noise(sources)).array().log();
        if (!information.factor(product(rest, rest.adjoint()).cwiseAbs2(),
                                1e-3 + 1 / snapshots))
            return;
        const Eigen::ArrayXd step = information.solve(rest.cwiseAbs2() * excess);
        const double length = step.abs().maxCoeff();
        d_noise *= (step * std::min(1.0, longest_step / length)).exp();
        decompose();
        if (length < 0.1)
            return;
    }
}

} // namespace gr::clutter::array
