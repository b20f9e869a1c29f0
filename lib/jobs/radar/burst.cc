// SPDX-License-Identifier: GPL-3.0-or-later

#include "jobs/radar/burst.h"

#include "core/support/numerics.h"
#include "jobs/radar/constants.h"

#include <boost/math/constants/constants.hpp>

namespace gr::clutter::radar {

namespace {

using namespace boost::math::double_constants;

//! Brings the largest of some samples to about 1.
float gain_for(const burst_view& burst)
{
    const burst_shape& shape = burst.shape;
    float largest = 0;
    for (const index stride : { 1 + shape.cells / 32, index(1) }) {
        for (index cell = 0; cell < shape.cells; cell += stride) {
            const sample value =
                burst.values[cell * burst.cell_step + cell % shape.channels +
                             cell % shape.pulses * burst.pulse_step];
            const float size = std::abs(value.real()) + std::abs(value.imag());
            largest = std::isfinite(size) ? std::max(largest, size) : largest;
        }
        if (largest > 0)
            return std::exp2(-std::max(std::logb(largest), -120.0F));
    }
    return 1;
}

} // namespace

void burst_view::copy_cell(index cell, sample* column) const
{
    const sample* from = values + cell * cell_step;
    const index channels = shape.channels;
    if (pulse_step == channels) {
        std::copy_n(from, shape.dim(), column);
    } else if (channels == 1) {
        Eigen::VectorXcf::Map(column, shape.pulses) =
            Eigen::VectorXcf::Map(from, shape.pulses, Eigen::InnerStride<>(pulse_step));
    } else {
        for (index pulse = 0; pulse < shape.pulses; ++pulse) {
            const sample* const row = from + pulse * pulse_step;
            // Pulses are too far apart for the processor to fetch ahead by itself.
            __builtin_prefetch(row + 2 * channels);
            Eigen::VectorXcf::Map(column + pulse * channels, channels) =
                Eigen::VectorXcf::Map(row, channels);
        }
    }
}

Eigen::ArrayXd dirichlet(double offset, index count, index pulses)
{
    const auto length = double(pulses);
    // The sines turn by steps, and a nudge keeps their ratio at a peak from being 0 / 0.
    constexpr double nudge = 1e-6;
    if (std::abs(offset - std::round(offset)) < nudge)
        offset = std::round(offset) + nudge;
    const complex step = std::polar(1.0, -pi / length);
    complex angle = std::polar(length, pi * offset / length);
    double sine = std::sin(pi * offset);
    Eigen::ArrayXd values(count);
    for (double& value : values) {
        value = sine / angle.imag();
        sine = -sine;
        angle *= step;
    }
    return values;
}

burst_spectra::burst_spectra(const burst_shape& shape, index transmitters)
    : d_shape(shape),
      d_transmitters(transmitters),
      d_plan(shape.pulses, first_bin() - 1)
{
    const auto length = double(pulses());
    // These move the time origin.
    d_plan.factors.resize(transmitters, pulses() + 2, true);
    for (index turn = 0; turn < transmitters; ++turn) {
        const double origin = (length - 1) / 2 - double(turn) / double(transmitters);
        for (index col = 0; col < pulses() + 2; ++col) {
            const auto bin = double(first_bin() - 1 + col);
            const sample factor(
                std::polar(1 / std::sqrt(length), two_pi * bin * origin / length));
            d_plan.factors.re(turn)[col] = factor.real();
            d_plan.factors.im(turn)[col] = factor.imag();
        }
    }
}

void burst_spectra::assign(const burst_view& burst)
{
    d_spectra.resize(burst.shape.cells * channels() + 1, pulses() + 2, true);
    d_powers.resize(pulses(), burst.shape.cells);
    d_peaks.setZero(burst.shape.cells);
    d_has_lost_rows = false;
    d_gain = gain_for(burst);
    if (!transform(burst))
        transform(repaired(burst));
    list_usable_cells();
}

bool burst_spectra::transform(const burst_view& burst)
{
    // So many are still in the cache when their powers are taken.
    constexpr index together = planar_floats::lanes;
    d_is_real = true;
    for (index cell = 0; cell < cells(); ++cell) {
        if (cell % together == 0) {
            const simd::series_run run{
                burst.values,      burst.pulse_step,
                burst.cell_step,   channels(),
                cell * channels(), std::min(cell + together, cells()) * channels()
            };
            d_is_real =
                simd::transform_series(d_plan, run, d_gain, d_spectra) && d_is_real;
        }
        simd::mean_tapered_powers(of_cell(cell), &d_powers(0, cell));
        const float sum = d_powers.col(cell).sum();
        if (d_peaks[cell] >= 0)
            d_peaks[cell] = std::isfinite(sum) ? sum : -1;
    }
    return (d_peaks >= 0).all();
}

burst_view burst_spectra::repaired(const burst_view& burst)
{
    d_repaired.resize(d_shape.dim(), cells());
    for (index cell = 0; cell < cells(); ++cell)
        burst.copy_cell(cell, &d_repaired(0, cell));
    // A pulse or a channel that spoils many cells is cheaper to lose than they are.
    const auto is_sound = (d_gain * d_repaired.array()).abs2() < chosen::most_power;
    const Eigen::ArrayX<index> faults = (!is_sound).rowwise().count();
    const index everywhere = faults.minCoeff();
    for (index row = 0; row < d_repaired.rows(); ++row) {
        if (4 * (faults[row] - everywhere) > cells() - everywhere) {
            d_repaired.row(row).setZero();
            d_has_lost_rows = true;
        }
    }
    for (index cell = 0; cell < cells(); ++cell) {
        const bool is_left =
            ((d_gain * d_repaired.col(cell).array()).abs2() < chosen::most_power).all();
        d_peaks[cell] = is_left ? 0 : -1;
        if (!is_left)
            d_repaired.col(cell).setZero();
    }
    return burst_view::by_cells(d_repaired.data(), burst.shape);
}

// Empty cells among noise were blanked. Where most are empty, there is no noise.
void burst_spectra::list_usable_cells()
{
    const index live = (d_peaks > 0).count();
    const bool are_zeros_data = live > 0 && (d_peaks == 0).count() > live;
    d_usable.clear();
    d_is_usable.resize(cells());
    for (index cell = 0; cell < cells(); ++cell) {
        d_is_usable[cell] = d_peaks[cell] > 0 || (are_zeros_data && d_peaks[cell] == 0);
        if (d_is_usable[cell])
            d_usable.push_back(cell);
    }
    d_rounding = live > 0 ? chosen::rounding_share * d_peaks.maxCoeff() : 1;
}

Eigen::ArrayXcd burst_spectra::turn_phases(double bin) const
{
    Eigen::ArrayXcd phases = Eigen::ArrayXcd::Ones(channels());
    const index receivers = channels() / d_transmitters;
    for (index turn = 1; turn < d_transmitters; ++turn)
        phases.segment(turn * receivers, receivers)
            .setConstant(std::polar(1.0, two_pi * bin * double(turn) /
                                             double(d_transmitters * pulses())));
    return phases;
}

complex burst_spectra::wrap_factor(index channel, index periods) const
{
    const index turn = channel / (channels() / d_transmitters);
    const double sign = periods * (pulses() - 1) % 2 == 0 ? 1 : -1;
    return turn == 0 ? sign
                     : sign * std::polar(1.0, -two_pi * double(periods * turn) /
                                                  double(d_transmitters));
}

matrix<complex> burst_spectra::band(index cell, bin_run bins) const
{
    matrix<complex> result(channels(), bins.count);
    for (index i = 0; i < bins.count; ++i) {
        const index row = row_of(bins.first + i);
        const index periods = (bins.first + i - first_bin() - row) / pulses();
        for (index channel = 0; channel < channels(); ++channel) {
            result(channel, i) =
                get<complex>(d_spectra, cell * channels() + channel, row + 1);
            if (periods != 0)
                result(channel, i) *= wrap_factor(channel, periods);
        }
    }
    return result;
}

void burst_spectra::gather(bin_run bins,
                           const index* cells,
                           index count,
                           planar_floats& columns) const
{
    columns.resize(bins.count * channels(), count, true);
    for (index place = 0, length = 0; place < bins.count; place += length) {
        const index row = row_of(bins.first + place);
        length = std::min(bins.count - place, pulses() - row);
        simd::gather_band({ d_spectra, channels(), cells, row + 1, length, place },
                          columns);
        const index periods = (bins.first + place - first_bin() - row) / pulses();
        for (index line = place * channels();
             periods != 0 && line < (place + length) * channels(); ++line) {
            const sample factor(wrap_factor(line % channels(), periods));
            auto re = values(columns, line);
            auto im = values(columns, columns.rows() + line);
            const Eigen::ArrayXf turned = factor.real() * re - factor.imag() * im;
            im = factor.real() * im + factor.imag() * re;
            re = turned;
        }
    }
}

void burst_spectra::tapered(index cell,
                            index bin,
                            Eigen::Ref<Eigen::VectorXcd> values) const
{
    const index col = row_of(bin) + 1;
    for (index channel = 0; channel < channels(); ++channel) {
        const auto at = [&](index step) {
            return get<complex>(d_spectra, cell * channels() + channel, col + step);
        };
        values[channel] = (at(0) + 0.5 * (at(-1) + at(1))) * (1 / std::sqrt(1.5));
    }
}

matrix<complex> burst_spectra::tone(double bin, bin_run bins) const
{
    const double offset = bin - double(bins.first);
    const Eigen::ArrayXd shape =
        std::sqrt(double(pulses())) * dirichlet(offset, bins.count, pulses());
    Eigen::ArrayXcd phases = turn_phases(offset);
    const Eigen::ArrayXcd step = turn_phases(-1);
    matrix<complex> result(channels(), bins.count);
    for (index i = 0; i < bins.count; ++i, phases *= step)
        result.col(i) = shape[i] * phases;
    return result;
}

void burst_spectra::subtract_tone(index cell,
                                  double bin,
                                  const Eigen::VectorXcd& amplitudes)
{
    const matrix<sample> part =
        (amplitudes.asDiagonal() * tone(bin, { first_bin() - 1, pulses() + 2 }))
            .cast<sample>();
    for (index channel = 0; channel < channels(); ++channel) {
        const index row = cell * channels() + channel;
        values(d_spectra, row) -= part.row(channel).real().array();
        values(d_spectra, d_spectra.rows() + row) -= part.row(channel).imag().array();
    }
}

} // namespace gr::clutter::radar
