// SPDX-License-Identifier: GPL-3.0-or-later

#include "jobs/gpr/search.h"

#include "jobs/gpr/conditioning.h"
#include "jobs/gpr/refinement.h"
#include "jobs/gpr/scores.h"
#include "jobs/gpr/selection.h"

#include <gnuradio/clutter/core/batch.h>

#include <mutex>

namespace gr::clutter::gpr {

namespace {

// Permittivities from 1.6 to 45. The first two and the last only absorb what is no
// object: the crest of a layer is too flat, and a single bad trace too sharp.
constexpr double first_permittivity = 1.6;
constexpr double permittivity_ratio = 1.25;
constexpr index trials = 16;
constexpr index first_plausible_trial = 2;
constexpr index last_plausible_trial = trials - 2;
//! No ground is faster than this.
constexpr double least_permittivity = 2.5;

bool is_peak(const image<double>& scores, index row, index column)
{
    const auto around = [](index middle, index size) {
        return Eigen::seq(std::max<index>(middle - 1, 0), std::min(middle + 1, size - 1));
    };
    return scores(row, column) >=
           scores(around(row, scores.rows()), around(column, scores.cols())).maxCoeff();
}

} // namespace

findings search(radargram window,
                double slope_in_air,
                double threshold,
                const gpr_options& options)
{
    remove_background(window, options.background);
    const radargram gained = with_gain(window, options.gain_periods);
    const auto slope_of = [&](index trial) {
        return slope_in_air *
               std::sqrt(first_permittivity * std::pow(permittivity_ratio, trial));
    };

    image<double> best = image<double>::Zero(window.score_rows(), window.columns());
    image<index> best_trial = image<index>::Zero(best.rows(), best.cols());
    std::mutex mutex;
    const auto try_permittivity = [&](index trial) {
        const image<double> scores = scores_at(slope_of(trial), gained, options);
        const std::lock_guard guard(mutex);
        // Ties go to the first trial, whichever thread ends first.
        best_trial = (scores > best || (scores == best && best_trial > trial))
                         .select(trial, best_trial);
        best = best.max(scores);
    };
    const index threads = options.threads > 0 ? options.threads : all_cores();
    solve_batch(trials, threads, [&] { return try_permittivity; });

    // The gains for a mesh are on the scale of the default method's scores.
    const bool favour_meshes = options.method == gpr_method::anmf;
    const double least_score = favour_meshes ? threshold / most_mesh_gain : threshold;
    std::vector<std::pair<index, index>> places;
    for (index row = 0; row < best.rows(); ++row) {
        for (index column = 0; column < best.cols(); ++column) {
            const index trial = best_trial(row, column);
            if (best(row, column) <= least_score || trial < first_plausible_trial ||
                trial > last_plausible_trial || !is_peak(best, row, column))
                continue;
            places.emplace_back(row, column);
        }
    }

    std::vector<candidate> peaks(places.size());
    solve_batch(index(places.size()), threads, [&] {
        return [&](index i) {
            const auto [row, column] = places[i];
            peaks[i] = refine(window,
                              { double(column), tick_of_row(double(row)),
                                slope_of(best_trial(row, column)) },
                              best(row, column));
        };
    });
    // What climbs to the very top is the flank of the direct wave.
    const auto is_implausible = [&](const candidate& peak) {
        return !(peak.apex > first_row_tick + 1 &&
                 peak.slope > slope_in_air * std::sqrt(least_permittivity));
    };
    peaks.erase(std::remove_if(peaks.begin(), peaks.end(), is_implausible), peaks.end());
    return { std::move(best),
             select_objects(std::move(peaks), threshold, favour_meshes) };
}

} // namespace gr::clutter::gpr
