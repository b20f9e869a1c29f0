// SPDX-License-Identifier: GPL-3.0-or-later

#include "jobs/radar/merging.h"

#include <boost/math/constants/constants.hpp>

#include <map>

namespace gr::clutter::radar {

namespace {

//! Echoes this coherent, some 0.7 of a bin or a beam apart, are taken for one.
constexpr double main_lobe = 0.135;
//! Errors of the channels' gains leave this much of an echo's power in every beam.
constexpr double beam_floor = 0.02;
//! Noise, and the fit, raise a sidelobe's power above that of a plain filter.
constexpr double sidelobe_allowance = 4;
//! Range sidelobes are looked for down to this amplitude.
constexpr double least_sidelobe = 1e-3;

struct candidate : placed_echo {
    Eigen::VectorXcd response;
    std::size_t target = 0; //!< The one that it has become part of.
};

//! How much of one echo's power a plain filter sees at the place of another.
struct likeness {
    likeness(const candidate& a, const candidate& b, index pulses)
        : in_beam(coherence(a.response, b.response))
    {
        const double turn =
            boost::math::double_constants::pi * (a.point.bin - b.point.bin);
        const double slope = double(pulses) * std::sin(turn / double(pulses));
        doppler_envelope = 1 / std::max(1.0, slope * slope);
        in_doppler =
            std::norm(leakage(a.point.bin - b.point.bin, pulses)) / double(pulses);
    }

    bool is_main_lobe() const { return in_doppler * in_beam > main_lobe; }
    double envelope() const
    {
        return sidelobe_allowance * doppler_envelope * std::max(in_beam, beam_floor);
    }

    double in_beam;
    double in_doppler;
    double doppler_envelope;
};

// Next to the clutter a power is a poor guide, so here the best explanation comes first.
std::vector<candidate> merged_within_cells(std::vector<placed_echo> echoes,
                                           index pulses,
                                           const beam_scale& scale)
{
    std::stable_sort(echoes.begin(), echoes.end(), [](const auto& a, const auto& b) {
        return std::pair(a.cell, -a.share) < std::pair(b.cell, -b.share);
    });
    std::vector<candidate> kept;
    for (const placed_echo& next : echoes) {
        const candidate one{ next, scale.response(next.point.beam) };
        bool is_new = true;
        for (auto other = kept.rbegin(); other != kept.rend() && other->cell == one.cell;
             ++other) {
            const likeness like(one, *other, pulses);
            const double sidelobe = std::min(like.envelope(), 0.25) * other->power;
            is_new = is_new && !like.is_main_lobe() && one.power > sidelobe;
        }
        if (is_new)
            kept.push_back(one);
    }
    return kept;
}

//! By Doppler bin, then by cell.
using candidate_index = std::multimap<std::pair<index, index>, const candidate*>;

index bin_of(const candidate& one, index step, index pulses)
{
    return (std::lround(one.point.bin) + step + 2 * pulses) % pulses;
}

//! The stronger echo whose spread in range explains this one, if there is any.
const candidate* source_of(const candidate& one,
                           const candidate_index& stronger,
                           index pulses,
                           const range_response& response)
{
    const index reach = response.reach(least_sidelobe);
    for (const index step : { 0, -1, 1 }) {
        const index bin = bin_of(one, step, pulses);
        const auto end = stronger.upper_bound({ bin, one.cell + reach });
        for (auto entry = stronger.lower_bound({ bin, one.cell - reach }); entry != end;
             ++entry) {
            const candidate& other = *entry->second;
            const double level = response.envelope(std::abs(one.cell - other.cell));
            if (one.power <= level * level * other.power &&
                likeness(one, other, pulses).is_main_lobe())
                return &other;
        }
    }
    return nullptr;
}

} // namespace

std::vector<placed_echo> merge_echoes(std::vector<placed_echo> echoes,
                                      index pulses,
                                      const beam_scale& scale,
                                      const range_response& response)
{
    std::vector<candidate> candidates =
        merged_within_cells(std::move(echoes), pulses, scale);
    std::stable_sort(candidates.begin(), candidates.end(),
                     [](const auto& a, const auto& b) { return a.power > b.power; });

    // Those that have been merged stay in the list, so that a long target is one chain.
    candidate_index stronger;
    std::vector<placed_echo> targets;
    for (candidate& one : candidates) {
        const candidate* cause = source_of(one, stronger, pulses, response);
        one.target = cause != nullptr ? cause->target : targets.size();
        if (cause == nullptr)
            targets.push_back(one);
        // A target lies where it is strongest, and is as sure as its clearest cell.
        placed_echo& target = targets[one.target];
        if (one.statistic > target.statistic) {
            target.statistic = one.statistic;
            target.threshold = one.threshold;
        }
        stronger.emplace(std::pair(bin_of(one, 0, pulses), one.cell), &one);
    }
    return targets;
}

} // namespace gr::clutter::radar
