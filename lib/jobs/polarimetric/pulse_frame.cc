// SPDX-License-Identifier: GPL-3.0-or-later

#include "jobs/polarimetric/pulse_frame.h"

#include "core/support/require.h"
#include "jobs/polarimetric/constants.h"

#include <boost/math/statistics/univariate_statistics.hpp>

#include <utility>

namespace gr::clutter::polarimetric {

namespace {

using boost::math::statistics::median;

//! With fewer cells, a target could be most of them.
constexpr index least_cells_to_weigh = 8;

index lags_for(index pulses) { return std::clamp<index>(pulses / 5, 1, 8); }

//! Whether the pulse is loud with the sidelobes of one cell's brief echo.
bool holds_a_flash(const Eigen::MatrixXd& powers, index pulse, double level)
{
    index cell = 0;
    const double peak = powers.col(pulse).maxCoeff(&cell);
    const auto echo = powers.row(cell).array();
    return peak > chosen::flash * level &&
           2 * (echo * chosen::loud < peak).count() >= echo.size();
}

//! Which channels have a finite value other than zero anywhere.
std::array<bool, polarisations> live_channels(matrix_in<complex> pulses, index channels)
{
    std::array<bool, polarisations> is_live{};
    for (index channel = 0; channel < channels; ++channel)
        for (index pulse = 0; pulse < pulses.cols() && !is_live[channel]; ++pulse)
            for (index row = channel; row < pulses.rows(); row += channels)
                is_live[channel] |= is_usable(std::norm(pulses(row, pulse)));
    return is_live;
}

} // namespace

void pulse_frame::assign(matrix_in<complex> pulses,
                         index channels,
                         polarimetric_image& image)
{
    const index count = pulses.cols();
    const auto is_live = live_channels(pulses, channels);
    d_values.resize(polarisations * count, d_cells);
    d_is_usable.resize(d_cells, count);
    image.raw_powers.resize(d_cells, count);
    d_silent_cells = 0;
    for (index cell = 0; cell < d_cells; ++cell) {
        bool is_silent = true;
        for (index pulse = 0; pulse < count; ++pulse) {
            auto snapshot =
                d_values.col(cell).segment<polarisations>(polarisations * pulse);
            for (index channel = 0; channel < polarisations; ++channel)
                snapshot[channel] =
                    is_live[channel] ? pulses(cell * channels + channel, pulse) : 0;
            const double power = snapshot.squaredNorm();
            is_silent &= power == 0;
            d_is_usable(cell, pulse) = is_usable(power);
            image.raw_powers(cell, pulse) = is_usable(power) ? power : 0;
            if (!is_usable(power))
                snapshot.setZero();
        }
        d_silent_cells += is_silent ? 1 : 0;
    }
    image.bad_snapshots = d_is_usable.size() - d_is_usable.count();
    image.status = status::ok;
    if (image.bad_snapshots > 0)
        image.status |= status::dropped_snapshots;
    if (!d_is_usable.rowwise().any().all())
        image.status |= status::bad_cells;
    if (!d_is_usable.any())
        image.status |= status::no_estimate;
    else if (std::count(is_live.begin(), is_live.end(), true) < channels)
        image.status |= status::rank_deficient;
    weigh_down_loud_pulses(image.raw_powers);
}

void pulse_frame::weigh_down_loud_pulses(const Eigen::MatrixXd& powers)
{
    d_weights.setZero(powers.cols());
    for (index pulse = 0; pulse < pulses(); ++pulse) {
        const auto column = powers.col(pulse);
        d_sorted.clear();
        std::remove_copy(column.begin(), column.end(), std::back_inserter(d_sorted), 0.0);
        if (static_cast<index>(d_sorted.size()) >= least_cells_to_weigh)
            d_weights[pulse] = median(d_sorted);
    }
    d_sorted.clear();
    std::remove_copy(d_weights.begin(), d_weights.end(), std::back_inserter(d_sorted),
                     0.0);
    const double usual = d_sorted.empty() ? 0 : median(d_sorted);
    for (index pulse = 0; pulse < pulses(); ++pulse) {
        const double level = std::exchange(d_weights[pulse], 1);
        if (level > chosen::loud * usual && !holds_a_flash(powers, pulse, level)) {
            d_weights[pulse] = usual / level;
            d_values.middleRows<polarisations>(polarisations * pulse) *= d_weights[pulse];
        }
    }
}

void pulse_frame::measure(index first,
                          index last,
                          std::vector<cell_moments>& moments) const
{
    for (index cell = first; cell < last; ++cell) {
        cell_matrix sum = cell_matrix::Zero();
        double count = 0;
        const auto values = pulses_of(cell);
        for (index pulse = 0; pulse < pulses(); ++pulse) {
            if (d_is_usable(cell, pulse)) {
                sum.noalias() += values.col(pulse) * values.col(pulse).adjoint();
                ++count;
            }
        }
        if (is_usable(std::real(sum.trace())))
            moments.push_back({ cell, count, sum / count });
    }
}

double pulse_frame::redundancy(index cell, const cell_filter& filter)
{
    load(filter.lazyProduct(pulses_of(cell)), d_waveform);
    simd::column_dots(d_waveform, d_waveform, d_energies);
    // One value's energy varies too much to stand for itself.
    const auto is_usable = d_is_usable.row(cell).transpose().cast<double>();
    core::values(d_energies) =
        is_usable * (core::values(d_energies).sum() / is_usable.sum());
    d_correlation.assign(d_waveform, d_energies, 1);
    return d_correlation.variance_factor(lags_for(pulses()));
}

double pulse_frame::unfaded_share(double redundancy, double pulses)
{
    return std::max(redundancy - 1, 0.0) /
           double(2 * lags_for(static_cast<index>(pulses)));
}

double pulse_frame::redundancy_error(double pulses)
{
    return 2 * std::sqrt(double(lags_for(static_cast<index>(pulses)))) / pulses;
}

double pulse_frame::waveform(index cell,
                             const cell_filter& filter,
                             Eigen::RowVectorXcd& out) const
{
    out.noalias() = filter.lazyProduct(pulses_of(cell));
    double energy = 0;
    double weight = 0;
    for (index pulse = 0; pulse < pulses(); ++pulse) {
        if (!d_is_usable(cell, pulse))
            out[pulse] = 0;
        energy += std::norm(out[pulse]);
        weight += d_is_usable(cell, pulse) ? d_weights[pulse] * d_weights[pulse] : 0;
        out[pulse] /= d_weights[pulse];
    }
    return energy / weight;
}

} // namespace gr::clutter::polarimetric
