// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/anmf/spike_guard.h"

#include "core/anmf/constants.h"

namespace gr::clutter::core {

template <class T>
spike_guard::spike_guard(const matrix<T>& steering)
    : d_recent(Eigen::ArrayXd::Ones(steering.cols()))
{
    const index middle = steering.cols() / 2;
    for (index step = 1;
         d_step == 0 && step * (2 * chosen::spike_reach + 1) <= steering.cols(); ++step) {
        if (std::norm(steering.col(middle).dot(steering.col(middle + step))) <
            chosen::resolved_coherence)
            d_step = step;
    }
}

void spike_guard::apply(Eigen::ArrayXd& scores, bool uses_past)
{
    d_raw = scores;
    const index count = scores.size();
    for (index j = 0; j < count; ++j) {
        const auto beside = [&](index steps) {
            return d_raw[(j + count + steps * d_step) % count];
        };
        // The largest neighbour may be the same target, between two bins.
        double largest = 0;
        double second = 0;
        for (index steps = 1; d_step > 0 && steps <= chosen::spike_reach; ++steps) {
            for (const double score : { beside(-steps), beside(steps) }) {
                second = std::max(second, std::min(largest, score));
                largest = std::max(largest, score);
            }
        }
        scores[j] /= std::max({ 1.0, second / chosen::spike_level,
                                uses_past ? d_recent[j] / chosen::recent_level : 0 });

        double around = 0;
        for (index steps = -1; steps <= 1; ++steps)
            around += std::min(beside(steps), chosen::most_recent_score) / 3;
        d_recent[j] += chosen::recent_weight * (around - d_recent[j]);
    }
}

template spike_guard::spike_guard(const matrix<double>&);
template spike_guard::spike_guard(const matrix<complex>&);

} // namespace gr::clutter::core
