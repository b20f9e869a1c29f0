// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/jobs/radar.h>

#include "core/support/require.h"
#include "jobs/radar/band_search.h"

namespace gr::clutter::radar {

namespace {

constexpr index least_training = 2;
//! The range over which the thresholds have been measured.
constexpr index least_calibrated_training = 8;
constexpr double least_calibrated_pfa = 1e-4;
//! Beyond this the fits take most of the time, so twice as many cells share one.
constexpr index costly_dim = 64;
//! Bands take turns with a detector once their matrices would hold more values than this.
constexpr index most_detector_values = 1 << 22;

//! In many dimensions, the clutter fills only some, and shrinkage takes care of the rest.
index usual_training(index dim, index width)
{
    return std::max(std::clamp<index>(4 * dim * width, 32, 128),
                    std::min<index>(3 * dim / 4, 256));
}

void check_plan(const radar_plan& plan, index cells)
{
    require(cells > least_training, "cells", cells, "at least ", least_training + 1,
            ", since each is compared with others");
    const index spare = cells - 1 - least_training;
    require_between("guard", plan.guard.value_or(0), 0, spare / 2);
    const index unguarded = cells - 2 * plan.guard.value_or(0);
    require_between("refit_interval", plan.refit_interval.value_or(1), 1,
                    unguarded - least_training);
    require_between("num_training", plan.num_training.value_or(least_training),
                    least_training, unguarded - plan.refit_interval.value_or(1));
}

} // namespace

struct range_doppler_detector::workspace {
    workspace(const burst_shape& shape, const radar_options& options)
        : shape(shape),
          options(options),
          grid(shape,
               options.plan.band.value_or(search_grid::usual_band(shape)),
               options.array),
          response(options.waveform, shape.cells),
          activity(Eigen::ArrayXXf::Zero(shape.cells, grid.bands())),
          burst(shape)
    {
    }

    radar_plan plan_for(index count) const;
    radar_target to_target(const placed_echo& found) const;

