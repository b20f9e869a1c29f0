// SPDX-License-Identifier: GPL-3.0-or-later

#include "jobs/radar/band_search.h"

#include "core/support/random.h"

namespace gr::clutter::radar {

namespace {

constexpr index calibration_interval = 128;
constexpr index rehearsed_cells = 512;
//! In more dimensions a rehearsal costs much and changes little.
constexpr index most_rehearsed_dim = 256;
constexpr float fading = 0.9F;
//! Chance seldom gives a hit this margin.
constexpr double clear_margin = 1.6;
//! Bounds the fits that a group of cells can cost.
constexpr index most_second_looks = 16;
//! The least noise that hides a peak's sidelobes, as a share of the peak.
constexpr double least_cover = 1e-4;
//! Under this share of a cell's power lies the rounding of 32-bit samples.
constexpr double resolution = 1e-14;

class band_search
{
public:
    band_search(burst_search& search, index band, band_detector& detector)
        : d_search(search),
          d_grid(search.grid),
          d_picture(search.picture),
          d_detector(detector),
          d_pulses(d_picture.statistics.rows()),
          d_first_bin(band * d_grid.bins()),
          // The last band may reach around into the first.
          d_bins(std::min(d_grid.bins(), d_pulses - d_first_bin))
    {
        d_grid.cut(d_grid.is_whole() ? search.burst.cells() : search.burst.spectra(),
                   band, d_cells);
        choose_trainers();
        remove_leakage();
    }

    void run()
    {
        const index interval = d_picture.plan.refit_interval.value_or(1);
        if (d_search.options.calibrate && d_detector.is_new &&
            d_grid.dim() <= most_rehearsed_dim)
            rehearse(interval);
        for (index first = 0; first < d_cells.cols(); first += interval)
            search_group({ first, std::min(first + interval, d_cells.cols()) });
        // Where the clutter's tail is as heavy as a power law, a gap is this rare.
        // Among few cells it is more common.
        const double safe_gap = std::cbrt(1 / d_search.options.anmf.pfa) *
                                std::max(1.0, 48 / double(d_cells.cols()));
        for (const lone_peak& peak : d_search.peaks) {
            if (peak.gap > safe_gap && peak.bin >= d_first_bin &&
                peak.bin < d_first_bin + d_bins && !was_found(peak))
                look_past_sidelobes(peak);
        }
    }

private:
    double bins_apart(double a, double b) const
    {
        return std::abs(std::remainder(a - b, double(d_pulses)));
    }

    double from_middle(const lone_peak& peak) const
    {
        return bins_apart(double(peak.bin - d_first_bin), double(d_grid.bins() - 1) / 2);
    }

    //! No steering vector explains what leaks in from a target of another band.
    void remove_leakage()
    {
        for (const lone_peak& peak : d_search.peaks) {
            if (2 * from_middle(peak) > double(d_grid.bins() + 2)) {
                const auto [bin, amplitudes] =
                    d_search.burst.tone_at(peak.cell, peak.bin);
                d_cells.col(peak.cell) -=
                    d_grid.steering(bin - double(d_first_bin), amplitudes);
            }
        }
    }

    //! Targets of one speed would else cancel each other.
    void choose_trainers()
    {
        std::vector<bool> is_target(d_cells.cols());
        for (const lone_peak& peak : d_search.peaks) {
            if (2 * from_middle(peak) <= double(d_grid.band()))
                std::fill(
                    is_target.begin() +
                        std::max<index>(0, peak.cell - d_search.lobe_width),
                    is_target.begin() +
                        std::min(d_cells.cols(), peak.cell + d_search.lobe_width + 1),
                    true);
        }
        const bool leaves_enough =
            2 * std::count(is_target.begin(), is_target.end(), true) <= d_cells.cols();
        for (index cell = 0; cell < d_cells.cols(); ++cell) {
            if (!is_target[cell] || !leaves_enough)
                d_trainers.push_back(cell);
        }
    }

