// SPDX-License-Identifier: GPL-3.0-or-later

#include "jobs/radar/burst.h"

#include "core/support/numerics.h"
#include "core/support/random.h"
#include "core/support/require.h"

#include <boost/math/constants/constants.hpp>
#include <boost/math/special_functions/sinc.hpp>

namespace gr::clutter::radar {

complex leakage(double offset, index pulses)
{
    using boost::math::double_constants::pi;
    const auto length = double(pulses);
    offset = std::remainder(offset, length);
    return std::sqrt(length) * boost::math::sinc_pi(pi * offset) /
           boost::math::sinc_pi(pi * offset / length) *
           std::polar(1.0, pi * offset * (length - 1) / length);
}

usable_burst::usable_burst(const burst_shape& shape) : d_shape(shape) {}

void usable_burst::assign(matrix_in<complex> burst)
{
    d_cells = burst;
    d_has_lost_rows = false;
    // A pulse or a channel that spoils many cells is cheaper to lose than they are.
    if (!d_cells.allFinite()) {
        const Eigen::ArrayX<index> faults =
            (!d_cells.array().isFinite()).rowwise().count();
        const index everywhere = faults.minCoeff();
        for (index row = 0; row < d_cells.rows(); ++row) {
            if (4 * (faults[row] - everywhere) > d_cells.cols() - everywhere) {
                d_cells.row(row).setZero();
                d_has_lost_rows = true;
            }
        }
    }
    d_places.clear();
    for (index cell = 0; cell < burst.cols(); ++cell) {
        if (is_usable(d_cells.col(cell).squaredNorm())) {
            d_cells.col(static_cast<index>(d_places.size())) = d_cells.col(cell);
            d_places.push_back(cell);
        }
    }
    d_cells.conservativeResize(Eigen::NoChange, static_cast<index>(d_places.size()));
    d_is_real = d_cells.imag().isZero(0);
    transform();
    measure_powers();
}

void usable_burst::transform()
{
    d_spectra = d_cells;
    if (d_shape.pulses == 1)
        return;
    Eigen::VectorXcd pulses(d_shape.pulses);
    Eigen::VectorXcd bins(d_shape.pulses);
    constexpr double rounding = 1e-12;
    random_source random(0);
    const double scale = 1 / std::sqrt(double(d_shape.pulses));
    for (auto cell : d_spectra.colwise()) {
        for (index channel = 0; channel < d_shape.channels; ++channel) {
            const auto rows = Eigen::seqN(channel, d_shape.pulses, d_shape.channels);
            pulses = cell(rows);
            d_fft.fwd(bins.data(), pulses.data(), d_shape.pulses);
            // Without noise a bin can be exactly zero, and would pass for a dead channel.
            if (bins.cwiseAbs2().minCoeff() == 0)
                bins += rounding * pulses.norm() *
                        random.gaussian_matrix<complex>(d_shape.pulses, 1);
            cell(rows) = scale * bins;
        }
    }
}

auto usable_burst::spectrum(index cell, index bin) const
{
    const index pulses = d_shape.pulses;
    const index row = (bin - pulses / 2 + 2 * pulses) % pulses * d_shape.channels;
    return Eigen::Map<const Eigen::VectorXcd>(&d_spectra(row, cell), d_shape.channels);
}

//! Among the bins, a Hann window takes half of each neighbour away.
auto usable_burst::tapered(index cell, index bin) const
{
    const double taper = d_shape.pulses > 2 ? 0.5 : 0;
    return spectrum(cell, bin) -
           taper * (spectrum(cell, bin - 1) + spectrum(cell, bin + 1));
}

void usable_burst::measure_powers()
{
    d_powers.resize(d_shape.pulses, d_spectra.cols());
    for (index cell = 0; cell < d_spectra.cols(); ++cell) {
        for (index bin = 0; bin < d_shape.pulses; ++bin)
            d_powers(bin, cell) = tapered(cell, bin).squaredNorm();
    }
}

double usable_burst::range_correlation(index lag) const
{
    constexpr index most_bins = 16;
    constexpr index most_cells = 512;
    std::vector<double> correlations;
    const index cells = d_spectra.cols();
    for (index bin = 0; bin < d_shape.pulses;
         bin += 1 + (d_shape.pulses - 1) / most_bins) {
        complex sum = 0;
        double pairs = 0;
        for (index k = lag; k < cells; k += 1 + cells / most_cells, ++pairs)
            sum +=
                tapered(k - lag, bin).dot(tapered(k, bin)) /
                std::max(std::sqrt(d_powers(bin, k - lag)) * std::sqrt(d_powers(bin, k)),
                         1e-300);
        correlations.push_back(std::abs(sum) / pairs);
    }
    return median(Eigen::ArrayXd::Map(correlations.data(), index(correlations.size())));
}

auto usable_burst::tone_at(index cell, index bin) const -> tone
{
    const index pulses = d_shape.pulses;
    const auto height = [&](index step) {
        return std::sqrt(d_powers((bin + step + pulses) % pulses, cell));
    };
    // This interpolation is exact for a Hann window.
    const double offset =
        2 * (height(1) - height(-1)) / (height(-1) + 2 * height(0) + height(1));
    const complex gain = leakage(offset, pulses) - 0.5 * (leakage(offset - 1, pulses) +
                                                          leakage(offset + 1, pulses));
    return { double(bin) + offset, tapered(cell, bin) / gain };
}

} // namespace gr::clutter::radar
