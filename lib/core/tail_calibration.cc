// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/tail_calibration.h"

#include <boost/math/special_functions/erf.hpp>

#include <algorithm>
#include <array>

namespace gr::clutter::core {

namespace {

// Bins are evenly spaced in the square root of the score, up to a score of 144.
constexpr index bins = 96;
constexpr double bins_per_root = 8;

//! The upper quantile is the rarest that this many scores lie above.
constexpr double least_exceedances = 40;
//! The weight, in cells, of the law against all tests, and of those against each test.
constexpr double prior_cells = 400;
//! The law is never further off; beyond, the scores are not those of clutter.
constexpr double least_factor = 0.05;
constexpr double most_factor = 10;

//! An alarm rate that means a target, and not a threshold that is off.
constexpr double occupied_rate = 0.08;
//! Alarms are counted with no higher factor, so that a target cannot hide by degrees.
constexpr double most_trusted_factor = 1.5;
//! A target that fades is expected back: its alarm rate is forgotten by this an update.
constexpr double alarm_decay = 0.95;

double bin_start(double bin) { return bin * bin / (bins_per_root * bins_per_root); }

//! How many scores of a histogram lie above any point.
class tail_counts
{
public:
    explicit tail_counts(const Eigen::Ref<const Eigen::ArrayXd>& counts)
    {
        double above = 0;
        for (index bin = bins - 1; bin >= 0; --bin)
            d_above[bin] = above += counts[bin];
    }

    double total() const { return d_above[0]; }

    double above(double score) const
    {
        const auto bin =
            std::min(static_cast<index>(bins_per_root * std::sqrt(score)), bins - 2);
        const double along = (score - bin_start(double(bin))) / width(bin);
        return d_above[bin] * std::pow(fall(bin), std::min(along, 1.0));
    }

    //! The score that `count` scores exceed. Within a bin the tail is exponential.
    double score_at(double count) const
    {
        index bin = 0;
        while (bin < bins - 2 && d_above[bin + 1] >= count)
            ++bin;
        const double along =
            fall(bin) < 1 ? std::log(count / d_above[bin]) / std::log(fall(bin)) : 1;
        return bin_start(double(bin)) + width(bin) * std::clamp(along, 0.0, 1.0);
    }

private:
    static double width(index bin)
    {
        return bin_start(double(bin + 1)) - bin_start(double(bin));
    }
    double fall(index bin) const
    {
        return (d_above[bin + 1] + 1e-9) / (d_above[bin] + 1e-9);
    }

    std::array<double, bins> d_above{};
};

//! Nearer to the requested rate, weak targets would weigh as much as false alarms.
double rarest_level(double pfa) { return std::clamp(3 * pfa, 2e-4, 0.03); }

} // namespace

double law_score(double rate, int parts)
{
    using in_double =
        boost::math::policies::policy<boost::math::policies::promote_double<false>>;
    return parts == 2 ? -std::log(rate)
                      : std::pow(boost::math::erfc_inv(rate, in_double()), 2);
}

tail_calibration::tail_calibration(index tests)
    : d_counts(Eigen::ArrayXXd::Zero(bins, tests)),
      d_fresh(d_counts),
      d_alarms(Eigen::ArrayXd::Zero(tests)),
      d_factors(Eigen::ArrayXd::Ones(tests))
{
}

void tail_calibration::observe(const Eigen::ArrayXd& scores)
{
    d_alarms += (scores > d_factors.min(most_trusted_factor) * d_law_score).cast<double>();
    ++d_fresh_cells;
    for (index test = 0; test < scores.size(); ++test) {
        const double bin =
            std::min(bins_per_root * std::sqrt(scores[test]), double(bins - 1));
        ++d_fresh(static_cast<index>(bin), test);
    }
}

void tail_calibration::aim(double pfa, int parts)
{
    d_pfa = pfa;
    d_parts = parts;
    d_law_score = law_score(pfa, parts);
    d_memory = 2 * least_exceedances / std::min(rarest_level(pfa), 0.01);
    if (d_cells == 0)
        return;

    const auto blend = [&](const Eigen::Ref<const Eigen::ArrayXd>& counts, double prior) {
        const double cells = counts.sum();
        return prior *
               std::pow(factor_for(counts) / prior, cells / (cells + prior_cells));
    };
    d_pooled = d_counts.rowwise().sum();
    const double pooled = d_factors.size() > 1 ? blend(d_pooled, 1) : 1;
    for (index test = 0; test < d_factors.size(); ++test)
        d_factors[test] = blend(d_counts.col(test), pooled);
}

bool tail_calibration::absorb(bool beware)
{
    if (d_fresh_cells == 0)
        return false;
    d_alarm_rate =
        std::max(d_alarms.maxCoeff() / d_fresh_cells, alarm_decay * d_alarm_rate);
    // A target takes its share of a cell from every other test, so it spoils them all.
    if (!beware || d_alarm_rate <= occupied_rate + 3 * d_pfa) {
        d_counts = d_counts * std::exp(-d_fresh_cells / d_memory) + d_fresh;
        d_cells += d_fresh_cells;
    }
    d_fresh_cells = 0;
    d_fresh.setZero();
    d_alarms.setZero();
    return true;
}

// Scores far beyond the line are targets. They are taken out and the line is drawn again,
// starting from the lower quantile, which they hardly move.
double tail_calibration::factor_for(const Eigen::Ref<const Eigen::ArrayXd>& counts) const
{
    const tail_counts tail(counts);
    const double rarest = rarest_level(d_pfa);
    const double rare =
        std::clamp(least_exceedances / tail.total(), rarest, std::max(rarest, 0.01));
    const double law_low = law_score(10 * rare, d_parts);
    const double law_high = law_score(rare, d_parts);
    const double law_far = law_score(rare / 10, d_parts);

    double low = tail.score_at(std::max(0.1, 10 * rare) * tail.total());
    double slope = low / law_score(std::max(0.1, 10 * rare), d_parts);
    low = slope * law_low;
    for (int pass = 0; pass < 6; ++pass) {
        const double beyond = tail.above(low + slope * (law_far - law_low));
        const double targets = std::max(0.0, beyond - 2 * rare / 10 * tail.total());
        const double clutter = tail.total() - targets;
        low = tail.score_at(targets + 10 * rare * clutter);
        slope = (tail.score_at(targets + rare * clutter) - low) / (law_high - law_low);
    }
    return std::clamp((low + slope * (d_law_score - law_low)) / d_law_score, least_factor,
                      most_factor);
}

} // namespace gr::clutter::core
