// SPDX-License-Identifier: GPL-3.0-or-later

#include "jobs/gpr/selection.h"

#include "jobs/gpr/refinement.h"

#include <array>

namespace gr::clutter::gpr {

namespace {

using candidates = std::vector<candidate>;

// Distances along the line, in wavelengths in the ground.
constexpr double same_place = 0.4;
constexpr double ringing_reach = 1;
constexpr double neighbourhood = 1.5;
constexpr double mesh_reach = 12;

constexpr double same_depth = 0.3 * period;
constexpr double pulse_length = 1.5 * period;
constexpr double same_log_slope = 0.15;
constexpr double same_phase = 0.8;

struct mesh_rule {
    std::size_t peers;
    double gain;
};
constexpr std::array<mesh_rule, 2> mesh_rules{ { { 3, 2 }, { 6, most_mesh_gain } } };

//! Half the width of a pulse's envelope at 1/e, in periods.
constexpr double envelope_width = 0.8;
//! An object has to be this much brighter than what brighter ones leak into it.
constexpr double leak_margin = 2.4;
//! The filter's own ringing comes before an echo, and is at least this much weaker.
constexpr double precursor_ratio = 20;
//! An object has at least this share of the amplitude of its ringing.
constexpr double least_source_share = 0.5;
constexpr double ringing_slack = 0.03;

double wavelengths_apart(const candidate& one, const candidate& other)
{
    return std::abs(one.column - other.column) * other.slope / (2 * period);
}

double ticks_apart(const candidate& one, const candidate& other)
{
    return std::abs(one.apex - other.apex);
}

bool in_same_ground(const candidate& one, const candidate& other)
{
    return std::abs(std::log(one.slope / other.slope)) < same_log_slope;
}

//! Drops the weaker of peaks that were refined to one point. The rest is best first.
candidates distinct(candidates peaks)
{
    std::stable_sort(peaks.begin(), peaks.end(),
                     [](const auto& a, const auto& b) { return a.score > b.score; });
    candidates kept;
    for (const candidate& peak : peaks) {
        if (std::none_of(kept.begin(), kept.end(), [&](const candidate& better) {
                return wavelengths_apart(peak, better) < same_place &&
                       ticks_apart(peak, better) < same_depth;
            }))
            kept.push_back(peak);
    }
    return kept;
}

//! The bars of a mesh hide each other, but they agree in depth, slope and phase.
double score_in_mesh(const candidate& bar, const candidates& best_first)
{
    double score = bar.score;
    std::size_t peers = 0;
    for (const candidate& other : best_first) {
        if (&other == &bar || ticks_apart(bar, other) >= same_depth ||
            wavelengths_apart(other, bar) >= mesh_reach || !in_same_ground(bar, other) ||
            std::abs(std::arg(bar.amplitude * std::conj(other.amplitude))) >= same_phase)
            continue;
        ++peers;
        for (const mesh_rule& rule : mesh_rules) {
            if (peers == rule.peers)
                score = std::max(score, rule.gain * std::min(bar.score, other.score));
        }
    }
    return score;
}

//! The amplitude that `source` puts into the stack of `victim`.
double leak(const candidate& source, const candidate& victim)
{
    const index half = refined_half_aperture(victim);
    complex sum = 0;
    double weights = 0;
    for (index offset = -half; offset <= half; ++offset) {
        const double time = victim.tick_at(double(offset));
        const double lag =
            (time - source.tick_at(double(offset) + victim.column - source.column)) /
            period;
        sum +=
            std::polar(std::exp(-std::pow(lag / envelope_width, 2)) / time, 2 * pi * lag);
        weights += 1 / time;
    }
    return std::abs(source.amplitude * sum) / weights;
}

bool is_explained_by(const candidates& brighter, const candidate& peak)
{
    double leaked_power = 0;
    for (const candidate& other : brighter) {
        // Neighbours lie in the same ground, but crossing limbs focus at another speed.
        const bool is_crossing = wavelengths_apart(peak, other) < neighbourhood &&
                                 ticks_apart(peak, other) < pulse_length &&
                                 !in_same_ground(peak, other);
        const bool is_precursor =
            other.apex > peak.apex &&
            std::abs(other.amplitude) > precursor_ratio * std::abs(peak.amplitude);
        if (is_crossing || is_precursor)
            return true;
        leaked_power += std::pow(leak(other, peak), 2);
    }
    return std::abs(peak.amplitude) <= leak_margin * std::sqrt(leaked_power);
}

/*!
 * Ringing keeps the curvature of the hyperbola above it, so its slope grows as the root
 * of its time, while a second object keeps the slope. Straight below, the test lies
 * halfway. Ringing focuses poorly and may peak to one side; there it has to show the
 * whole growth.
 */
bool is_ringing_of(const candidate& source, const candidate& peak)
{
    if (peak.apex <= source.apex ||
        std::abs(source.amplitude) <= least_source_share * std::abs(peak.amplitude))
        return false;
    const double growth = std::log(peak.slope / source.slope) + ringing_slack;
    const double growth_of_ringing = std::log(peak.apex / source.apex) / 2;
    const double distance = wavelengths_apart(peak, source);
    if (distance < same_place)
        return growth > growth_of_ringing / 2;
    return distance < ringing_reach && ticks_apart(peak, source) > period &&
           growth > growth_of_ringing;
}

} // namespace

bool is_same_event(const candidate& one, const candidate& other)
{
    return wavelengths_apart(one, other) < same_place &&
           ticks_apart(one, other) < pulse_length;
}

candidates select_objects(candidates peaks, double threshold, bool favour_meshes)
{
    peaks = distinct(std::move(peaks));
    candidates strong;
    for (const candidate& peak : peaks) {
        const double score = favour_meshes ? score_in_mesh(peak, peaks) : peak.score;
        if (score > threshold)
            strong.emplace_back(peak).score = score;
    }

    std::stable_sort(strong.begin(), strong.end(), [](const auto& a, const auto& b) {
        return std::norm(a.amplitude) > std::norm(b.amplitude);
    });
    candidates events;
    for (const candidate& peak : strong) {
        const auto same =
            std::find_if(events.begin(), events.end(), [&](const candidate& event) {
                return is_same_event(peak, event);
            });
        if (same != events.end())
            same->score = std::max(same->score, peak.score);
        else if (!is_explained_by(events, peak))
            events.push_back(peak);
    }

    candidates objects;
    for (const candidate& event : events) {
        if (std::none_of(events.begin(), events.end(), [&](const candidate& source) {
                return is_ringing_of(source, event);
            }))
            objects.push_back(event);
    }
    return objects;
}

} // namespace gr::clutter::gpr
