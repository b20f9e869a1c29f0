// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/support/numerics.h"

namespace gr::clutter::core {

/*!
 * Takes candidates strongest first, and drops each that those before it explain.
 *
 * \param spill  The job's response: spill(i) is an array of the power that candidate i
 *               puts at the place of every candidate. It is called for those kept.
 * \param margin How many times the sum of that a candidate's power has to be.
 * \return       Those kept, in ascending order.
 */
template <class Spill>
std::vector<index>
unexplained(const Eigen::ArrayXd& powers, const Spill& spill, double margin)
{
    std::vector<index> order = first_indices(powers.size());
    std::stable_sort(order.begin(), order.end(),
                     [&](index a, index b) { return powers[a] > powers[b]; });
    Eigen::ArrayXd explained = Eigen::ArrayXd::Zero(powers.size());
    std::vector<index> kept;
    for (const index i : order) {
        if (powers[i] >= margin * explained[i]) {
            explained += spill(i);
            kept.push_back(i);
        }
    }
    std::sort(kept.begin(), kept.end());
    return kept;
}

} // namespace gr::clutter::core
