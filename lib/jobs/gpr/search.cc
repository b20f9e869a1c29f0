// SPDX-License-Identifier: GPL-3.0-or-later

#include "jobs/gpr/search.h"

#include "jobs/gpr/conditioning.h"
#include "jobs/gpr/constants.h"
#include "jobs/gpr/direct_wave.h"
#include "jobs/gpr/focus.h"
#include "jobs/gpr/scores.h"
#include "jobs/gpr/selection.h"

#include <gnuradio/clutter/core/batch.h>

namespace gr::clutter::gpr {

namespace {

//! An echo of less significance is not fitted any further.
constexpr double hopeless = chosen::candidate_significance / 2;
//! The shares of the significance that an echo needs, in the last rounds of tests.
constexpr std::array<double, 3> rising_shares{ 0.7, 0.85, 1 };

section section_of(const radargram& window,
                   index first_tick,
                   const knowledge& known,
                   const gpr_options& options)
{
    const index rows = (window.ticks() + row_step - 1) / row_step;
    const auto kept = window.values(Eigen::seqN(0, rows, row_step), Eigen::indexing::all);
    const double unit =
        std::sqrt(kept.abs2().maxCoeff()) + std::numeric_limits<double>::min();
    Eigen::ArrayXXcf values = (kept / unit).cast<cfloat>();
    if (known.has_direct_wave && options.background != gpr_background::none)
        level_direct_wave(values, window.live, known.crest);
    return { values,
             window.live,
             { (first_tick + row_step - 1) / row_step, rows },
             options.gain_periods,
             options.background != gpr_background::none };
}

//! The grounds that are scanned.
std::vector<setting>
trial_grounds(const section& data, const setting& usual, const knowledge& known)
{
    std::vector<setting> grounds;
    grounds.reserve(chosen::refraction_trials);
    for (int trial = 0; trial < chosen::refraction_trials; ++trial)
        grounds.push_back(usual.with_refraction(
            chosen::first_refraction * std::pow(chosen::refraction_ratio, trial)));
    if (known.refraction)
        grounds.push_back(usual);
    if (known.height || !known.has_direct_wave)
        return grounds;
    std::vector<double> heights(chosen::heights.begin(), chosen::heights.end());
    if (const auto height = height_of_steady_echo(data, usual))
        heights.push_back(*height);
    for (const double height : heights)
        grounds.emplace_back(usual).rays.height = height;
    return grounds;
}

//! The peaks above `least`, highest first. Each has its height as its score.
std::vector<echo> peaks_of(const image<float>& values, float least, std::size_t most)
{
    std::vector<echo> peaks;
    for (index row = 0; row < values.rows(); ++row) {
        for (index column = 0; column < values.cols(); ++column) {
            const float value = values(row, column);
            if (value > least &&
                value >= values(row, around(column, 1, values.cols())).maxCoeff() &&
                value >= values(around(row, 1, values.rows()),
                                around(column, 2, values.cols()))
                             .maxCoeff())
                peaks
                    .emplace_back(
                        echo{ { double(column), double(row) / rows_per_period } })
                    .score = value;
        }
    }
    std::stable_sort(peaks.begin(), peaks.end(),
                     [](const echo& a, const echo& b) { return a.score > b.score; });
    peaks.resize(std::min(peaks.size(), most));
    return peaks;
}

auto cells_about(image<float>& scores, const cylinder& body)
{
    const auto near = [](double place, index size) {
        return around(std::clamp<index>(std::lround(place), 0, size - 1), 2, size);
    };
    return scores(near(body.apex * rows_per_period, scores.rows()),
                  near(body.column, scores.cols()));
}

class window_search
{
public:
    window_search(const radargram& window,
                  index first_tick,
                  const setting& usual,
                  const knowledge& known,
                  const gpr_options& options)
        : d_options(options),
          d_is_default(options.method == gpr_method::anmf),
          d_shrinkage(d_is_default && options.shrinkage
                          ? *options.shrinkage
                          : shrinkage_setting(chosen::usual_shrinkage)),
          d_threads(options.threads > 0 ? options.threads : all_cores()),
          d_blank{ section_of(window, first_tick, known, options), usual, known },
          d_detector(
              d_blank.rest, d_shrinkage, options.background == gpr_background::median),
          d_grounds(trial_grounds(d_blank.rest, usual, known)),
          d_scans(d_grounds.size())
    {
        if (d_is_default)
            return;
        radargram below{ window.values.bottomRows(window.ticks() - lead_ticks),
                         window.live };
        remove_background(below, options.background);
        d_gained = with_gain(std::move(below), options.gain_periods);
    }

