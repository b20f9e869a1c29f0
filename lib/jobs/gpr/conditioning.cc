// SPDX-License-Identifier: GPL-3.0-or-later

#include "jobs/gpr/conditioning.h"

namespace gr::clutter::gpr {

namespace {

//! Bounds the gain where a simulation or a mute leaves nothing at all.
constexpr double least_amplitude_share = 1e-4;
constexpr double least_amplitude = 1e-100;

} // namespace

void remove_background(radargram& window, gpr_background kind)
{
    if (kind == gpr_background::none)
        return;
    for (index tick = 0; tick < window.ticks(); ++tick) {
        const Eigen::ArrayXcd row = window.values(tick, window.live).transpose();
        const complex flat = kind == gpr_background::mean
                                 ? row.mean()
                                 : complex(median(row.real()), median(row.imag()));
        window.values(tick, window.live) -= flat;
    }
}

radargram with_gain(radargram window, double periods)
{
    const image<double> amplitudes = window.values.abs2().sqrt();
    const double floor = least_amplitude_share * amplitudes.maxCoeff() + least_amplitude;
    Eigen::ArrayXd levels(window.ticks());
    for (index tick = 0; tick < window.ticks(); ++tick)
        levels[tick] =
            std::log(median(amplitudes(tick, window.live).transpose()) + floor);
    if (periods > 0)
        levels = moving_mean(levels, index(period * periods) / 2);
    else
        levels.setConstant(levels.mean());
    for (index tick = 0; tick < window.ticks(); ++tick)
        window.values.row(tick) *= std::exp(-levels[tick]);
    return window;
}

} // namespace gr::clutter::gpr
