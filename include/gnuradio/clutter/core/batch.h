// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/types.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

namespace gr::clutter::core {

//! The number of threads where none is given.
inline index all_cores() { return std::max(1U, std::thread::hardware_concurrency()); }

/*!
 * Solves problems 0 to count - 1 on up to `threads` threads, the caller's included.
 *
 * Each thread calls make_solver() once, and the result on each problem that it takes.
 * make_solver() runs even without problems, so that bad settings always throw.
 */
template <class MakeSolver>
void solve_batch(index count, index threads, const MakeSolver& make_solver)
{
    std::atomic<index> next{ 0 };
    const auto work = [&] {
        auto solve = make_solver();
        for (index problem = next++; problem < count; problem = next++)
            solve(problem);
    };
    std::vector<std::future<void>> helpers;
    for (index helper = 1; helper < std::min(threads, count); ++helper)
        helpers.push_back(std::async(std::launch::async, work));
    work();
    for (auto& helper : helpers)
        helper.get();
}

} // namespace gr::clutter::core
