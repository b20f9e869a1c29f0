// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/tyler/time_correlation.h"

#include <boost/math/constants/constants.hpp>

namespace gr::clutter::core {

namespace {

constexpr index least_snapshots = 16;
//! Longer windows are transformed in segments, so that the cost stays linear.
constexpr index segment_length = 128;
//! A squared correlation counts from so many times its mean on independent data.
constexpr double significance = 6;

} // namespace

void time_correlation::inspect(tyler_solver& solved)
{
    const training_set& data = solved.data();
    const auto count = double(data.count());
    d_matters = false;
    if (data.count() < least_snapshots)
        return;

    // The diagonals of the hat matrix hold the correlation of the whitened snapshots. The
    // second one shows a real band that lies around a quarter of the sample rate.
    solved.hat_root(d_series);
    const complex next =
        (data.is_undersampled() ? -1.0 : 1.0) * lagged_product(d_series, 1);
    const double strongest =
        std::max(std::norm(next), std::norm(lagged_product(d_series, 2)));
    const double leverage = solved.mean_leverage();
    d_by_chance = (3 - data.parts()) *
                  (count * leverage * (1 - leverage) - solved.unadapted_leverage()) /
                  count;
    const double squared = std::min(1.0, strongest / std::pow(count * leverage, 2));
    const double worth = count * (1 - squared) / (1 + squared);
    const double plenty = std::max(256.0, 32 * double(data.dim()));
    d_matters = strongest > significance * d_by_chance && worth < plenty;
    if (!d_matters)
        return;

    const index segments = (data.count() + segment_length - 1) / segment_length;
    prepare_transform((data.count() + segments - 1) / segments, std::arg(next),
                      d_series.is_complex());
}

double time_correlation::variance_factor(tyler_solver& solved, index length)
{
    // A band's correlation passes through zero, so one empty lag is not its end.
    constexpr index most_empty_lags = 3;
    const index count = solved.data().count();
    if (count < least_snapshots)
        return 1;
    solved.hat_root(d_series);
    double factor = 1;
    for (index lag = 1, last_seen = 0;
         lag < std::min(length, count / 4) && lag <= 2 * last_seen + most_empty_lags;
         ++lag) {
        const double squared = std::norm(lagged_product(d_series, lag));
        if (squared < significance * d_by_chance)
            continue;
        last_seen = lag;
        factor += 2 * (1 - double(lag) / double(length)) * (squared - d_by_chance) /
                  std::pow(double(count - lag) * solved.mean_leverage(), 2);
    }
    return std::min(factor, double(length));
}

//! The transform first shifts the band's centre, `carrier` radians a snapshot, to 0.
void time_correlation::prepare_transform(index length, double carrier, bool is_complex)
{
    if (d_cosines.rows() != length) {
        d_cosines.resize(length, length, false);
        const Eigen::ArrayXd orders =
            Eigen::ArrayXd::LinSpaced(length, 0, double(length - 1));
        for (index k = 0; k < length; ++k) {
            const double angle =
                boost::math::double_constants::pi * (double(k) + 0.5) / double(length);
            values(d_cosines, k) = (angle * orders).cos() * std::sqrt(2 / double(length));
            *d_cosines.re(k) *= std::sqrt(0.5);
        }
    }
    d_transform.resize(length, length, is_complex);
    for_each_line(d_transform, [&](auto line, index i) {
        const index k = i % length;
        const double phase = is_complex ? -carrier * double(k) : 0;
        line = values(d_cosines, k) * (i < length ? std::cos(phase) : std::sin(phase));
    });
}

void time_correlation::measure_terms()
{
    const index count = d_series.cols();
    const index length = d_transform.rows();
    auto energies = resized(d_energies, (count + length - 1) / length * length);
    d_segment.resize(d_series.rows(), length, d_series.is_complex());
    for (index first = 0; first < count; first += length) {
        const index filled = std::min(length, count - first);
        for_each_line(d_segment, [&](auto line, index i) {
            line.head(filled) = values(d_series, i).segment(first, filled);
            line.tail(length - filled).setZero();
        });
        simd::multiply(d_segment, d_transform, d_terms);
        simd::column_dots(d_terms, d_terms, d_scratch);
        energies.segment(first, length) = values(d_scratch);
    }
}

const planar_matrix& time_correlation::leverages(tyler_solver& solved)
{
    if (!d_matters)
        return solved.leverages();
    solved.hat_root(d_series);
    measure_terms();
    if (solved.data().is_undersampled()) {
        // The zeros that fill the last segment have no share in the identity.
        const index length = d_transform.rows();
        auto terms = values(d_energies);
        terms = 1 - terms;
        for (index zero = d_series.cols(); zero < terms.size(); ++zero)
            terms.tail(length) -= values(d_cosines, zero % length).square();
    }
    return d_energies;
}

} // namespace gr::clutter::core