    //! A recording may hold one burst, so the first is calibrated on itself.
    void rehearse(index interval)
    {
        const index end = std::min(d_cells.cols(), rehearsed_cells);
        for (index first = 0; first < end; first += interval) {
            const span group{ first, std::min(first + interval, end) };
            gather_training(group);
            if (!test(group))
                continue;
            // A clear hit is a target, or will be put right by its second look.
            for (const auto cell : d_statistics.colwise()) {
                if (!has_clear_hit(cell))
                    d_detector.filter.observe(cell);
            }
        }
        recalibrate();
    }

    void recalibrate()
    {
        d_detector.filter.recalibrate(false);
        d_detector.observed = 0;
        d_detector.is_new = false;
    }

    // Clutter that changes with range passes for a target under a fit from far away. So
    // cells with a clear hit, which are few, get a second look under a closer fit.
    void search_group(span group)
    {
        gather_training(group);
        if (!test(group))
            return;
        const index step =
            std::max(d_search.lobe_width, group.size() / most_second_looks);
        std::vector<span> doubtful;
        for (index first = group.begin; first < group.end; first += step) {
            const span part{ first, std::min(first + step, group.end) };
            const auto own = d_statistics.middleCols(first - group.begin, part.size());
            if (part.size() < group.size() && has_clear_hit(own))
                doubtful.push_back(part);
            else
                record(part, own);
        }
        for (const span part : doubtful) {
            gather_training(part);
            if (test(part))
                record(part, d_statistics);
        }
    }

    bool has_clear_hit(matrix_in<double> statistics) const
    {
        const Eigen::ArrayXd peaks = statistics.rowwise().maxCoeff();
        return (peaks.binaryExpr(thresholds(), &margin) > clear_margin).any();
    }

    bool was_found(const lone_peak& peak) const
    {
        const index place = d_search.burst.places()[peak.cell];
        return std::any_of(d_search.echoes.begin(), d_search.echoes.end(),
                           [&](const placed_echo& one) {
                               return one.cell == place &&
                                      bins_apart(one.point.bin, double(peak.bin)) < 1;
                           });
    }

    // A strong target's range sidelobes train a null onto it, so narrow that no steering
    // vector meets it. Noise as strong as they are fills that null, and no other.
    void look_past_sidelobes(const lone_peak& peak)
    {
        const span cell{ peak.cell, peak.cell + 1 };
        const auto powers = d_search.burst.powers().row(peak.bin);
        double cover = 0;
        const std::vector<index> chosen = gather_training(cell);
        for (const index trainer : chosen)
            cover += powers[trainer] / double(chosen.size());
        cover = std::max(cover, least_cover * powers[peak.cell]);
        const Eigen::VectorXd live = d_cells.rowwise().squaredNorm().cwiseSign();
        d_training += std::sqrt(cover) * live.asDiagonal() *
                      random_source(0).gaussian_matrix<complex>(d_training.rows(),
                                                                d_training.cols());
        if (!test(cell))
            return;
        for (const placed_echo& one : echoes_in(peak.cell, d_statistics.col(0).array())) {
            if (bins_apart(one.point.bin, double(peak.bin)) < 1) {
                d_search.echoes.push_back(one);
                draw(peak.bin - d_first_bin, one.cell, d_statistics.col(0).array());
            }
        }
    }

    std::vector<index> gather_training(span tested)
    {
        const index guard = d_picture.plan.guard.value_or(0);
        const auto rank_of = [&](index cell) {
            return std::lower_bound(d_trainers.begin(), d_trainers.end(), cell) -
                   d_trainers.begin();
        };
        const two_sided_window window(
            { 0, static_cast<index>(d_trainers.size()) },
            { rank_of(tested.begin - guard), rank_of(tested.end + guard) },
            d_picture.plan.num_training.value_or(0), 0);
        std::vector<index> chosen;
        for (const span side : { window.before, window.after })
            chosen.insert(chosen.end(), d_trainers.begin() + side.begin,
                          d_trainers.begin() + side.end);
        d_training = d_cells(Eigen::all, chosen);
        return chosen;
    }

