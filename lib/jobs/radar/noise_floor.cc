// SPDX-License-Identifier: GPL-3.0-or-later

#include "jobs/radar/noise_floor.h"

#include "core/support/dense.h"
#include "core/support/numerics.h"
#include "core/support/special_functions.h"
#include "jobs/radar/constants.h"

#include <boost/math/special_functions/gamma.hpp>

namespace gr::clutter::radar {

namespace {

//! A Hann window leaves about one independent power in two bins.
constexpr double bins_to_a_value = 2;
constexpr index most_lag = 16;
//! A direction with less of the strongest one's power holds only rounding.
constexpr double least_share = 1e-11;

//! The mean of min(x, clip), for the mean x of so many exponential variables.
double clipped_mean(double count, double clip)
{
    using boost::math::gamma_q;
    return 1 - gamma_q(count + 1, count * clip, in_double()) +
           clip * gamma_q(count, count * clip, in_double());
}

//! The sign test of sphericity, at four standard errors.
bool are_white(const matrix<complex>& snapshots)
{
    const auto dim = double(snapshots.rows());
    planar_matrix columns;
    planar_matrix weights;
    planar_matrix sum;
    load(snapshots, columns);
    simd::column_dots(columns, columns, weights);
    values(weights) = dim / values(weights).max(1e-290) / double(snapshots.cols());
    simd::scatter(columns, weights, sum);
    sum.add_to_diagonal(-1);
    const double freedom = dim * dim - 1;
    return double(snapshots.cols()) * (dim + 1) / dim * trace_of_square(sum) <
           freedom + 4 * std::sqrt(2 * freedom);
}

//! Of the noise and of each bin's loudest cell, which may be all there is.
spectrum<complex> directions_in(const burst_spectra& spectra,
                                const matrix<complex>& noise)
{
    const index some = std::min(noise.cols(), 8 * noise.rows());
    matrix<complex> all(noise.rows(), some + spectra.pulses());
    all.leftCols(some) =
        noise(Eigen::indexing::all, Eigen::seqN(0, some, noise.cols() / some));
    for (index row = 0; row < spectra.pulses(); ++row) {
        index cell = 0;
        spectra.powers().row(row).maxCoeff(&cell);
        spectra.tapered(cell, spectra.first_bin() + row, all.col(some + row));
    }
    for (auto each : all.colwise())
        each.stableNormalize();
    return hermitian_spectrum(product(all, all.adjoint()));
}

} // namespace

void noise_floor::measure(const burst_spectra& spectra, range_response& response)
{
    d_block = chosen::block_cells;
    choose_quietest_bins(spectra);
    whiten_channels(spectra);
    response.measure(measure_correlation(spectra));
    // The quietest bins were chosen for being low, so a second pass takes all quiet ones.
    for (const bool clips : { false, true }) {
        measure_levels(spectra, clips);
        find_clutter(spectra, response);
    }
    give_up_on_scarce_noise();
}

void noise_floor::choose_quietest_bins(const burst_spectra& spectra)
{
    constexpr std::size_t most_cells = 48;
    const std::vector<index>& cells = spectra.usable_cells();
    // A fourth root keeps a few loud cells from deciding.
    Eigen::ArrayXf loudness = Eigen::ArrayXf::Zero(spectra.pulses());
    for (std::size_t i = 0; i < cells.size(); i += 1 + cells.size() / most_cells)
        loudness += spectra.powers().col(cells[i]).sqrt().sqrt();

    d_quietest =
        (loudness <= order_statistic(loudness, chosen::least_quiet_share)).cast<float>();
    const index blocks = (spectra.cells() + d_block - 1) / d_block;
    d_quiet_counts.setZero(blocks);
}

std::vector<std::pair<index, index>>
noise_floor::quiet_points(const burst_spectra& spectra, index most) const
{
    std::vector<index> bins;
    for (index row = 0; row < spectra.pulses(); ++row) {
        if (d_quietest[row] > 0)
            bins.push_back(spectra.first_bin() + row);
    }
    const std::vector<index>& cells = spectra.usable_cells();
    const auto all = index(bins.size() * cells.size());
    const index count = std::min(most, all);
    std::vector<std::pair<index, index>> points;
    for (index i = 0; i < count; ++i) {
        const auto point = std::size_t(i * all / count);
        const std::size_t cell = point / bins.size();
        points.emplace_back(cells[cell], bins[(point + cell) % bins.size()]);
    }
    return points;
}

void noise_floor::whiten_channels(const burst_spectra& spectra)
{
    const index channels = spectra.channels();
    d_whitener.setIdentity(channels, channels);
    d_null_space.resize(channels, 0);
    d_is_white = d_has_noise = true;
    d_powers = &spectra.powers();
    if (channels == 1)
        return;
    const auto gathered = [&](index most) {
        const auto points = quiet_points(spectra, most);
        matrix<complex> snapshots(channels, points.size());
        index count = 0;
        for (const auto& [cell, bin] : points) {
            if (spectra.powers()(spectra.row_of(bin), cell) > spectra.rounding())
                spectra.tapered(cell, bin, snapshots.col(count++));
        }
        // Where most points hold only rounding, the others are echoes.
        return matrix<complex>(
            snapshots.leftCols(2 * count > snapshots.cols() ? count : 0));
    };
    const index map_points = spectra.pulses() * spectra.cells();
    matrix<complex> snapshots = gathered(std::clamp<index>(map_points / 48, 256, 2048));
    if (snapshots.cols() < 2 * channels || are_white(snapshots))
        return;

    snapshots = gathered(std::max<index>(2048, 32 * channels));
    const spectrum<complex> spanned = directions_in(spectra, snapshots);
    const index rank = (spanned.values.array() > least_share * spanned.values[0]).count();
    const matrix<complex> live = spanned.vectors.leftCols(rank).adjoint();
    matrix<complex> covariance(rank, rank);
    const fit_summary fit = covariance_estimator<complex>(rank, snapshots.cols())
                                .estimate(product(live, snapshots), covariance);
    d_has_noise = (fit.status & status::no_estimate) == 0;
    if (!d_has_noise)
        return;
    covariance.diagonal().array() +=
        std::max<double>(spectra.rounding(), least_share * covariance.trace().real());
    d_null_space = spanned.vectors.rightCols(channels - rank);
    d_whitener = product(whitening_matrix(covariance, 0), live);
    d_whitener /= d_whitener.rowwise().norm().maxCoeff();
    d_is_white = false;

    load_floats(d_whitener, d_filters);
    d_whitened_powers.resize(spectra.pulses(), spectra.cells());
    for (index cell = 0; cell < spectra.cells(); ++cell) {
        simd::combine_channels(d_filters, spectra.of_cell(cell), d_outputs);
        simd::mean_tapered_powers({ d_outputs, 0, d_whitener.rows() },
                                  &d_whitened_powers(0, cell));
    }
    d_powers = &d_whitened_powers;
}

Eigen::ArrayXd noise_floor::measure_correlation(const burst_spectra& spectra)
{
    constexpr index most_pairs = 192;
    const auto points =
        quiet_points(spectra, most_pairs / std::min<index>(spectra.channels(), 3));
    matrix<complex> both(spectra.channels(), 2);
    matrix<complex> whitened;
    std::vector<double> found;
    d_redundancy = 1;
    for (index lag = 1; lag <= std::min(most_lag, spectra.cells() / 4); ++lag) {
        complex sum = 0;
        double pairs = 0;
        for (const auto& [cell, bin] : points) {
            if (cell < lag)
                continue;
            spectra.tapered(cell, bin, both.col(0));
            spectra.tapered(cell - lag, bin, both.col(1));
            if (!d_is_white)
                whitened.noalias() = d_whitener.lazyProduct(both);
            const matrix<complex>& white = d_is_white ? both : whitened;
            sum += white.col(0).dot(white.col(1));
            pairs += white.squaredNorm() / 2;
        }
        const double correlation = std::abs(sum) / std::max(pairs, 1e-290);
        if (correlation < 0.25) {
            const auto lags = Eigen::ArrayXd::Map(found.data(), index(found.size()));
            d_redundancy += 2 * lags.square().sum();
            return lags;
        }
        found.push_back(correlation);
    }
    // What every cell has, such as an offset or a carrier, is no main lobe.
    return {};
}

float noise_floor::clip() const
{
    return float(1 + chosen::clip_sigmas / std::sqrt(double(d_whitener.rows())));
}

void noise_floor::measure_levels(const burst_spectra& spectra, bool clips)
{
    const std::vector<index>& cells = spectra.usable_cells();
    const auto channels = double(d_whitener.rows());
    const double kept = clips ? clipped_mean(channels, clip()) : 1;
    Eigen::ArrayXd own(cells.size());
    double bins = 0;
    for (index i = 0; i < own.size(); ++i) {
        const index cell = cells[i];
        const float most =
            clips ? clip() * d_levels[cell] : std::numeric_limits<float>::max();
        const auto mean_over = [&](const auto& weights) {
            const float count = weights.sum();
            bins += count;
            return (powers().col(cell).min(most) * weights).sum() / count / kept;
        };
        own[i] = std::max<double>(spectra.rounding(), quiet_count(cell) > 0
                                                          ? mean_over(quiet_bins(cell))
                                                          : mean_over(d_quietest));
    }
    const Eigen::ArrayXd levels = pooled(
        own, channels * std::max(1.0, bins / double(own.size()) / bins_to_a_value));
    d_levels.setConstant(spectra.cells(), std::numeric_limits<float>::max());
    d_levels(cells) = levels.cast<float>();
}

// A running median follows a receiver's response over range. As far as cells differ from
// it by more than chance, each keeps its own level: the empirical Bayes estimate.
Eigen::ArrayXd noise_floor::pooled(const Eigen::ArrayXd& own, double own_effective_size)
{
    const index count = own.size();
    const double wanted =
        std::max(chosen::least_level_values,
                 chosen::level_values_per_channel * double(d_whitener.rows()));
    const index length = std::min<index>(
        count,
        std::max<index>(5, std::lround(wanted * d_redundancy / own_effective_size)));
    const index step = std::max<index>(1, length / 4);
    // The median of a Gamma variable, by Wilson and Hilferty.
    const double median_share = std::pow(1 - 1 / (9 * own_effective_size), 3);
    Eigen::ArrayXd levels(count);

    for (index first = 0; first < count; first += step) {
        const index size = std::min(step, count - first);
        const auto window = own.segment(
            std::clamp<index>(first + size / 2 - length / 2, 0, count - length), length);
        levels.segment(first, size) = median(window) / median_share;
    }

    // In normal data the median deviation is 0.675 of the standard one.
    const double spread = std::pow(median((own / levels).log().abs()) / 0.675, 2);
    const double by_chance = (1 + 0.5 / own_effective_size) / own_effective_size *
                             (1 + 5 / std::sqrt(double(count) / d_redundancy));
    constexpr double median_efficiency = 0.64;
    const double pooled_effective_size =
        median_efficiency * own_effective_size * double(length) / d_redundancy;
    const double prior_effective_size =
        1 / std::max(spread - by_chance, 1 / pooled_effective_size);
    d_effective_size = prior_effective_size + own_effective_size;
    // One that is far louder holds an echo or an impulse, which its own test deals with.
    const double most =
        1 + 5 * std::sqrt(1 / own_effective_size + 1 / prior_effective_size);
    return (prior_effective_size * levels + own_effective_size * own.min(most * levels)) /
           d_effective_size;
}

// The range sidelobes of a few loud targets would pass for clutter.
void noise_floor::discount_sidelobes(const burst_spectra& spectra,
                                     const range_response& response,
                                     index row,
                                     Eigen::ArrayXXf& sums) const
{
    const Eigen::ArrayXf profile = powers().row(row);
    const Eigen::ArrayXf& lobes = response.lobe_powers();
    Eigen::ArrayXf expected = d_levels;
    for (index peak = 0;; ++peak) {
        const Eigen::ArrayXf ratios = profile / expected;
        const float most = ratios.maxCoeff();
        if (most < (peak == 0 ? chosen::loud_echo : chosen::loud_clutter))
            break;
        if (peak ==
            std::min(chosen::discounted_peaks, spectra.cells() / chosen::cells_to_a_peak))
            return;
        const index cell = std::find(ratios.begin(), ratios.end(), most) - ratios.begin();
        const auto envelope =
            profile[cell] * lobes.segment(lobes.size() / 2 - cell, profile.size());
        // They are no higher than the nearest ones show.
        const index reach = 4 * response.width();
        const index first = std::max<index>(0, cell - reach);
        const index count = std::min(profile.size(), cell + reach + 1) - first;
        Eigen::ArrayXd shares = (profile / envelope).segment(first, count).cast<double>();
        expected +=
            float(std::min(1.0, chosen::sidelobe_allowance * quantile(shares, 0.3))) *
            envelope;
        expected.segment(first, count) =
            expected.segment(first, count)
                .max(profile.segment(first, count).min(envelope.segment(first, count)));
    }
    const Eigen::ArrayXf ratios =
        (profile / expected).max((profile / d_levels).min(1)).min(clip());
    for (index block = 0; block < sums.cols(); ++block)
        sums(row, block) =
            ratios
                .segment(block * d_block,
                         std::min(d_block, spectra.cells() - block * d_block))
                .sum();
}

void noise_floor::find_clutter(const burst_spectra& spectra,
                               const range_response& response)
{
    const index pulses = spectra.pulses();
    const index blocks = d_quiet_counts.size();
    const auto channels = double(d_whitener.rows());
    Eigen::ArrayXXf sums = Eigen::ArrayXXf::Zero(pulses, blocks);
    Eigen::ArrayXf counts = Eigen::ArrayXf::Zero(blocks);
    Eigen::ArrayXf peaks = Eigen::ArrayXf::Zero(pulses);
    for (const index cell : spectra.usable_cells()) {
        const auto ratios = powers().col(cell) * (1 / d_levels[cell]);
        sums.col(cell / d_block) += ratios.min(clip());
        peaks = peaks.max(ratios);
        ++counts[cell / d_block];
    }
    for (index row = 0; row < pulses; ++row) {
        if (peaks[row] > chosen::loud_echo)
            discount_sidelobes(spectra, response, row, sums);
    }

    // Strong clutter shows in a short run, and its weak skirts only in a long one.
    const auto expected = float(clipped_mean(channels, clip()));
    d_cluttered.setConstant(pulses, blocks, false);
    for (index length = 2, last = 1; last < std::max<index>(blocks, 2);
         last = length, length *= 4) {
        const index size = std::min(length, blocks);
        for (index start = 0; start < blocks; start += std::max<index>(1, size / 2)) {
            const index first = std::min(start, blocks - size);
            const float count = counts.segment(first, size).sum();
            if (count == 0)
                continue;
            Eigen::ArrayXf scores = Eigen::ArrayXf::Zero(pulses);
            for (index block = first; block < first + size; ++block)
                scores += sums.col(block);
            scores = (scores / (count * expected) - 1) /
                     float(std::sqrt(d_redundancy / (count * channels) +
                                     1 / d_effective_size));
            if (scores.maxCoeff() < chosen::clutter_sigmas)
                continue;
            const auto mark = [&](index row) {
                d_cluttered.row(row).segment(first, size) = true;
            };
            for (index row = 0; row < pulses; ++row) {
                if (scores[row] <= chosen::clutter_sigmas)
                    continue;
                mark(row);
                for (const index way : { index(1), pulses - 1 }) {
                    index next = row;
                    do
                        mark(next = (next + way) % pulses);
                    while (scores[next] > chosen::skirt_sigmas &&
                           scores[next] <= chosen::clutter_sigmas);
                }
            }
        }
    }

    const auto least = std::max<index>(chosen::least_quiet_bins,
                                       index(chosen::least_quiet_share * double(pulses)));
    for (index block = 0; block < blocks; ++block) {
        d_quiet_counts[block] = pulses - d_cluttered.col(block).count();
        if (d_quiet_counts[block] < least) {
            d_quiet_counts[block] = 0;
            d_cluttered.col(block) = true;
        }
    }
    d_quiet = (!d_cluttered).cast<float>();
}

// A floor that changes from cell to cell is clutter too, and in a map that is mostly
// clutter the rest seldom is free of it.
void noise_floor::give_up_on_scarce_noise()
{
    if (d_has_noise && d_effective_size > chosen::least_noise_effective_size &&
        d_quiet.mean() > chosen::least_quiet_map)
        return;
    d_cluttered = true;
    d_quiet = 0;
    d_quiet_counts = 0;
}

} // namespace gr::clutter::radar
