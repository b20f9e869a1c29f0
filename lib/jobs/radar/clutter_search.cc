// SPDX-License-Identifier: GPL-3.0-or-later

#include "jobs/radar/clutter_search.h"

#include "jobs/radar/constants.h"

#include <boost/math/constants/constants.hpp>

#include <set>

namespace gr::clutter::radar {

namespace {

//! The detector's threshold for this rate gives its statistic the scale of a score.
constexpr double reference_pfa = 1e-4;
//! Each round can find one more target in a cell and band.
constexpr int most_rounds = 6;

matrix<complex> inverse_transform(index size)
{
    const double middle = double(size - 1) / 2;
    return matrix<complex>::NullaryExpr(size, size, [&](index bin, index pulse) {
        return std::polar(1 / std::sqrt(double(size)),
                          boost::math::double_constants::two_pi * double(bin) *
                              (double(pulse) - middle) / double(size));
    });
}

anmf_options detector_options(const radar_options& options)
{
    anmf_options result{ options.estimator, reference_pfa };
    // The bands differ by any amount, so a quiet channel is not dead.
    result.screen.noise_floor = result.screen.noise_floor.value_or(0);
    return result;
}

} // namespace

clutter_search::clutter_search(const search_grid& grid,
                               const radar_options& options,
                               index most_training)
    : d_grid(grid),
      d_law(grid.law()),
      d_to_pulses(inverse_transform(grid.band())),
      d_screen(grid),
      d_options(options),
      d_most_training(most_training),
      d_null_space(grid.dim() / grid.band(), 0),
      d_detector(as_pulses(grid.steering()), most_training, detector_options(options))
{
}

matrix<complex> clutter_search::as_pulses(matrix<complex> bands) const
{
    const index channels = d_grid.dim() / d_grid.band();
    matrix<complex> pulses(channels, d_grid.band());
    for (auto column : bands.colwise()) {
        auto bins = matrix<complex>::Map(column.data(), channels, d_grid.band());
        pulses.noalias() = bins.lazyProduct(d_to_pulses);
        bins = pulses;
    }
    return bands;
}

void clutter_search::search(burst_search& search, const tone_fitter& fitter)
{
    list_tiles(search);
    if (d_tiles.empty())
        return;
    follow_null_space(search.noise.null_space());
    d_trainers_band = -1;

    take_range_peaks(search, fitter);
    // Steady echoes stay, or the training would lack what stands still.
    for (const echo& found : search.echoes) {
        if (found.significance > chosen::sure_significance && std::abs(found.bin) > 0.5)
            subtract(search, found);
    }
    accept_round(search);
    for (int round = 0; round < most_rounds; ++round) {
        for (tile& one : d_tiles) {
            if (std::exchange(one.is_due, false) && fit_screen(search, one))
                search_cells(search, one, screen(search, one));
        }
        accept_round(search);
    }
}

// What a sure echo hides in its cell, or feigns there, shows once it has been taken out.
void clutter_search::accept_round(burst_search& search)
{
    std::stable_sort(d_round.begin(), d_round.end(), [](const auto& a, const auto& b) {
        return a.first.significance > b.first.significance;
    });
    std::set<std::pair<index, const tile*>> changed;
    for (const auto& [found, its_tile] : std::exchange(d_round, {})) {
        if (changed.count({ found.cell, its_tile }) > 0)
            continue;
        search.echoes.push_back(found);
        if (found.significance > chosen::sure_significance) {
            for (const tile* due : subtract(search, found)) {
                if (due != its_tile)
                    changed.emplace(found.cell, due);
            }
        }
    }
}

void clutter_search::follow_null_space(const matrix<complex>& of_channels)
{
    if (of_channels.cols() == 0 && d_null_space.cols() == 0)
        return;
    d_null_space = of_channels;
    matrix<complex> of_band =
        matrix<complex>::Zero(d_grid.dim(), d_grid.band() * of_channels.cols());
    for (index bin = 0; bin < d_grid.band(); ++bin)
        of_band.block(bin * of_channels.rows(), bin * of_channels.cols(),
                      of_channels.rows(), of_channels.cols()) = of_channels;
    d_screen.set_null_space(of_band);
    anmf_options options = detector_options(d_options);
    if (of_band.size() > 0)
        options.screen.null_space = of_band;
    d_detector = { as_pulses(d_grid.steering()), d_most_training, options };
}

void clutter_search::list_tiles(const burst_search& search)
{
    const std::vector<index>& cells = search.spectra.usable_cells();
    const auto count = index(cells.size());
    d_tiles.clear();
    for (index band = 0; band < d_grid.bands(); ++band) {
        const bin_run bins = d_grid.tested_in(band);
        const auto is_cluttered = [&](index cell) {
            for (index bin = bins.first; bin < bins.first + bins.count; ++bin) {
                if (search.noise.is_cluttered(search.spectra.row_of(bin), cell))
                    return true;
            }
            return false;
        };
        bool has_clutter = false;
        for (index bin = bins.first; bin < bins.first + bins.count; ++bin)
            has_clutter =
                has_clutter || search.noise.has_clutter(search.spectra.row_of(bin));
        if (!has_clutter)
            continue;

        // The stretch with clutter, widened to train a fit, is cut into equal runs.
        const index usual = std::min(count, search.picture.plan.num_training.value_or(0));
        const index least =
            std::min(usual, std::max(chosen::near_training,
                                     2 * d_grid.dim() * search.response.width()));
        index begin =
            std::find_if(cells.begin(), cells.end(), is_cluttered) - cells.begin();
        index end =
            cells.rend() - std::find_if(cells.rbegin(), cells.rend(), is_cluttered);
        if (begin >= end)
            continue;
        if (end - begin < least) {
            begin = std::clamp<index>((begin + end - least) / 2, 0, count - least);
            end = begin + least;
        }
        const index runs = std::max<index>(
            1, (end - begin) / std::max(least, chosen::screened_together));
        for (index run = 0; run < runs; ++run)
            d_tiles.push_back({ band,
                                { begin + run * (end - begin) / runs,
                                  begin + (run + 1) * (end - begin) / runs } });
    }
}

void clutter_search::take_range_peaks(burst_search& search, const tone_fitter& fitter)
{
    d_peaks = find_range_peaks(search);
    const std::vector<index>& cells = search.spectra.usable_cells();
    for (const range_peak& peak : d_peaks) {
        // Its range sidelobes can hide it from the screen, so it is tested in any case.
        const index rank =
            std::lower_bound(cells.begin(), cells.end(), peak.cell) - cells.begin();
        const auto own =
            std::find_if(d_tiles.begin(), d_tiles.end(), [&](const tile& one) {
                return one.band == d_grid.band_of(peak.bin) && rank >= one.ranks.begin &&
                       rank < one.ranks.end;
            });
        const auto before = index(d_round.size());
        if (own != d_tiles.end() && fit_screen(search, *own))
            search_cells(search, *own, { { rank - own->ranks.begin, true } });
        if (peak.significance <= chosen::sure_significance)
            continue;
        // So far over the clutter, a plain filter measures it whatever the array.
        tone_fitter::tone one = fitter.fit(peak.cell, peak.bin, true);
        one.found.significance = peak.significance;
        for (; index(d_round.size()) > before; d_round.pop_back()) {
            if (search.spectra.bins_apart(d_round.back().first.bin, one.found.bin) < 1)
                one.found.significance =
                    std::max(one.found.significance, d_round.back().first.significance);
        }
        fitter.add_waves(one, one.output / chosen::censored_gap, search.echoes);
    }
}

// What an echo leaks into a band makes its cell an outlier there, and hides weaker ones.
auto clutter_search::subtract(burst_search& search, const echo& sure)
    -> std::vector<const tile*>
{
    burst_spectra& spectra = search.spectra;
    spectra.subtract_tone(sure.cell, sure.bin, sure.amplitudes);
    const std::vector<index>& cells = spectra.usable_cells();
    const index rank =
        std::lower_bound(cells.begin(), cells.end(), sure.cell) - cells.begin();
    std::vector<const tile*> due;
    const double peak = sure.power() * double(spectra.pulses());
    for (tile& one : d_tiles) {
        if (rank < one.ranks.begin || rank >= one.ranks.end)
            continue;
        const bin_run bins = d_grid.bins_of(one.band);
        const double middle = double(bins.first) + double(bins.count - 1) / 2;
        const double distance =
            spectra.bins_apart(sure.bin, middle) - double(bins.count) / 2;
        const double leak =
            peak / std::pow(boost::math::double_constants::pi * distance, 2);
        if (distance < 1 ||
            leak > spectra.powers()(spectra.row_near(middle), sure.cell)) {
            one.is_due = true;
            due.push_back(&one);
        }
    }
    return due;
}

void clutter_search::choose_trainers(const burst_search& search, index band)
{
    if (std::exchange(d_trainers_band, band) == band)
        return;
    const std::vector<index>& cells = search.spectra.usable_cells();
    const auto rank_of = [&](index cell) {
        return std::lower_bound(cells.begin(), cells.end(), cell) - cells.begin();
    };
    const bin_run bins = d_grid.bins_of(band);
    const double middle = double(bins.first) + double(bins.count - 1) / 2;
    d_trains.setOnes(index(cells.size()));
    for (const range_peak& peak : d_peaks) {
        if (2 * search.spectra.bins_apart(double(peak.bin), middle) >
            double(bins.count + 2))
            continue;
        const index first = rank_of(peak.cell - peak.reach);
        d_trains.segment(first, rank_of(peak.cell + peak.reach + 1) - first) = 0;
    }
    if (d_trains.mean() < 0.5)
        d_trains.setOnes();
    d_trainer_ranks.clear();
    for (index rank = 0; rank < d_trains.size(); ++rank) {
        if (d_trains[rank] > 0)
            d_trainer_ranks.push_back(rank);
    }
}

bool clutter_search::fit_screen(burst_search& search, const tile& one)
{
    const burst_spectra& spectra = search.spectra;
    const index* cells = spectra.usable_cells().data() + one.ranks.begin;
    const index count = one.ranks.size();
    choose_trainers(search, one.band);
    spectra.gather(d_grid.bins_of(one.band), cells, count, d_cells);
    const float noise = order_statistic(
        search.noise.levels()(Eigen::ArrayX<index>::Map(cells, count)), 0.1);
    const bool has_fit =
        d_screen.fit(d_cells, d_trains.segment(one.ranks.begin, count), noise);
    search.picture.status |= has_fit ? status::ok : status::no_estimate;
    return has_fit;
}

auto clutter_search::screen(burst_search& search, const tile& one)
    -> std::vector<candidate>
{
    const burst_spectra& spectra = search.spectra;
    const index* cells = spectra.usable_cells().data() + one.ranks.begin;
    const index count = one.ranks.size();
    // A target's lobes in the next cells stay in the screen's fit, and cancel a part.
    const double self_nulling = 2 * double(search.response.width() - 1) / double(count);
    // On few cells or dimensions it is a poor guide, and a fit is cheap.
    const double share = chosen::clutter_screen_share *
                         std::min({ 1.0, double(count) / chosen::screened_well,
                                    double(d_grid.dim()) / chosen::screened_dim });
    const auto screened = [&](double significance) {
        return share / (1 / d_law.score(significance) + self_nulling);
    };
    const planar_floats& margins = d_screen.margins(
        screened(search.least_significance), search.picture.wants_significances ? 0 : 1);
    const bin_run bins = d_grid.tested_in(one.band);
    // Several loud targets in a cell hide each other from the screen.
    const Eigen::ArrayXf outliers = 2 * d_screen.outliers().cast<float>();
    Eigen::ArrayXf largest = Eigen::ArrayXf::Zero(count);
    for (index i = 0; i < bins.count; ++i) {
        const index row = spectra.row_of(bins.first + i);
        if (!search.picture.wants_significances &&
            values(margins, i).max(outliers).maxCoeff() <= 1)
            continue;
        for (index k = 0; k < count; ++k) {
            if (!search.noise.is_cluttered(row, cells[k]))
                continue;
            largest[k] = std::max({ largest[k], margins.re(i)[k], outliers[k] });
            if (search.picture.wants_significances)
                search.picture.significances(row, cells[k]) =
                    std::min(margins.re(i)[k], 1.0F) *
                    float(0.9 * chosen::clutter_screen_share * search.least_significance);
        }
    }

    std::vector<candidate> passed;
    if (largest.maxCoeff() <= 1)
        return passed;
    // At one level for all rates, so that a target's significance is the same at each.
    const planar_floats& sure =
        d_screen.margins(screened(chosen::sure_significance), chosen::loud_margin);
    Eigen::ArrayXf loudest = Eigen::ArrayXf::Zero(count);
    for (index i = 0; i < sure.rows(); ++i)
        loudest = loudest.max(values(sure, i));
    for (index k = 0; k < count; ++k) {
        if (largest[k] > 1)
            passed.push_back({ k, loudest[k] > chosen::loud_margin });
    }
    return passed;
}

void clutter_search::search_cells(burst_search& search,
                                  const tile& one,
                                  const std::vector<candidate>& passed)
{
    index interval = search.picture.plan.refit_interval.value_or(1);
    index length = search.picture.plan.num_training.value_or(0);
    if (!passed.empty() && !d_options.plan.num_training &&
        length > chosen::near_training &&
        d_screen.changes_with_range(3 * search.response.width())) {
        length = chosen::near_training;
        interval = d_options.plan.refit_interval.value_or(1);
    }
    index trained = -1;
    bool has_fit = false;
    for (const candidate& each : passed) {
        const index group = (one.ranks.begin + each.place) / interval;
        if (std::exchange(trained, group) != group)
            has_fit = train(search, one.band,
                            { group * interval, (group + 1) * interval }, length);
        if (has_fit)
            test(search, one, each);
    }
}

bool clutter_search::train(burst_search& search, index band, span ranks, index length)
{
    const radar_plan& plan = search.picture.plan;
    const auto trainer_from = [&](index rank) {
        return std::lower_bound(d_trainer_ranks.begin(), d_trainer_ranks.end(), rank) -
               d_trainer_ranks.begin();
    };
    const index guard = plan.guard.value_or(0);
    const two_sided_window window(
        { 0, index(d_trainer_ranks.size()) },
        { trainer_from(ranks.begin - guard), trainer_from(ranks.end + guard) }, length,
        0);
    std::vector<index> chosen_cells;
    for (const span side : { window.before, window.after }) {
        for (index i = side.begin; i < side.end; ++i)
            chosen_cells.push_back(search.spectra.usable_cells()[d_trainer_ranks[i]]);
    }
    planar_floats columns;
    search.spectra.gather(d_grid.bins_of(band), chosen_cells.data(),
                          index(chosen_cells.size()), columns);
    matrix<complex> training(columns.rows(), columns.cols());
    store<complex>(columns, training);

    d_detector.forget();
    const status_flags flags = d_detector.train(as_pulses(std::move(training))).status;
    search.picture.status |= flags & ~status::uncalibrated;
    return (flags & status::no_estimate) == 0;
}

Eigen::ArrayXXd clutter_search::scores_of(const matrix<complex>& cells)
{
    matrix<double> statistics(d_grid.points().size(), cells.cols());
    d_detector.test(cells, statistics);
    const auto logarithm = [](const auto& values) {
        return (1 - values).max(1e-16).log();
    };
    return logarithm(statistics.array()).colwise() *
           (-std::log(reference_pfa) / logarithm(d_detector.thresholds())).eval();
}

void clutter_search::test(burst_search& search, const tile& one, const candidate& passed)
{
    const index band = one.band;
    const index cell = search.spectra.usable_cells()[one.ranks.begin + passed.place];
    const bin_run whole = d_grid.bins_of(band);
    const Eigen::VectorXcd snapshot = search.spectra.band(cell, whole).reshaped();
    Eigen::ArrayXd scores = scores_of(as_pulses(snapshot));
    if (passed.is_loud) {
        // The detector knows only the grid, so the echo is moved onto that.
        const index point = d_screen.strongest_point(passed.place);
        const auto [at, amplitude] = d_screen.locate(snapshot, d_grid.points()[point]);
        const Eigen::VectorXcd from = d_grid.steering(at);
        const Eigen::VectorXcd to = d_grid.steering().col(point);
        const double gain = d_screen.whitened(from).norm() / d_screen.whitened(to).norm();
        const Eigen::VectorXcd moved = snapshot + amplitude * (gain * to - from);
        scores[point] = std::max(scores[point], scores_of(as_pulses(moved))(point));
    }

    const bin_run bins = d_grid.tested_in(band);
    const index size = d_grid.points_per_bin();
    std::vector<std::pair<double, index>> peaks;
    for (index i = 0; i < bins.count; ++i) {
        const index row = search.spectra.row_of(bins.first + i);
        if (!search.noise.is_cluttered(row, cell))
            continue;
        index best = 0;
        const double score = scores.segment(i * size, size).maxCoeff(&best);
        const double significance = d_law.significance(score);
        if (search.picture.wants_significances)
            search.picture.significances(row, cell) = float(significance);
        if (significance > search.least_significance)
            peaks.emplace_back(significance, i * size + best);
    }

    std::sort(peaks.rbegin(), peaks.rend());
    std::vector<double> sure_bins;
    for (const auto& [significance, point] : peaks) {
        // Beside a sure echo, only another of a crowd counts in this round.
        const double bin = d_grid.points()[point].bin;
        const auto is_near = [&](double other) {
            return search.spectra.bins_apart(bin, other) < 2;
        };
        if (!sure_bins.empty() &&
            (significance <= chosen::sure_significance ||
             std::any_of(sure_bins.begin(), sure_bins.end(), is_near)))
            continue;
        const auto [at, amplitude] = d_screen.locate(snapshot, d_grid.points()[point]);
        const echo found{ cell,
                          double(whole.first) + at.bin,
                          search.scale.confined(at.beam),
                          true,
                          amplitude * search.scale.response(at.beam),
                          significance };
        if (found.power() * double(search.spectra.pulses()) > search.spectra.rounding())
            d_round.emplace_back(found, &one);
        if (significance > chosen::sure_significance)
            sure_bins.push_back(bin);
    }
}

} // namespace gr::clutter::radar