    burst_shape shape;
    radar_options options;
    search_grid grid;
    range_response response;
    std::vector<band_detector> detectors;
    Eigen::ArrayXXf activity;
    usable_burst burst;
};

range_doppler_detector::range_doppler_detector(const burst_shape& shape,
                                               const radar_options& options)
{
    shape.check();
    check_plan(options.plan, shape.cells);
    require_pfa(options.anmf.pfa);
    require(options.anmf.shrinkage.kind() != shrinkage_setting::rule::max_pd, "shrinkage",
            "max_pd", "one that does not need a fit for every steering vector");
    d_workspace = new workspace(shape, options);

    workspace& work = *d_workspace;
    const matrix<complex> steering = work.grid.steering();
    const index length = work.plan_for(shape.cells).num_training.value_or(0);
    const index values = (steering.rows() + length) * (steering.cols() + length);
    const index count =
        std::clamp<index>(most_detector_values / values, 1, work.grid.bands());
    // Doppler bins differ by any amount, so a quiet one is not dead.
    anmf_options for_bands = options.anmf;
    for_bands.method = detector_method::anmf;
    for_bands.screen.noise_floor = for_bands.screen.noise_floor.value_or(0);
    for (index i = 0; i < count; ++i)
        work.detectors.push_back({ { steering, length, for_bands } });
    set_pfa(options.anmf.pfa);
}

void range_doppler_detector::set_pfa(double pfa)
{
    require_pfa(pfa);
    d_workspace->options.anmf.pfa = pfa;
    for (band_detector& detector : d_workspace->detectors)
        detector.filter.set_pfa(d_workspace->grid.point_pfa(pfa));
}

void range_doppler_detector::forget_calibration()
{
    for (band_detector& detector : d_workspace->detectors) {
        detector.filter.forget_calibration();
        detector.observed = 0;
        detector.is_new = true;
    }
    d_workspace->activity.setZero();
}

radar_plan range_doppler_detector::workspace::plan_for(index count) const
{
    const radar_plan& asked = options.plan;
    const index free = count - asked.num_training.value_or(least_training) -
                       asked.refit_interval.value_or(1);
    const index guard = asked.guard.value_or(
        std::clamp<index>(std::min(count / 8, free / 2), 0, 2 * response.width()));
    const index unguarded = count - 2 * guard;
    const index wanted =
        asked.num_training.value_or(usual_training(grid.dim(), response.width()));
    // Cells that share a fit cannot train it, which matters only where cells are scarce.
    const index shares = grid.dim() > costly_dim ? 2 : 4;
    const index spare =
        std::max(unguarded - wanted, asked.num_training ? 0 : count / (2 * shares));
    const index interval = asked.refit_interval.value_or(
        std::max<index>(1, std::min(wanted / shares, spare)));
    return { std::min(wanted, unguarded - interval), guard, interval, grid.band() };
}

void range_doppler_detector::search(matrix_in<complex> burst, radar_picture& picture)
{
    workspace& work = *d_workspace;
    require(burst.rows() == work.shape.dim(), "the length of a cell", burst.rows(),
            work.shape.dim());
    require_between("the number of cells", burst.cols(), 0, work.shape.cells);
    work.burst.assign(burst);
    work.response.measure(work.burst);
    const index count = work.burst.cells().cols();

    picture.statistics.setZero(work.shape.pulses, burst.cols());
    picture.thresholds.setOnes(work.shape.pulses, burst.cols());
    picture.powers_db.setConstant(work.shape.pulses, burst.cols(), -3000);
    picture.powers_db(Eigen::all, work.burst.places()) =
        10 * (work.burst.powers() / double(work.shape.dim())).array().max(1e-300).log10();
    picture.targets.clear();
    picture.tests = 0;
    picture.bad_cells = burst.cols() - count;
    picture.status = picture.bad_cells > 0 ? status::bad_cells | status::dropped_snapshots
                                           : status::ok;
    if (work.burst.has_lost_rows())
        picture.status |= status::dropped_snapshots;
    picture.plan = work.plan_for(count);
    if (picture.plan.num_training < least_training) {
        picture.status |= status::no_estimate;
        return;
    }
    if (picture.plan.num_training < least_calibrated_training ||
        work.options.anmf.pfa < least_calibrated_pfa)
        picture.status |= status::uncalibrated;

    burst_search search{ work.grid,
                         work.burst,
                         work.options,
                         work.response.width(),
                         find_lone_peaks(work.burst.powers(), work.response),
                         picture,
                         work.activity,
                         {} };
    for (index band = 0; band < work.grid.bands(); ++band)
        search_band(search, band, work.detectors[band % work.detectors.size()]);
    for (const placed_echo& found : merge_echoes(search.echoes, work.shape.pulses,
                                                 work.grid.scale(), work.response)) {
        radar_target target = work.to_target(found);
        // Real samples mirror each target, except at 0 and 0.5, where the two are one.
        const double rounding = 0.25 / double(work.shape.pulses);
        if (work.burst.is_real() && target.doppler < rounding - 0.5)
            target.doppler = -target.doppler;
        if (!work.burst.is_real() || target.doppler > -rounding)
            picture.targets.push_back(target);
    }
    std::stable_sort(
        picture.targets.begin(), picture.targets.end(),
        [](const auto& a, const auto& b) { return a.statistic > b.statistic; });
}

radar_target range_doppler_detector::workspace::to_target(const placed_echo& found) const
{
    const index centre = shape.pulses / 2;
    return { found.cell,
             (std::lround(found.point.bin) + shape.pulses) % shape.pulses,
             std::remainder((found.point.bin - double(centre)) / double(shape.pulses), 1),
             grid.scale().azimuth_deg(found.point.beam),
             found.statistic,
             found.threshold,
             found.power };
}

} // namespace gr::clutter::radar
