// SPDX-License-Identifier: GPL-3.0-or-later

#include "jobs/radar/search_grid.h"

#include "core/support/require.h"
#include "jobs/radar/burst.h"

#include <boost/math/constants/constants.hpp>

namespace gr::clutter::radar {

namespace {

using namespace boost::math::double_constants;

//! Two bins to each side of a target let a fit taper as steeply as a Blackman window.
constexpr index least_margin = 2;
constexpr index least_band = 2 * least_margin + 1;
//! A normalised statistic loses over 1 dB in fewer dimensions...
constexpr index least_dim = 16;
//! ...and gains next to nothing from more.
constexpr index ample_dim = 64;
constexpr index most_bank_values = 1 << 24;

//! The fewer the dimensions, the nearer to 1 the threshold, and the less mismatch passes.
index steps_per_bin(index dim) { return std::clamp<index>((47 + dim) / dim, 2, 12); }

} // namespace

index search_grid::usual_band(const burst_shape& shape)
{
    const index dim = std::clamp(shape.cells / 3, least_dim, ample_dim);
    const index band = std::max(least_band + 1, dim / shape.channels);
    // Bands overlap, so a few of them cost as much as the whole, given cells to train it.
    const bool can_train = shape.dim() <= std::min(2 * shape.cells, 4 * ample_dim);
    return 2 * shape.pulses <= (can_train ? 6 : 3) * band ? shape.pulses : band;
}

search_grid::search_grid(const burst_shape& shape, index band, const radar_array& array)
    : d_shape(shape),
      d_band(std::min(band, shape.pulses)),
      d_margin(is_whole() ? 0 : std::max(least_margin, band / 8)),
      d_scale(shape.channels, array)
{
    require(is_whole() || band >= least_band, "band", band, "at least ", least_band,
            ", or all the pulses");
    d_doppler_steps = shape.pulses > 1 ? steps_per_bin(dim()) : 1;
    d_beam_steps = std::max<index>(
        1, std::lround(std::ceil(d_scale.length() * double(steps_per_bin(dim())))));
    require(dim() <= limits::dim && dim() * bins() * points_per_bin() <= most_bank_values,
            "band", band, "narrower for so many channels and beams");

    for (index step = 0; step < bins() * d_doppler_steps; ++step) {
        const index from_first_bin = step - d_doppler_steps / 2;
        for (index beam = 0; beam < d_beam_steps; ++beam)
            d_points.push_back({ double(from_first_bin) * spacing().bin,
                                 (double(beam) + 0.5) * spacing().beam });
    }
}

search_point search_grid::spacing() const
{
    return { d_shape.pulses > 1 ? 1 / double(d_doppler_steps) : 0,
             d_scale.length() / double(d_beam_steps) };
}

void search_grid::cut(const matrix<complex>& source,
                      index band,
                      matrix<complex>& cells) const
{
    const index pulses = d_shape.pulses;
    const index channels = d_shape.channels;
    const index first = is_whole() ? 0 : band * bins() - d_margin - pulses / 2;
    cells.resize(dim(), source.cols());
    for (index cell = 0; cell < source.cols(); ++cell) {
        for (index bin = 0; bin < d_band; ++bin)
            cells.col(cell).segment(bin * channels, channels) = source.col(cell).segment(
                (first + bin + 2 * pulses) % pulses * channels, channels);
    }
}

Eigen::VectorXcd search_grid::steering(double bin, const Eigen::VectorXcd& channels) const
{
    const index centre = d_shape.pulses / 2;
    const double doppler = (bin - double(centre)) / double(d_shape.pulses);
    Eigen::RowVectorXcd temporal(d_band);
    for (index i = 0; i < d_band; ++i)
        temporal[i] = is_whole() ? std::polar(1.0, two_pi * doppler * double(i))
                                 : leakage(bin - double(i - d_margin), d_shape.pulses);
    return (channels * temporal).reshaped();
}

matrix<complex> search_grid::steering() const
{
    matrix<complex> bank(dim(), d_points.size());
    for (index i = 0; i < bank.cols(); ++i)
        bank.col(i) = steering(d_points[i]);
    return bank;
}

// Rice's formula counts the peaks above a threshold along a continuous axis. A grid has
// at most one for each point, and the error function joins the two limits.
double search_grid::point_pfa(double pfa) const
{
    const auto spare = double(dim() - 1);
    const auto peaks = [](double continuous, double points) {
        return points * std::erf(root_pi / 2 * continuous / points);
    };
    double rate = pfa;
    for (int pass = 0; pass < 3; ++pass) {
        // An estimated covariance about doubles the threshold's odds.
        const double odds = 2 * std::expm1(-std::log(rate) / spare);
        const double per_bin = std::sqrt(third_pi * spare * odds);
        const double across = peaks(per_bin * d_scale.length(), double(d_beam_steps));
        rate = pfa / std::max(1.0, peaks(per_bin, double(d_doppler_steps)) *
                                       std::max(1.0, across) / beams());
    }
    return rate;
}

} // namespace gr::clutter::radar
