// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/core/detector_stream.h>

#include "core/anmf/constants.h"
#include "core/detect/burst_follower.h"
#include "core/detect/constants.h"
#include "core/detect/gain_follower.h"
#include "core/detect/training_window.h"
#include "core/support/require.h"

#include <utility>

namespace gr::clutter::core {

namespace {

constexpr index batch_values = 8192;
constexpr index never = std::numeric_limits<index>::max();

template <class T>
training_options
checked(matrix_in<T> steering, index length, index integration, training_options training)
{
    require_vectors<T>("steering", steering);
    const index most = limits::window_values / steering.rows();
    require_between("num_training", length, 1, most);
    require_between("guard", training.guard, 0, most - length);
    require_between("refit_interval", training.refit_interval, 0, most);
    require_between("training_lead", training.lead, 0, most);
    require_between("integration", integration, 1, most - length);
    if (training.mode != training_mode::hold && training.mode != training_mode::stream)
        training.guard = std::max(training.guard, integration - 1);
    training.calibrate &= integration == 1;
    return training;
}

//! The hits of the bursts that a sliding detector finds from the last cell to the first.
template <class T>
auto bursts_backwards(matrix_in<T> cells,
                      matrix_in<T> steering,
                      index length,
                      const anmf_options& options,
                      training_options training)
{
    training.mode = training_mode::sliding;
    detector_stream<T> stream(steering, length, options, training);
    burst_follower<T> bursts(steering, options);
    std::vector<typename burst_follower<T>::hit> hits;
    for (index left = cells.cols(); left > 0;) {
        auto room = stream.cell_space();
        const index count = std::min(left, room.cols());
        left -= count;
        room.leftCols(count) = cells.middleCols(left, count).rowwise().reverse();
        stream.add_cells(count);
        while (stream.test_next(false) > 0)
            bursts.follow(stream.tested(), hits);
    }
    for (auto& hit : hits)
        hit.cell = cells.cols() - 1 - hit.cell;
    return hits;
}

} // namespace

training_mode training_mode_named(const std::string& name)
{
    return choice_named<training_mode>(
        "training_mode", name, { "sliding", "both_sides", "hold", "stream", "guarded" });
}

template <class T>
struct detector_stream<T>::workspace {
    using outcome = typename training_window<T>::outcome;

    matrix<T> steering;
    index length;
    anmf_options options;
    training_options training;

    anmf<T> detector{ steering, length, options };
    matrix<double> statistics{
        steering.cols(),
        std::max<index>(8, batch_values / (steering.rows() + steering.cols()))
    };
    training_window<T> window{ steering.rows(), length, training, statistics.cols() };

    gain_follower<T> gain{ steering.rows() };
    double redundancy = 1; //!< How many cells count as an independent one.

    span tested{};      //!< The latest cells. The next to test follows them.
    index plan_end = 0; //!< The first cell that the present fit does not serve.
    index fitted_at = 0;
    index spacing = 1; //!< Of the cells that calibrate it.
    bool is_trained = false;
    bool may_extend = false; //!< Whether the fit may serve another window.
    bool is_warming_up = false;
    bool has_training_ended = false;
    bool has_new_gain = false;
    status_flags fit_status = status::ok;
    status_flags test_status = status::ok;

    std::optional<burst_follower<T>> bursts{};
    //! Of the bursts, for the cells that are still to be tested.
    std::vector<typename burst_follower<T>::hit> burst_hits{};

    bool is_steady() const { return detector.change() == clutter_change::steady; }
    //! Steady clutter leaves little to correct, and a radio little time for it.
    index leisure() const { return is_steady() ? chosen::steady_calibration_factor : 1; }
    index observed_spacing() const
    {
        return spacing * (detector.is_calibrated() ? leisure() : 1);
    }
    bool trains_on_past() const
    {
        return training.mode == training_mode::sliding ||
               training.mode == training_mode::guarded;
    }
    bool is_held() const { return plan_end == never; }
    //! Whether the cells never train a fit, which then cannot follow their level.
    bool follows_gain() const
    {
        return is_trained && !options.is_plain_anmf() &&
               (training.mode == training_mode::hold ||
                training.mode == training_mode::stream);
    }
    bool follows_stream() const
    {
        return training.mode == training_mode::stream && !has_training_ended;
    }