    findings run()
    {
        std::vector<std::optional<echo_model>> models(d_grounds.size());
        solve_batch(index(d_grounds.size()), d_threads, [&] {
            return [&](index i) {
                d_scans[i] = scan(d_grounds[i]);
                if (!d_blank.known.refraction ||
                    d_grounds[i].rays.refraction == d_blank.ground.rays.refraction)
                    models[i] = first_account(d_grounds[i], d_scans[i]);
            };
        });
        echo_model model = best_of(std::move(models));
        // The weak echoes that come next include bounces, which would spoil the mean
        // trace.
        model.known.height = true;
        findings found{ best_significance(), {}, {} };
        complete(model, found.scores);
        found.ground = model.ground;
        report(model, found);
        if (d_options.wants_focus)
            add_focus(model, found);
        return found;
    }

private:
    scan_images scan(const setting& ground) const
    {
        if (d_is_default)
            return d_detector.scan(ground);
        image<float> scores = image<float>::Zero(
            std::lround(d_blank.rest.end() * rows_per_period) + 1, d_gained.columns());
        if (ground.rays.height == d_blank.ground.rays.height) {
            // These scores fall off too fast for the steps between the grounds.
            const double slope = 2 * period / ground.wavelength();
            const double shift = std::pow(chosen::refraction_ratio, 0.25);
            const image<double> rows =
                scores_at(slope / shift, d_gained, d_options)
                    .max(scores_at(slope * shift, d_gained, d_options));
            scores.middleRows((lead_ticks + first_row_tick) / row_step, rows.rows()) =
                rows.cast<float>();
        }
        return { scores, scores };
    }

    //! The strongest echoes in one ground, roughly fitted.
    echo_model first_account(const setting& ground, const scan_images& scanned) const
    {
        echo_model model = d_blank;
        model.ground = ground;
        std::vector<echo> candidates =
            peaks_of(scanned.power, 0, chosen::most_candidates);
        double strongest = 0;
        for (echo& one : candidates) {
            propose(one, model.rest, ground);
            strongest = std::max(strongest, one.energy);
        }
        model.pursue(std::move(candidates), chosen::first_echo_share * strongest, 0,
                     chosen::most_first_echoes);
        model.refit(freedom::place);
        model.test(d_shrinkage);
        return model;
    }

    //! Fits the ground, the pulse and the echoes in turn.
    void settle(echo_model& model, int rounds) const
    {
        for (int round = 0; round < rounds && !model.echoes.empty(); ++round) {
            model.learn_fading();
            model.learn_pulse();
            model.learn_direct_wave();
            model.refit(freedom::shape);
            model.learn_refraction();
            model.refit(freedom::shape);
            model.learn_refraction();
            model.refit(freedom::place);
        }
        model.test(d_shrinkage);
    }

    //! The surface's echo may fit a height half a wavelength off, which the curves
    //! refute.
    void settle_finalist(echo_model& model) const
    {
        if (model.ground.rays.height == d_blank.ground.rays.height)
            return settle(model, 2);
        echo_model held = model;
        settle(model, 2);
        if (model.merit() >= chosen::raised_promise * held.merit())
            return;
        held.known.height = true;
        settle(held, 2);
        if (held.merit() > model.merit())
            model = std::move(held);
    }

    //! Both the echoes and the direct wave have to speak for raised antennas.
    bool is_raised(const echo_model& raised, const echo_model& level) const
    {
        if (raised.merit() < chosen::least_raised_merit * level.merit() ||
            !raised.has_clear_echo())
            return false;
        const double until = raised.direct_wave_end();
        const double with =
            fit_direct_wave(raised.rest, raised.ground, true, until).misfit;
        const double without =
            fit_direct_wave(raised.rest, level.ground, true, until).misfit;
        const double ratio = raised.merit() / level.merit();
        const double share =
            ratio > chosen::decisive_raised_merit
                ? 1
                : chosen::raised_misfit_share *
                      std::pow(std::min(ratio, 1.0), chosen::raised_merit_weight);
        return with < share * without;
    }

    echo_model best_of(std::vector<std::optional<echo_model>> trials) const
    {
        std::vector<echo_model> level;
        std::vector<echo_model> raised;
        for (auto& trial : trials) {
            if (trial && trial->merit() > 0)
                (trial->ground.rays.height == d_blank.ground.rays.height ? level : raised)
                    .push_back(std::move(*trial));
        }
        const auto keep_best = [](std::vector<echo_model>& models, std::size_t count) {
            std::stable_sort(
                models.begin(), models.end(),
                [](const auto& a, const auto& b) { return a.merit() > b.merit(); });
            models.erase(models.begin() + index(std::min(count, models.size())),
                         models.end());
        };
        keep_best(level, chosen::finalists);
        keep_best(raised, 1);
        std::vector<echo_model*> finalists;
        finalists.reserve(level.size() + 1);
        for (echo_model& model : level)
            finalists.push_back(&model);
        if (!raised.empty() &&
            (level.empty() ||
             raised[0].merit() > chosen::raised_promise * level[0].merit()))
            finalists.push_back(raised.data());
        for (echo_model* model : finalists)
            model->drop_if([](const echo& one) { return one.significance < hopeless; });
        solve_batch(index(finalists.size()), d_threads,
                    [&] { return [&](index i) { settle_finalist(*finalists[i]); }; });
        keep_best(level, 1);

        echo_model best = level.empty() ? d_blank : level[0];
        if (!raised.empty() && is_raised(raised[0], best))
            return std::move(raised[0]);
        if (best.echoes.empty() || best.ground.rays.height > 0)
            return best;
        echo_model even = best;
        even.ground.has_pattern = false;
        solve_batch(2, d_threads, [&] {
            return [&](index i) { settle(i == 0 ? best : even, i == 0 ? 1 : 2); };
        });
        return even.merit() - best.merit() >
                       chosen::even_handicap * std::min(best.merit(), best.rest.energy())
                   ? even
                   : best;
    }

