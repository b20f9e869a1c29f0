// SPDX-License-Identifier: GPL-3.0-or-later

#include "jobs/gpr/echo_model.h"

#include "jobs/gpr/constants.h"
#include "jobs/gpr/direct_wave.h"

namespace gr::clutter::gpr {

namespace {

//! A known ground saves a search over about six that can be told apart.
constexpr double known_ground_gain = 0.8;
//! A flatter curve is far more often the crest of a layer than an object in snow.
constexpr double crest_refraction = 1.5;

bool is_weaker(const echo& one, const echo& other) { return one.energy < other.energy; }

/*!
 * The share of an echo's limbs that is left in the sum of all echoes.
 * A row of echoes can add up to any layer, but then their limbs cancel.
 */
double limb_support(const echo& one, const section& whole, const section& rest)
{
    const Eigen::ArrayXf moveouts = one.path.times - float(one.body.apex);
    const Eigen::ArrayXcf limbs = (moveouts > float(chosen::limb_moveout))
                                      .select(one.amplitude * one.path.gains, 0);
    const projection seen = whole.project(one.path);
    const float modelled = (limbs.abs2() * seen.energy).sum();
    return modelled > 0
               ? (limbs.conjugate() * (seen.value - rest.project(one.path).value))
                         .sum()
                         .real() /
                     modelled
               : 1;
}

} // namespace

bool echo_model::is_taken(const cylinder& body, const echo* except) const
{
    return std::any_of(echoes.begin(), echoes.end(), [&](const echo& other) {
        return &other != except && (except == nullptr || !is_weaker(other, *except)) &&
               is_same_place(body, other.body, ground);
    });
}

void echo_model::pursue(std::vector<echo> candidates,
                        double least,
                        double least_snr,
                        std::size_t most)
{
    // A smaller loss of energy is not worth a new place in the queue.
    constexpr double fallen = 0.9;
    std::make_heap(candidates.begin(), candidates.end(), is_weaker);
    while (!candidates.empty() && echoes.size() < most &&
           candidates.front().energy > least) {
        std::pop_heap(candidates.begin(), candidates.end(), is_weaker);
        echo one = std::move(candidates.back());
        candidates.pop_back();
        if (is_taken(one.body))
            continue;
        // Its energy is from before the latest echoes were taken out.
        const double before = one.energy;
        propose(one, rest, ground);
        if (!candidates.empty() &&
            one.energy < fallen * std::min(before, candidates.front().energy)) {
            candidates.push_back(std::move(one));
            std::push_heap(candidates.begin(), candidates.end(), is_weaker);
            continue;
        }
        if (one.energy < std::max(least, least_snr * one.noise))
            continue;
        take_out(one, rest);
        put_back(one, rest);
        fit(one, rest, ground, freedom::place, 1);
        take_out(one, rest);
        echoes.push_back(std::move(one));
    }
}

void echo_model::refit(freedom free, int steps)
{
    for (echo& one : echoes) {
        put_back(one, rest);
        fit(one, rest, ground, free, steps);
        take_out(one, rest);
    }
    drop_if([&](const echo& one) {
        return is_taken(one.body, &one) ||
               one.body.apex < ground.crest + chosen::least_echo_lag;
    });
}

void echo_model::drop_if(const std::function<bool(const echo&)>& is_unwanted)
{
    std::vector<echo> kept;
    for (const echo& one : echoes) {
        if (is_unwanted(one))
            put_back(one, rest);
        else
            kept.push_back(one);
    }
    echoes = std::move(kept);
    rest.update_background();
}

void echo_model::test(const shrinkage_setting& shrinkage)
{
    if (echoes.empty())
        return;
    const curve_detector detector(rest, shrinkage);
    section whole = rest;
    for (const echo& one : echoes)
        put_back(one, whole);
    for (echo& one : echoes) {
        one.kept = kept_share(one, rest);
        one.significance = limb_support(one, whole, rest) > chosen::least_limb_support
                               ? detector.significance(one, ground)
                               : 0;
    }

    // Tests that are less likely to hold an object get less of the false alarms.
    const bool is_ground_known = known.refraction || has_clear_echo();
    for (echo& one : echoes) {
        const double oddness =
            std::log(one.ground(ground).rays.refraction / chosen::usual_refraction) /
            chosen::tested_refraction_spread;
        if (one.own_refraction || !is_ground_known)
            one.significance -= oddness * oddness / 2 / std::log(10);
        else if (one.significance > 0)
            one.significance += known_ground_gain;
        if ((one.own_refraction || !known.refraction) &&
            one.ground(ground).rays.refraction < crest_refraction)
            one.significance /= 2;
        if (std::min(one.body.column - double(rest.live().front()),
                     double(rest.live().back()) - one.body.column) <
            ground.wavelength() / 2)
            one.significance -= chosen::end_penalty;
    }
}

bool echo_model::has_clear_echo() const
{
    return std::any_of(echoes.begin(), echoes.end(), [](const echo& one) {
        return !one.own_refraction && one.significance > chosen::clear_significance;
    });
}

bool echo_model::teaches(const echo& one) const
{
    const auto is_significant = [](const echo& any) {
        return any.significance > chosen::teaching_significance;
    };
    return is_significant(one) &&
           std::none_of(echoes.begin(), echoes.end(), [&](const echo& other) {
               return is_significant(other) &&
                      (one.energy < chosen::teaching_energy_share * other.energy ||
                       one.significance <
                           chosen::teaching_significance_share * other.significance);
           });
}

void echo_model::learn_refraction()
{
    if (known.refraction)
        return;
    double weights = std::pow(chosen::refraction_spread, -2);
    double pulls = weights * std::log(chosen::usual_refraction / ground.rays.refraction);
    bool has_votes = false;
    for (const echo& one : echoes) {
        if (one.own_refraction || !teaches(one))
            continue;
        // As for Student's t, an echo that asks for much more than its error counts less.
        const double weight =
            1 / (1 / one.information + std::pow(chosen::refraction_scatter, 2) +
                 one.pull * one.pull / 4);
        weights += weight;
        pulls += weight * one.pull;
        has_votes = true;
    }
    if (!has_votes)
        return;
    constexpr double longest_step = 0.1;
    const double before = ground.rays.refraction;
    ground.rays.refraction = std::clamp(
        before * std::exp(std::clamp(pulls / weights, -longest_step, longest_step)),
        chosen::least_refraction, chosen::most_refraction);
    for (echo& one : echoes) {
        if (one.own_refraction)
            continue;
        const Eigen::Array3d change =
            one.following * std::log(ground.rays.refraction / before);
        one.body.apex += change[0];
        one.body.radius += change[2];
        one.body.fading += change[1];
    }
}

void echo_model::learn_fading()
{
    double weights = 1;
    double sum = setting::usual_fading;
    for (const echo& one : echoes) {
        const double weight = teaches(one) ? 1 : 0;
        weights += weight;
        sum += weight * one.body.fading;
    }
    ground.fading = sum / weights;
}

void echo_model::learn_pulse()
{
    pulse::waveform sums = pulse::waveform::Zero();
    double weights = 0;
    for (const echo& one : echoes) {
        if (!teaches(one))
            continue;
        const double trust = 1 / (one.noise + one.energy / chosen::most_pulse_weight);
        rest.accumulate(one.path, one.amplitude * float(trust), sums);
        weights += trust * std::norm(one.amplitude) *
                   (one.path.gains * one.path.times.unaryExpr(
                                         [&](float time) { return rest.gain_at(time); }))
                       .abs2()
                       .sum();
    }
    if (weights == 0)
        return;
    for (const echo& one : echoes)
        put_back(one, rest);
    pulse learnt = rest.pulse();
    const double delay = learnt.reshape(
        learnt.shape() +
        sums * float(pulse::phases / (weights + chosen::prior_pulse_weight)));
    rest.set_pulse(learnt);
    for (echo& one : echoes) {
        one.body.apex += delay;
        one.path.times += float(delay);
        // The pulse's phase at its crest is 0 again.
        one.amplitude *= std::polar(1.0F, float(2 * pi * learnt.carrier() * delay));
        rest.add(one.path, -one.amplitude);
    }
    rest.update_background();
}

setting echo_model::from_envelope() const
{
    setting start = ground;
    start.crest = known.crest;
    return start;
}

double echo_model::direct_wave_end() const
{
    const ray_geometry& rays = ground.rays;
    return from_envelope().time_zero() +
           (rays.height > 0 ? rays.apex_time(0) : rays.direct_lag()) +
           chosen::direct_wave_tail;
}

void echo_model::learn_direct_wave()
{
    const bool is_raised = ground.rays.height > 0;
    if (!known.has_direct_wave || (ground.is_zero_given && !is_raised))
        return;
    const direct_wave_fit found =
        fit_direct_wave(rest, from_envelope(), known.height, direct_wave_end());
    ground.crest = found.crest;
    ground.direct_misfit = found.misfit;
    ground.rays.height = found.height;
}

void echo_model::free_refractions()
{
    constexpr int steps = 4;
    for (echo& one : echoes) {
        if (!one.own_refraction &&
            one.information * one.pull * one.pull < chosen::least_own_rise)
            continue;
        put_back(one, rest);
        echo tied = one;
        tied.own_refraction.reset();
        fit(tied, rest, ground, freedom::shape, one.own_refraction ? steps : 1);
        one.own_refraction = one.ground(ground).rays.refraction;
        fit(one, rest, ground, freedom::shape, steps);
        const double change =
            std::abs(std::log(*one.own_refraction / ground.rays.refraction));
        if (one.energy - tied.energy < chosen::least_own_rise * one.noise ||
            change < 3 * chosen::refraction_scatter)
            one = std::move(tied);
        take_out(one, rest);
    }
}

double echo_model::merit() const
{
    double significant = 0;
    double all = std::numeric_limits<double>::min();
    for (const echo& one : echoes) {
        const double belief = (one.significance - chosen::kept_significance) /
                              (chosen::clear_significance - chosen::kept_significance);
        significant += one.kept * one.energy * std::clamp(belief, 0.0, 1.0);
        all += one.kept * one.energy;
    }
    // Echoes that cancel each other explain less than the sum of their energies.
    return (whole_energy - rest.energy()) * significant / all;
}

} // namespace gr::clutter::gpr