    //! Changes nothing if the settings are refused.
    void configure(matrix_in<T> vectors, const anmf_options& chosen)
    {
        detector = { vectors, length, chosen };
        steering = vectors;
        options = chosen;
        if (bursts)
            bursts.emplace(steering, options);
        if (is_trained)
            train();
    }

    //! Returns false if the next cell has to wait for its training snapshots.
    bool plan(bool draining)
    {
        if (may_extend && tested.end - fitted_at < chosen::most_windows_served * length &&
            detector.still_fits()) {
            plan_end += length;
            return true;
        }
        const auto plan =
            window.plan_for(tested.end, draining, has_training_ended, interval());
        if (plan.action == outcome::wait)
            return false;

        plan_end = plan.until;
        is_warming_up = plan.action == outcome::warm_up;
        if (is_warming_up)
            forget(status::ok);
        else
            train();
        if (plan.action != outcome::refit)
            return true;
        if (training.mode == training_mode::hold)
            hold();
        else if (!is_held())
            plan_end = std::min(plan_end, tested.end + interval());
        return true;
    }

    // A burst among the first cells has no past to stand out from.
    void start_following_bursts()
    {
        const auto cells = window.cells().range(
            tested.end, std::min(window.cells().end(), tested.end + window.most_lag()));
        burst_hits = bursts_backwards<T>(cells, steering, length, options, training);
        for (auto& hit : burst_hits)
            hit.cell += tested.end;
        bursts.emplace(steering, options);
    }

    //! Gives a hit of a burst the statistic that is as far over this fit's threshold.
    void show_bursts(matrix_out<double> shown)
    {
        const auto is_later = [&](const auto& hit) { return hit.cell >= tested.end; };
        const auto due = std::partition(burst_hits.begin(), burst_hits.end(), is_later);
        for (auto hit = due; hit != burst_hits.end(); ++hit) {
            const double threshold = detector.thresholds()[hit->id];
            double& statistic = shown(hit->id, hit->cell - tested.begin);
            if (threshold < 1)
                statistic = std::max(
                    statistic, 1 / (1 + (1 - threshold) / (hit->margin * threshold)));
        }
        burst_hits.erase(due, burst_hits.end());
    }

    //! The cells that one fit serves.
    index interval() const
    {
        if (training.refit_interval > 0)
            return training.refit_interval;
        return is_steady() ? length : short_interval();
    }

    index short_interval() const
    {
        // A short window is chosen for clutter that changes fast, a long one for a fast
        // stream.
        const index usual =
            length <= 64 || training.mode == training_mode::both_sides ? 1 : length / 8;
        return detector.change() == clutter_change::drifting
                   ? std::clamp<index>(length / (2 * steering.rows()), 1, usual)
                   : usual;
    }

    //! How many of these cells the fit still serves: a startling one may be a new scene.
    index served_among(matrix_in<double> latest)
    {
        if (training.refit_interval > 0 || !trains_on_past() || !is_steady())
            return latest.cols();
        for (index k = 0; k < latest.cols(); ++k) {
            const auto rests = 1 - latest.col(k).array();
            const auto limits = 1 - detector.thresholds();
            // With a rest of exp(-score), that is a score half as high again as its
            // threshold's.
            if ((rests.square() - limits.cube()).minCoeff() < 0) {
                may_extend = false;
                plan_end = std::min(
                    plan_end, std::max(tested.end + k + 1, fitted_at + short_interval()));
                break;
            }
        }
        return std::min(latest.cols(), plan_end - tested.end);
    }

