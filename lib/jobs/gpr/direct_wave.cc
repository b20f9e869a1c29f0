// SPDX-License-Identifier: GPL-3.0-or-later

#include "jobs/gpr/direct_wave.h"

#include "core/support/special_functions.h"
#include "jobs/gpr/constants.h"

#include <boost/math/special_functions/hankel.hpp>

namespace gr::clutter::gpr {

namespace {

//! Antennas of unknown separation still hear each other from somewhere.
constexpr double least_separation = 0.03;

//! H(2 pi f distance) of the second kind, at the frequencies of a pulse.
Eigen::ArrayXcd hankel(int order, double distance)
{
    return pulse_frequencies().unaryExpr([&](double frequency) {
        return frequency > 0 ? boost::math::cyl_hankel_2(
                                   order, 2 * pi * frequency * distance, in_double())
                             : complex();
    });
}

//! The field of a line source at the other antenna, but for the surface's echo.
Eigen::ArrayXcd direct_field(const ray_geometry& rays)
{
    const double distance = std::max(rays.separation, least_separation);
    if (rays.height > 0)
        return hankel(0, distance);
    const double n = rays.refraction;
    return (hankel(1, distance) - n * hankel(1, n * distance)) /
           pulse_frequencies().max(1e-9);
}

//! The mean trace before some time, and models of it at any delay.
class early_trace
{
public:
    early_trace(const section& data, double until)
        : d_trace(data.mean_trace().cast<complex>()),
          d_weights(
              std::clamp<index>(index(until * rows_per_period) + 1, 1, d_trace.size()))
    {
        d_trace = d_trace.head(d_weights.size()).eval();
        for (index row = 0; row < d_trace.size(); ++row) {
            const double time = double(row) / rows_per_period;
            d_weights[row] = data.gain_at(float(time)) > 0
                                 ? std::clamp(2 * (until - time), 0.0, 1.0)
                                 : 0;
        }
    }

    //! A waveform as synthesise() gives it, at the rows, if its time 0 is at `time`.
    Eigen::ArrayXcd placed(const Eigen::ArrayXcd& waveform, double time) const
    {
        Eigen::ArrayXcd values = Eigen::ArrayXcd::Zero(d_trace.size());
        const pulse::place at{ float(time) };
        for (index tap = std::max<index>(0, -at.first_row);
             tap < pulse::taps && at.first_row + tap < values.size(); ++tap)
            values[at.first_row + tap] = waveform[tap * pulse::phases + at.phase];
        return values;
    }

    double misfit(const Eigen::ArrayXcd& model) const
    {
        return 1 - std::norm((d_weights * model.conjugate() * d_trace).sum()) /
                       ((d_weights * model.abs2()).sum() *
                            (d_weights * d_trace.abs2()).sum() +
                        1e-100);
    }

private:
    Eigen::ArrayXcd d_trace;
    Eigen::ArrayXd d_weights;
};

} // namespace

void level_direct_wave(Eigen::ArrayXXcf& values,
                       const std::vector<index>& live,
                       double crest)
{
    // Echoes come after the crest, so the change is measured before it.
    const Eigen::ArrayXf lags =
        Eigen::ArrayXf::LinSpaced(values.rows(), 0, float(values.rows() - 1)) /
            rows_per_period -
        float(crest);
    const Eigen::ArrayXcf usual = values(Eigen::indexing::all, live).rowwise().mean();
    const Eigen::ArrayXcf start = usual * (-2 * lags).min(1).max(0);
    const Eigen::ArrayXcf whole =
        usual * (2 * (float(chosen::direct_wave_tail) - lags)).min(1).max(0);
    const float energy = (start.conjugate() * usual).sum().real();
    for (const index column : live) {
        const cfloat change =
            (start.conjugate() * (values.col(column) - usual)).sum() / energy;
        // A small change may be the fringe of a shallow echo.
        if (std::abs(change) > chosen::steady_direct_wave)
            values.col(column) -=
                change * (1 - float(chosen::steady_direct_wave) / std::abs(change)) *
                whole;
    }
}

direct_wave_fit fit_direct_wave(const section& data,
                                const setting& ground,
                                bool is_height_given,
                                double until)
{
    constexpr double time_step = 1.0 / 64;
    constexpr double height_step = 1.0 / 64;
    const early_trace early(data, until);
    const ray_geometry& rays = ground.rays;
    const bool is_raised = rays.height > 0;
    const index delays =
        ground.is_zero_given ? 0 : index(chosen::time_zero_reach / time_step);
    const index heights =
        is_raised && !is_height_given ? index(chosen::height_reach / height_step) : 0;
    const Eigen::ArrayXcd direct = direct_field(rays);

    direct_wave_fit best{ ground.crest, rays.height, 1 };
    // An echo has spread twice and been scattered, which tilts its spectrum.
    for (const double tilt : chosen::source_tilts) {
        const Eigen::ArrayXcd source =
            data.pulse().spectrum() * pulse_frequencies().max(1e-9).pow(tilt);
        const Eigen::ArrayXcd first = synthesise(
            source * direct *
            (complex(0, 2 * pi * rays.direct_lag()) * pulse_frequencies()).exp());
        // The field of the mirror image, far from it and but for its delay.
        const Eigen::ArrayXcd second = synthesise(
            source * pulse_frequencies().max(1e-9).rsqrt() * std::polar(1 / pi, pi / 4));
        for (index delay = -delays; delay <= delays; ++delay) {
            const double crest = ground.crest + double(delay) * time_step;
            const double zero = ground.time_zero() + double(delay) * time_step;
            const Eigen::ArrayXcd alone = early.placed(first, zero + rays.direct_lag());
            for (index rise = -heights; rise <= heights; ++rise) {
                const double height = rays.height + double(rise) * height_step;
                if (heights > 0 && height < chosen::least_height)
                    continue;
                double misfit = 0;
                if (is_raised) {
                    const double range = std::hypot(rays.separation, 2 * height);
                    const double cosine = 2 * height / range;
                    const double inside = std::sqrt(rays.refraction * rays.refraction -
                                                    1 + cosine * cosine);
                    const Eigen::ArrayXcd surface =
                        early.placed(second, zero + range) *
                        ((cosine - inside) / (cosine + inside) / std::sqrt(range));
                    // Antennas that are shielded from each other hear more of the
                    // surface.
                    misfit = early.misfit(alone + surface);
                    for (const double shielding : chosen::shieldings)
                        misfit = std::min(misfit,
                                          chosen::shielding_penalty *
                                              early.misfit(alone + shielding * surface));
                } else {
                    misfit = early.misfit(alone);
                }
                if (misfit < best.misfit)
                    best = { crest, height, misfit };
            }
        }
    }
    return best;
}

std::optional<double> height_of_steady_echo(const section& data, const setting& ground)
{
    const Eigen::ArrayXf envelope = data.mean_trace().abs();
    const index direct = std::lround(ground.crest * rows_per_period);
    const index first = direct + 2 * index(rows_per_period);
    if (direct < 0 || first >= envelope.size())
        return std::nullopt;
    index row = 0;
    const float strongest = envelope.tail(envelope.size() - first).maxCoeff(&row);
    if (row == 0 || strongest < chosen::least_surface_share * envelope[direct])
        return std::nullopt;
    const double range =
        double(first + row - direct) / rows_per_period + ground.rays.separation;
    return std::sqrt(range * range - std::pow(ground.rays.separation, 2)) / 2;
}

} // namespace gr::clutter::gpr