    image<float> best_significance() const
    {
        image<float> best = d_scans[0].significance;
        for (int trial = 1; trial < chosen::refraction_trials; ++trial)
            best = best.max(d_scans[trial].significance);
        return best;
    }

    //! The refraction of the ground in which a point is most significant.
    double best_refraction(const cylinder& body) const
    {
        const auto at = [&](int trial) {
            return d_scans[trial].significance(std::lround(body.apex * rows_per_period),
                                               index(body.column));
        };
        int best = 0;
        for (int trial = 1; trial < chosen::refraction_trials; ++trial)
            best = at(trial) > at(best) ? trial : best;
        return d_grounds[best].rays.refraction;
    }

    //! Adds the weaker echoes, and those of other grounds.
    void complete(echo_model& model, const image<float>& best) const
    {
        const double threshold = threshold_of(d_options);
        const auto least = float(
            d_is_default ? std::min(chosen::candidate_significance,
                                    rising_shares[0] * significance_per_score * threshold)
                         : threshold);
        model.drop_if([](const echo& one) { return one.significance < hopeless; });
        std::vector<echo> candidates;
        if (d_is_default)
            candidates = peaks_of(
                curve_detector(model.rest, d_shrinkage).scan(model.ground).significance,
                least, chosen::most_echoes);
        // The best of all grounds is higher by chance alone.
        for (echo& one :
             peaks_of(best, least + (d_is_default ? 1.F : 0), chosen::most_echoes)) {
            const double refraction = best_refraction(one.body);
            if (std::abs(std::log(refraction / model.ground.rays.refraction)) >
                std::log(chosen::refraction_ratio))
                one.own_refraction = refraction;
            candidates.push_back(std::move(one));
        }
        for (echo& one : candidates) {
            one.body.fading = model.ground.fading;
            propose(one, model.rest, model.ground);
        }
        model.pursue(std::move(candidates), 0, chosen::least_snr, chosen::most_echoes);
        model.test(d_shrinkage);
        if (d_is_default)
            model.drop_if([&](const echo& one) { return one.significance < least / 2; });
        settle(model, 1);
        model.free_refractions();
        settle(model, 1);
        // Clutter that has been taken out would inflate the scores of what stays, so it
        // is put back.
        for (const double share : rising_shares) {
            model.drop_if([&](const echo& one) {
                return d_is_default &&
                       one.significance <
                           share * std::min(chosen::kept_significance,
                                            significance_per_score * threshold);
            });
            model.refit(freedom::place);
            model.test(d_shrinkage);
        }
    }

    void report(echo_model& model, findings& found) const
    {
        found.scores /= d_is_default ? float(significance_per_score) : 1;

        std::vector<echo> strong;
        for (echo& one : model.echoes) {
            one.score = d_is_default ? one.significance / significance_per_score
                                     : cells_about(found.scores, one.body).maxCoeff();
            if (one.score > threshold_of(d_options))
                strong.push_back(one);
        }
        found.objects = objects_among(std::move(strong), model);
        for (const echo& one : found.objects)
            cells_about(found.scores, one.body) =
                cells_about(found.scores, one.body).max(float(one.score));
    }

    void add_focus(const echo_model& model, findings& found) const
    {
        const std::vector<index>& live = model.rest.live();
        scan_images of_rest;
        if (!model.echoes.empty())
            of_rest = curve_detector(model.rest, d_shrinkage).scan(model.ground);
        if (d_blank.known.refraction || !found.objects.empty()) {
            found.contrast = contrast_of(d_detector.scan(model.ground).power, live);
        } else {
            // The ground is not known, so each point takes the one that suits it.
            found.contrast.setZero(found.scores.rows(), found.scores.cols());
            for (int trial = 1; trial < chosen::refraction_trials - 1; ++trial)
                found.contrast =
                    found.contrast.max(contrast_of(d_scans[trial].power, live));
            found.contrast = contrast_of(found.contrast, live);
        }
        found.evidence = evidence_of(
            model.echoes.empty() ? found.contrast : contrast_of(of_rest.power, live),
            model, of_rest);
    }

    const gpr_options& d_options;
    bool d_is_default;
    shrinkage_setting d_shrinkage;
    index d_threads;
    echo_model d_blank;
    curve_detector d_detector;
    radargram d_gained; //!< For the other methods.
    std::vector<setting> d_grounds;
    std::vector<scan_images> d_scans;
};

} // namespace

findings search(const radargram& window,
                index first_tick,
                const setting& usual,
                const knowledge& known,
                const gpr_options& options)
{
    return window_search(window, first_tick, usual, known, options).run();
}

} // namespace gr::clutter::gpr
