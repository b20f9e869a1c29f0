// SPDX-License-Identifier: GPL-3.0-or-later

#include "jobs/radar/noise_search.h"

#include "core/anmf/constants.h"
#include "core/anmf/texture.h"
#include "jobs/radar/constants.h"
#include "jobs/radar/significance.h"

namespace gr::clutter::radar {

namespace {

constexpr std::size_t most_in_a_crowd = 5;

double log_sum(double a, double b)
{
    return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

/*!
 * The detector's mixture, of two components: the noise, and an outlier such as an
 * impulse, which has a level of its own. The rest of the cell weighs them. \param ratio
 * An output over the noise. \param rest The mean of so many other `values`.
 */
double mixture_score(double ratio, double effective_size, double rest, double values)
{
    const double scale = core::chosen::outlier_gain + values * rest;
    const double shape = core::chosen::outlier_shape + values;
    const double as_noise =
        -(effective_size + values) * std::log1p(values * rest / effective_size);
    const double as_outlier = std::log(core::chosen::least_outlier_chance) +
                              outlier_log_constant(values) - shape * std::log(scale);
    return log_sum(as_noise, as_outlier) -
           log_sum(as_noise - student_score(ratio, effective_size),
                   as_outlier - shape * std::log1p(ratio / scale));
}

class noise_search
{
public:
    noise_search(burst_search& search, const tone_fitter& fitter)
        : d_search(search),
          d_spectra(search.spectra),
          d_noise(search.noise),
          d_fitter(fitter),
          d_law{ d_spectra.pulses() > 1, search.scale.length() },
          d_least_ratio(student_ratio(d_law.score(search.least_significance),
                                      d_noise.effective_size())),
          d_outputs(d_spectra.pulses())
    {
        load_floats(fitter.filters(), d_filters);
    }

    void search_cell(index cell)
    {
        const bool is_tapered = is_loud(cell);
        if (d_spectra.channels() == 1) {
            simd::largest_powers(d_spectra.of_cell(cell), is_tapered, d_outputs.data());
        } else {
            simd::combine_channels(d_filters, d_spectra.of_cell(cell), d_beams);
            simd::largest_powers({ d_beams, 0, d_filters.rows() }, is_tapered,
                                 d_outputs.data());
        }
        const float level = d_noise.levels()[cell];
        if (d_search.picture.wants_significances)
            draw(cell, level);
        const auto least = float(chosen::noise_screen_share * d_least_ratio) * level;
        const auto quiet = d_noise.quiet_bins(cell);
        if ((d_outputs * quiet).maxCoeff() <= least)
            return;

        const index pulses = d_spectra.pulses();
        std::vector<tone_fitter::peak> peaks;
        double highest = 0;
        for (index row = 0; row < pulses; ++row) {
            if (d_outputs[row] * quiet[row] > least &&
                d_outputs[row] > d_outputs[(row + pulses - 1) % pulses] &&
                d_outputs[row] >= d_outputs[(row + 1) % pulses]) {
                peaks.push_back(
                    d_fitter.refine(cell, d_spectra.first_bin() + row, is_tapered));
                highest = std::max(highest, peaks.back().output);
            }
        }
        if (highest < chosen::beam_screen_share * d_least_ratio * level)
            return;
        std::vector<tone_fitter::tone> tones;
        tones.reserve(peaks.size());
        for (const tone_fitter::peak& each : peaks)
            tones.push_back(d_fitter.fit(each));
        for (tone_fitter::tone& one : tones) {
            if (one.output < d_least_ratio * level)
                continue;
            one.found.significance = d_law.significance(score_of(one, tones, is_tapered));
            if (one.found.significance > d_search.least_significance)
                d_fitter.add_waves(one, d_least_ratio * level, d_search.echoes);
        }
    }

private:
    //! Whether the sidelobes of something in this cell would be over the noise.
    bool is_loud(index cell) const
    {
        const auto powers = d_noise.powers().col(cell);
        const float level = d_noise.levels()[cell];
        const auto channels = double(d_noise.whitener().rows());
        if (channels * (powers.maxCoeff() / level - 1) > chosen::loud_echo)
            return true;
        const auto bins = double(d_spectra.pulses() - d_noise.quiet_count(cell));
        return bins > 0 &&
               channels *
                       ((powers * (1 - d_noise.quiet_bins(cell))).sum() / level - bins) >
                   chosen::loud_clutter + 3 * std::sqrt(channels * bins);
    }

    void draw(index cell, float level)
    {
        // Rice's count hardly changes with the score, so that at the threshold serves.
        const auto slope = float(d_search.least_significance / d_least_ratio);
        d_search.picture.significances.col(cell) =
            (d_outputs * d_noise.quiet_bins(cell) * (slope / level))
                .min(0.99F * float(d_search.least_significance));
    }

    //! The rest of the cell is seen through the tone's own beam and window.
    double score_of(const tone_fitter::tone& one,
                    const std::vector<tone_fitter::tone>& all,
                    bool is_tapered) const
    {
        const index cell = one.found.cell;
        const index pulses = d_spectra.pulses();
        const double level = d_noise.levels()[cell];
        const auto quiet = d_noise.quiet_bins(cell);
        const bin_run whole{ d_spectra.first_bin() - 1, pulses + 2 };
        Eigen::RowVectorXcd spectrum = one.filter * d_spectra.band(cell, whole);
        const double taper = is_tapered ? 0.5 : 0;
        const auto rest_of = [&](bool skips_tone) {
            Eigen::ArrayXd rest(pulses);
            index count = 0;
            for (index row = 0; row < pulses; ++row) {
                const auto bin = double(d_spectra.first_bin() + row);
                if (quiet[row] > 0 &&
                    !(skips_tone && d_spectra.bins_apart(bin, one.found.bin) < 2))
                    rest[count++] = std::norm(
                        spectrum[row + 1] + taper * (spectrum[row] + spectrum[row + 2]));
            }
            return Eigen::ArrayXd(rest.head(count) / ((1 + taper) * level));
        };

        // The median spares a target that spreads in Doppler, but counts for only half
        // of the bins. A window halves that again.
        const double ratio = one.output / level;
        const Eigen::ArrayXd others = rest_of(true);
        const double score =
            mixture_score(ratio, d_noise.effective_size(), median(others) / std::log(2.0),
                          0.5 + double(others.size()) / (is_tapered ? 4 : 2));
        const double spare = double(d_noise.quiet_count(cell)) - 2 * double(all.size());
        if (d_law.significance(score) > chosen::sure_significance || spare < 4 ||
            all.size() > most_in_a_crowd || ratio < chosen::loud_echo)
            return score;

        // A few targets can fill a short spectrum. Unlike an impulse, they leave little.
        for (const tone_fitter::tone& each : all)
            spectrum -= one.filter.cwiseProduct(each.found.amplitudes.transpose()) *
                        d_spectra.tone(each.found.bin, whole);
        return std::max(score, mixture_score(ratio, d_noise.effective_size(),
                                             rest_of(false).sum() / spare, spare));
    }

    burst_search& d_search;
    const burst_spectra& d_spectra;
    const noise_floor& d_noise;
    const tone_fitter& d_fitter;
    const peak_law d_law;
    const double d_least_ratio;
    planar_floats d_filters;
    planar_floats d_beams;
    Eigen::ArrayXf d_outputs;
};

} // namespace

void search_noise(burst_search& search, const tone_fitter& fitter)
{
    noise_search searcher(search, fitter);
    for (const index cell : search.spectra.usable_cells()) {
        if (search.noise.quiet_count(cell) > 0)
            searcher.search_cell(cell);
    }
}

} // namespace gr::clutter::radar