    // Behind a narrow filter, too few snapshots may be independent for a lasting fit.
    void hold()
    {
        if (!is_trained) {
            window.stop_thinning();
            plan_end = tested.end + length;
            return;
        }
        plan_end = never;
        if (options.is_plain_anmf())
            return;
        const double effective_size = detector.independent_snapshots();
        const double least =
            std::min(chosen::thin_under_share * double(length),
                     std::max(chosen::thin_under_snapshots, double(steering.rows())));
        if (effective_size < least * (window.stride() > 1 ? chosen::thin_until : 1) &&
            window.stride() < chosen::most_stride) {
            window.thin();
            forget(status::ok);
            is_warming_up = true;
            plan_end = tested.end + window.stride();
            return;
        }
        spacing = sampling_stride(redundancy);
    }

    //! A training stream that turns quiet with the cells would leave a low gain behind.
    double least_gain() const { return follows_stream() ? 1 : 0; }

    void train()
    {
        const bool is_latest =
            training.guard == 0 && (trains_on_past() || follows_stream());
        const window_place place{ tested.end - std::exchange(fitted_at, tested.end),
                                  is_latest, is_latest && trains_on_past() };
        fit_status = detector.train(window.snapshots(), place).status;
        is_trained = (fit_status & status::no_estimate) == 0;
        may_extend =
            training.mode == training_mode::sliding && training.refit_interval == 0;
        // The few snapshots at the edge of a silence would give a burst of false alarms.
        if ((fit_status & status::dropped_snapshots) != 0 &&
            2 * count_unusable<T>(window.snapshots()) > window.snapshots().cols())
            forget(fit_status | status::no_estimate);
        if (follows_gain())
            redundancy = double(length * window.stride()) /
                         std::max(1.0, detector.independent_snapshots());
    }

