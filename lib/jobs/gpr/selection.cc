// SPDX-License-Identifier: GPL-3.0-or-later

#include "jobs/gpr/selection.h"

#include "core/detect/suppression.h"
#include "jobs/gpr/constants.h"

namespace gr::clutter::gpr {

namespace {

//! An object in the shade of another is weak at its apex, which lowers its fading.
constexpr double shading = 0.2;

//! Whether its curve is one that a buried cylinder can draw.
bool is_plausible(const echo& one, const echo_model& model)
{
    const setting ground = one.ground(model.ground);
    const double refraction = ground.rays.refraction;
    const bool is_at_limit =
        one.own_refraction && (refraction <= 1.001 * chosen::least_refraction ||
                               refraction >= 0.999 * chosen::most_refraction);
    const double cover = ground.rays.cover(one.body.apex - ground.time_zero(),
                                           one.body.radius / refraction);
    return !is_at_limit && cover > 0;
}

//! The time and the power of an echo at the column nearest to this one.
std::pair<double, double> passing(const echo& one, double column)
{
    const index i = std::clamp<index>(std::lround(column) - one.path.columns.begin, 0,
                                      one.path.columns.size() - 1);
    const bool is_near =
        std::abs(double(one.path.columns.begin + i) - column) < most_half_aperture / 8.0;
    return { one.path.times[i],
             is_near ? std::norm(one.amplitude * one.path.gains[i]) : 0 };
}

//! The share of a wave's power that is left so many periods after its crest.
double fringe(double lag) { return std::exp(-std::pow(lag / (lag < 0 ? 1 : 2), 2)); }

//! How well the curve of `source`, delayed, would explain `one`, over its own curve.
double likeness_to_tail(const echo& source, const echo& one, section& rest)
{
    constexpr int delays = 2;
    const double lag = one.body.apex - passing(source, one.body.column).first;
    put_back(one, rest);
    double most = 0;
    curve delayed = source.path;
    for (int step = -delays; step <= delays; ++step) {
        delayed.times = source.path.times + float(lag + double(step) / rows_per_period);
        most = std::max(most, explained_energy(delayed, rest));
    }
    const double own = explained_energy(one.path, rest);
    rest.add(one.path, -one.amplitude);
    return most / own;
}

//! Whether its curve is clearly sharper than an object's in ground of this index.
bool is_sharper(const echo& one, const setting& shared, double refraction)
{
    const double excess =
        std::log(one.ground(shared).rays.refraction / refraction) + one.pull;
    return excess >
           2 * std::hypot(chosen::refraction_scatter, 1 / std::sqrt(one.information));
}

//! The most power at the apex of `one` from a wave that goes down to one object, across
//! to the other, straight or by way of the surface, and up.
double bounce(const echo& first,
              const echo& second,
              const echo& one,
              const setting& ground,
              bool is_odd)
{
    const ray_geometry& rays = ground.rays;
    const auto leg = [&](const echo& to, double side) {
        const double offset =
            (one.body.column - to.body.column) * ground.step + side * rays.separation / 2;
        return rays.times(Eigen::ArrayXf::Constant(1, float(offset)),
                          to.body.axis_depth(ground))[0] -
               2 * to.body.radius;
    };
    const double side = first.body.column < second.body.column ? -1 : 1;
    const double apart = (first.body.column - second.body.column) * ground.step;
    const auto across = [&](double mirror) {
        return rays.refraction *
               std::hypot(apart, first.body.axis_depth(ground) -
                                     mirror * second.body.axis_depth(ground));
    };
    const double shorter = ground.time_zero() + leg(first, side) + leg(second, -side);
    const double longer = ground.time_zero() + leg(first, -side) + leg(second, side);
    const double power =
        std::abs(first.amplitude * second.amplitude) / std::max(across(1), 1.0);
    // A wide cylinder scatters power in proportion to its radius.
    const double if_wide = chosen::bounce_share_per_radius *
                           std::sqrt(first.body.radius * second.body.radius);
    if (is_odd) {
        const double earliest = shorter + across(1);
        const double latest = std::max(earliest, longer + across(-1));
        return std::max(if_wide, chosen::bounce_share) * power *
               fringe(one.body.apex - std::clamp(one.body.apex, earliest, latest));
    }

    // An echo that looks like an object has to lie just where a bounce has its apex.
    // There the two legs are equally steep.
    const double first_depth =
        first.body.axis_depth(ground) + rays.height * rays.refraction;
    const double second_depth =
        second.body.axis_depth(ground) + rays.height * rays.refraction;
    const double aside = (one.body.column - (first.body.column * second_depth +
                                             second.body.column * first_depth) /
                                                (first_depth + second_depth)) /
                         ground.wavelength();
    const double lag = one.body.apex - (shorter + longer) / 2;
    // From the air all curves are nearly as flat, so there no bounce need look odd.
    const double if_thin =
        rays.height > 0 ? chosen::bounce_share : chosen::usual_bounce_share;
    return std::max(if_wide, if_thin) * power * std::exp(-aside * aside) *
           std::max(fringe(lag - across(1)), fringe(lag - across(-1)));
}

} // namespace

std::vector<echo> objects_among(std::vector<echo> echoes, echo_model& model)
{
    const Eigen::ArrayXf direct = model.rest.mean_trace().abs2();
    const auto is_out = [&](const echo& one) {
        const index row = std::clamp<index>(std::lround(one.body.apex * rows_per_period),
                                            0, direct.size() - 1);
        const bool is_early = one.body.apex < model.ground.crest + 2;
        return !is_plausible(one, model) ||
               (is_early &&
                std::norm(one.amplitude) < chosen::direct_wave_change * direct[row]);
    };
    echoes.erase(std::remove_if(echoes.begin(), echoes.end(), is_out), echoes.end());

    const auto count = index(echoes.size());
    const Eigen::ArrayXd powers = Eigen::ArrayXd::NullaryExpr(
        count, [&](index i) { return double(std::norm(echoes[i].amplitude)); });
    std::vector<index> sources;
    const auto spill = [&](index source) {
        const echo& strong = echoes[source];
        Eigen::ArrayXd spilt = Eigen::ArrayXd::Zero(count);
        for (index i = 0; i < count; ++i) {
            const echo& one = echoes[i];
            if (i == source || powers[i] > powers[source])
                continue;
            const auto [time, power] = passing(strong, one.body.column);
            spilt[i] = chosen::limb_leak * power * fringe(one.body.apex - time);
            const bool is_suspect =
                is_sharper(one, model.ground,
                           strong.ground(model.ground).rays.refraction) ||
                one.energy < chosen::clean_snr * one.noise;
            const bool is_odd =
                is_suspect || std::abs(one.body.fading - strong.body.fading + shading) >
                                  chosen::odd_fading;
            double bounced = 0;
            for (const index other : sources)
                bounced += bounce(strong, echoes[other], one, model.ground, is_odd);
            // The other object may lie past an end of the section.
            echo unseen{ strong.body, {}, {}, strong.amplitude };
            unseen.body.column = 2 * one.body.column - strong.body.column;
            if (unseen.body.column < 0 ||
                unseen.body.column > double(model.rest.columns() - 1))
                bounced += bounce(strong, unseen, one, model.ground, is_odd);
            spilt[i] += bounced;
            const bool is_under = std::abs(one.body.column - strong.body.column) <
                                  model.ground.wavelength();
            if (is_under && one.body.apex > time &&
                (is_suspect ||
                 likeness_to_tail(strong, one, model.rest) > chosen::tail_share))
                spilt[i] += 2 * power;
        }
        sources.push_back(source);
        return spilt;
    };
    std::vector<echo> objects;
    for (const index i : unexplained(powers, spill, 1))
        objects.push_back(echoes[i]);
    return objects;
}

} // namespace gr::clutter::gpr
