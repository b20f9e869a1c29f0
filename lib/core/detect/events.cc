// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/core/events.h>

#include "core/detect/constants.h"
#include "core/detect/suppression.h"
#include "core/support/require.h"

#include <utility>

namespace gr::clutter::core {

namespace {

double margin_of(const event& hit) { return margin(hit.statistic, hit.threshold); }

} // namespace

template <class T>
event_joiner<T>::event_joiner(matrix_in<T> steering, index gap) : d_gap(gap)
{
    require_between("event_gap", gap, 0, chosen::longest_event);
    set_steering(steering);
}

// A target between two Doppler bins shows in both, although they are orthogonal.
template <class T>
double event_joiner<T>::likeness(index id, index other) const
{
    const index apart = std::abs(id - other);
    return apart <= 1 || apart + 1 == d_steering.cols()
               ? 1
               : std::norm(d_steering.col(id).dot(d_steering.col(other)));
}

template <class T>
const std::vector<event>& event_joiner<T>::add(const tested_cells<T>& tested)
{
    d_ended.clear();
    for (index k = 0, cell = tested.first; k < tested.cells.cols(); ++k, ++cell) {
        // As floats, like the block's outputs.
        d_hits.clear();
        for (index id = 0; id < tested.thresholds.size(); ++id) {
            const auto statistic = static_cast<float>(tested.statistics(id, k));
            const auto threshold = static_cast<float>(tested.thresholds[id]);
            if (statistic > threshold)
                d_hits.push_back({ cell, cell, cell, id, statistic, threshold });
        }
        if (!d_hits.empty()) {
            const auto each_hit = [&](const auto& value) -> Eigen::ArrayXd {
                return Eigen::ArrayXd::NullaryExpr(
                    index(d_hits.size()), [&](index i) { return value(d_hits[i]); });
            };
            const Eigen::ArrayXd margins = each_hit(margin_of);
            const auto spill = [&](index i) {
                return each_hit([&](const event& hit) {
                    return margins[i] * likeness(d_hits[i].id, hit.id);
                });
            };
            for (const index i : unexplained(margins, spill, chosen::hit_over_sidelobes))
                join(d_hits[i]);
        }
        end_before(cell - d_gap);
    }
    return d_ended;
}

template <class T>
void event_joiner<T>::join(const event& hit)
{
    const auto same = std::find_if(d_open.begin(), d_open.end(), [&](const event& open) {
        return likeness(open.id, hit.id) > chosen::same_target;
    });
    if (same == d_open.end())
        return d_open.push_back(hit);
    const index first = same->first;
    if (margin_of(hit) > margin_of(*same))
        *same = hit;
    same->first = first;
    same->last = hit.last;
}

template <class T>
void event_joiner<T>::end_before(index cell)
{
    for (auto open = d_open.begin(); open != d_open.end();) {
        if (open->last < cell || open->last - open->first + 1 >= chosen::longest_event) {
            d_ended.push_back(*open);
            open = d_open.erase(open);
        } else {
            ++open;
        }
    }
}

template <class T>
const std::vector<event>& event_joiner<T>::finish()
{
    d_ended = std::exchange(d_open, {});
    return d_ended;
}

template class event_joiner<double>;
template class event_joiner<complex>;

} // namespace gr::clutter::core