    void forget(status_flags why)
    {
        detector.forget();
        is_trained = may_extend = false;
        fit_status = why;
    }
};

template <class T>
detector_stream<T>::detector_stream(matrix_in<T> steering,
                                    index num_training,
                                    const anmf_options& options,
                                    const training_options& training)
{
    anmf_options followed = options;
    followed.is_stream = true;
    d_workspace = new workspace{ steering, num_training, followed,
                                 checked<T>(steering, num_training, options.integration,
                                            training) };
}

template <class T>
void detector_stream<T>::set_pfa(double pfa)
{
    d_workspace->detector.set_pfa(pfa);
    d_workspace->options.pfa = pfa;
    if (d_workspace->bursts)
        d_workspace->bursts.emplace(d_workspace->steering, d_workspace->options);
}

template <class T>
void detector_stream<T>::set_shrinkage(const shrinkage_setting& shrinkage)
{
    anmf_options options = d_workspace->options;
    options.shrinkage = shrinkage;
    d_workspace->configure(d_workspace->steering, options);
}

template <class T>
void detector_stream<T>::set_steering(matrix_in<T> steering)
{
    require_same_shape<T>("steering", steering, d_workspace->steering);
    d_workspace->configure(steering, d_workspace->options);
}

template <class T>
matrix_out<T> detector_stream<T>::cell_space()
{
    d_workspace->window.release(d_workspace->tested.end);
    return d_workspace->window.cells().space(d_workspace->statistics.cols());
}

template <class T>
void detector_stream<T>::add_cells(index count)
{
    d_workspace->window.cells().grow(count);
}

template <class T>
index detector_stream<T>::most_lag() const
{
    return d_workspace->window.most_lag();
}

template <class T>
matrix_out<T> detector_stream<T>::training_space()
{
    return d_workspace->window.stream_space(d_workspace->tested.end);
}

// A training stream has no targets, so it is the best one to calibrate on. Each of its
// snapshots is tested like a cell before it joins the window.
template <class T>
void detector_stream<T>::add_training(index count)
{
    workspace& work = *d_workspace;
    work.has_training_ended = false;
    snapshot_history<T>& stream = work.window.stream();
    stream.grow(count);
    for (index first = stream.end() - count;
         work.training.calibrate && work.is_trained && first < stream.end();) {
        auto statistics = work.statistics.leftCols(
            std::min(work.statistics.cols(), stream.end() - first));
        work.detector.test(stream.range(first, first + statistics.cols()), statistics);
        work.detector.observe(statistics);
        first += statistics.cols();
    }
}

template <class T>
void detector_stream<T>::end_training()
{
    d_workspace->has_training_ended = true;
}

template <class T>
index detector_stream<T>::test_next(bool draining)
{
    workspace& work = *d_workspace;
    const index next = work.tested.end;
    const index end = work.window.cells().end();
    if (work.training.mode == training_mode::guarded && !work.bursts) {
        if (next == end || (end - next < work.window.most_lag() && !draining))
            return 0;
        work.start_following_bursts();
    }
    if (next == end ||
        (work.follows_stream() && !draining && work.window.stream_lags(next)) ||
        (next >= work.plan_end && !work.plan(draining)))
        return 0;

    if (std::exchange(work.has_new_gain, false) && !work.follows_stream())
        work.detector.forget_calibration();
    if (next %
            (chosen::calibration_interval * work.observed_spacing() * work.leisure()) ==
        0)
        work.detector.recalibrate(work.is_held());
    const index spacing = work.observed_spacing();
    const index period = chosen::calibration_interval * spacing;
    const index phase = next % period;
    const index most = std::min(
        { end - next, work.plan_end - next, work.statistics.cols(), period - phase,
          work.follows_gain() ? work.gain.cells_until_due() : never });
    const auto cells = work.gain.scaled(work.window.cells().range(next, next + most));
    work.test_status = work.detector.test(cells, work.statistics.leftCols(most));
    const index count = work.served_among(work.statistics.leftCols(most));
    work.tested = { next, next + count };
    auto statistics = work.statistics.leftCols(count);
    if (work.training.calibrate && !work.follows_stream() &&
        !(work.is_held() && work.detector.is_calibrated())) {
        for (index k = (period - phase) % spacing; k < count; k += spacing)
            work.detector.observe(statistics.col(k));
    }
    if (work.follows_gain())
        work.has_new_gain =
            work.gain.observe(cells, work.detector, work.redundancy, work.least_gain());
    if (work.bursts) {
        work.bursts->follow(tested(), work.burst_hits);
        work.show_bursts(statistics);
    }
    return count;
}

template <class T>
tested_cells<T> detector_stream<T>::tested() const
{
    workspace& work = *d_workspace;
    return { work.tested.begin,
             work.window.cells().range(work.tested.begin, work.tested.end),
             work.statistics.leftCols(work.tested.size()),
             work.detector.thresholds(),
             work.window.snapshots(),
             work.detector.change(),
             work.fit_status,
             work.is_trained,
             work.test_status != status::ok };
}

template <class T>
status_flags detector_stream<T>::restart(bool is_new_scene)
{
    workspace& work = *d_workspace;
    work.window.cells().clear();
    work.bursts.reset();
    work.detector.restart_integration();
    if (is_new_scene)
        work.detector.forget_calibration();

    const bool has_stream = work.training.mode == training_mode::stream;
    const bool was_cut_short = work.is_warming_up && !has_stream;
    const bool keeps_training =
        has_stream ? !is_new_scene || work.has_training_ended
                   : !is_new_scene && work.training.mode == training_mode::hold &&
                         work.is_trained;
    if (!keeps_training) {
        work.window.stream().clear();
        work.window.stop_thinning();
        work.spacing = 1;
        work.gain = gain_follower<T>(work.steering.rows());
        work.plan_end = work.tested.end;
        work.is_warming_up = false;
        work.forget(status::ok);
    }
    return was_cut_short ? status::no_estimate : status::ok;
}

template class detector_stream<double>;
template class detector_stream<complex>;

} // namespace gr::clutter::core