    //! Fits, and leaves the statistics. False if there is no estimate.
    bool test(span tested)
    {
        if (d_detector.observed >= calibration_interval)
            recalibrate();
        const status_flags flags = d_detector.filter.train(d_training).status;
        // The filter knows only the rate at one point of the grid.
        d_picture.status |= flags & ~status::uncalibrated;
        d_statistics.resize(thresholds().size(), tested.size());
        d_detector.filter.test(d_cells.middleCols(tested.begin, tested.size()),
                               d_statistics);
        return (flags & status::no_estimate) == 0;
    }

    const Eigen::ArrayXd& thresholds() const { return d_detector.filter.thresholds(); }

    void record(span tested, matrix_in<double> statistics)
    {
        d_picture.tests += double(tested.size() * d_bins) * d_grid.beams();
        for (index cell = tested.begin; cell < tested.end; ++cell) {
            const auto own = statistics.col(cell - tested.begin).array();
            for (index bin = 0; bin < d_bins; ++bin)
                draw(bin, d_search.burst.places()[cell], own);
            for (const placed_echo& one : echoes_in(cell, own)) {
                if (d_bins == d_grid.bins() || one.point.bin < double(d_pulses))
                    d_search.echoes.push_back(one);
            }
            if (d_search.options.calibrate)
                observe(cell, statistics.col(cell - tested.begin));
        }
    }

    //! A target that stays would pass for a heavy tail, and raise its own threshold.
    void observe(index cell, matrix_in<double> statistics)
    {
        const double by_chance =
            d_search.options.anmf.pfa * double(d_bins) * d_grid.beams() / (1 - fading);
        float& activity =
            d_search.activity(d_search.burst.places()[cell], d_first_bin / d_grid.bins());
        if (activity < 1.5 + 3 * by_chance) {
            d_detector.filter.observe(statistics);
            ++d_detector.observed;
        }
        const bool is_hit = (statistics.col(0).array() > thresholds()).any();
        activity = fading * activity + (is_hit ? 1.0F : 0.0F);
    }

    std::vector<placed_echo> echoes_in(index cell,
                                       const Eigen::Ref<const Eigen::ArrayXd>& statistics)
    {
        std::vector<placed_echo> placed;
        for (echo& one :
             find_echoes(d_detector.filter, d_grid, d_cells.col(cell), statistics)) {
            one.point.bin += double(d_first_bin);
            if (one.power > resolution * d_search.burst.cells().col(cell).squaredNorm() /
                                double(d_search.burst.cells().rows()))
                placed.push_back({ one, d_search.burst.places()[cell] });
        }
        return placed;
    }

    void draw(index bin, index place, const Eigen::Ref<const Eigen::ArrayXd>& statistics)
    {
        const index size = d_grid.points_per_bin();
        const auto own = statistics.segment(bin * size, size);
        const auto limits = thresholds().segment(bin * size, size);
        index best = 0;
        own.binaryExpr(limits, &margin).maxCoeff(&best);
        d_picture.statistics(d_first_bin + bin, place) = own[best];
        d_picture.thresholds(d_first_bin + bin, place) = limits[best];
    }

    burst_search& d_search;
    const search_grid& d_grid;
    radar_picture& d_picture;
    band_detector& d_detector;
    const index d_pulses;
    const index d_first_bin;
    const index d_bins;

    matrix<complex> d_cells;
    std::vector<index> d_trainers;
    matrix<complex> d_training;
    matrix<double> d_statistics;
};

} // namespace

void search_band(burst_search& search, index band, band_detector& detector)
{
    band_search(search, band, detector).run();
}

} // namespace gr::clutter::radar
