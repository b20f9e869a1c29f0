// SPDX-License-Identifier: GPL-3.0-or-later

#include "jobs/array/bursts.h"

#include "core/support/dense.h"
#include "core/support/fft.h"
#include "core/support/numerics.h"
#include "core/support/special_functions.h"
#include "jobs/array/constants.h"

#include <boost/math/constants/constants.hpp>
#include <boost/math/special_functions/beta.hpp>

namespace gr::clutter::array {

namespace {

using boost::math::double_constants::pi;

//! Energies are summed in blocks of so many samples.
constexpr index block = 8;
constexpr index longest_burst = 1024;
constexpr std::size_t most_bursts = 512;
constexpr int most_failures = 6;
//! In standard deviations: what is worth a closer look.
constexpr double candidate_margin = 5;

index flank_for(index length, index dim)
{
    return std::max({ index(128), 16 * dim, 2 * length });
}

//! Over how many samples a waveform stays alike.
double correlation_length(const Eigen::VectorXcd& waveform)
{
    const index lags = std::min<index>(16, waveform.size() / 2);
    const index count = waveform.size() - lags;
    double sum = 0;
    for (index lag = 1; lag <= lags && count > 0; ++lag)
        sum += coherence(waveform.head(count), waveform.segment(lag, count)) -
               1 / double(count);
    // One that is still alike at the last lag goes on beyond it.
    return sum > 0.5 * double(lags) ? double(waveform.size())
                                    : 1 + 2 * std::max(0.0, sum);
}

//! The run of values with the greatest sum.
std::pair<index, index> heaviest_run(const Eigen::ArrayXd& values)
{
    std::pair<index, index> best(0, 0);
    double heaviest = 0;
    double sum = 0;
    for (index t = 0, first = 0; t < values.size(); ++t) {
        sum += values[t];
        if (sum > heaviest) {
            heaviest = sum;
            best = { first, t + 1 };
        } else if (sum < 0) {
            sum = 0;
            first = t + 1;
        }
    }
    return best;
}

} // namespace

//! \param gains Of the amplitude, in each bin from minus half the rate up.
channel_samples burst_finder::without_peaks(const channel_samples& samples,
                                            const Eigen::VectorXcd& offsets,
                                            const Eigen::ArrayXd& gains)
{
    const index length = samples.rows();
    const index size = fast_fft_size(length);
    if (!d_forward || d_forward->size() != size) {
        d_forward.emplace(size, samples.cols());
        d_backward.emplace(size, samples.cols(), fft_batch::backward);
    }
    auto input = d_forward->input();
    input.bottomRows(size - length).setZero();
    input.topRows(length) = samples.rowwise() - offsets.cast<complex32>().transpose();
    // The ends of the window must not pass for the keying of all that is in it.
    const index bins = gains.size();
    const Eigen::VectorXf ramp =
        Eigen::ArrayXf::LinSpaced(bins / 2, 0, float(pi / 2)).sin().square();
    input.topRows(bins / 2).applyOnTheLeft(ramp.asDiagonal());
    input.middleRows(length - bins / 2, bins / 2)
        .applyOnTheLeft(ramp.reverse().asDiagonal());
    d_forward->run();

    const Eigen::VectorXf response = Eigen::VectorXf::NullaryExpr(size, [&](index k) {
        const double place = (double(k) / double(size) + 0.5) * double(bins);
        const double above = place - std::floor(place);
        return float(((1 - above) * gains[index(place) % bins] +
                      above * gains[(index(place) + 1) % bins]) /
                     double(size));
    });
    d_backward->input() = response.asDiagonal() * d_forward->output();
    d_backward->run();
    return d_backward->output().topRows(length);
}

// The energy after whitening, in stretches of each length, against the louder of their
// two flanks.
auto burst_finder::candidates(const channel_samples& samples, matrix<complex> covariance)
    -> std::vector<stretch>
{
    constexpr index chunk = 512;
    const index dim = samples.cols();
    const index blocks = samples.rows() / block;
    covariance.diagonal().array() += 1e-6 * covariance.trace().real();
    planar_matrix factor;
    load(covariance, factor);
    if (!simd::cholesky(factor))
        return {};
    simd::narrow(factor, d_factor);

    d_chunk.resize(dim, chunk, true);
    d_running.resize(blocks + 1);
    d_running[0] = 0;
    for (index first = 0; first < blocks * block; first += chunk) {
        const index count = std::min(chunk, blocks * block - first);
        for (index i = 0; i < dim; ++i)
            simd::deinterleave(samples.col(i).data() + first, 1, count, d_chunk.re(i),
                               d_chunk.im(i));
        simd::whiten(d_factor, d_chunk, d_whitened, d_energies);
        for (index t = 0; t < count; t += block)
            d_running[(first + t) / block + 1] =
                d_running[(first + t) / block] +
                values(d_energies).segment<block>(t).sum();
    }

    std::vector<stretch> found;
    const double* const running = d_running.data();
    for (index width = 2; width * block <= std::min(longest_burst, samples.rows() / 8);
         width *= 2) {
        const index flank = flank_for(width * block, dim) / block;
        const index guard = width / 2;
        const double spread = 1 / std::sqrt(double(dim * width * block));
        const double limit = std::pow(1 + candidate_margin * spread / 3, 3) *
                             double(width) / double(flank);
        for (index first = 0; first + width <= blocks; first += width / 2) {
            const index before = first - guard;
            const index after = first + width + guard;
            const double louder = std::max(
                before >= flank ? running[before] - running[before - flank] : 0,
                after + flank <= blocks ? running[after + flank] - running[after] : 0);
            const double energy = running[first + width] - running[first];
            if (energy > limit * louder && louder > 0)
                found.push_back(
                    { first * block, (first + width) * block,
                      (energy * double(flank) / (louder * double(width)) - 1) / spread });
        }
    }
    std::stable_sort(found.begin(), found.end(), [](const stretch& a, const stretch& b) {
        return a.score > b.score;
    });
    return found;
}

// The beam in which the stretch most exceeds its flanks gives the burst's ends. Roy's
// largest root then decides, with the samples counted by how independent they are.
auto burst_finder::confirm(const channel_samples& samples,
                           const Eigen::VectorXcd& offsets,
                           const stretch& candidate) const -> std::optional<burst>
{
    const index dim = samples.cols();
    const index reach = candidate.size();
    const index flank = flank_for(reach, dim);
    const stretch inner{ std::max<index>(0, candidate.first - reach),
                         std::min(samples.rows(), candidate.end + reach) };
    const stretch outer{ std::max<index>(0, inner.first - flank),
                         std::min(samples.rows(), inner.end + flank) };
    const auto snapshots = [&](index first, index end) -> matrix<complex> {
        return samples.middleRows(first, end - first)
                   .transpose()
                   .cast<complex>()
                   .colwise() -
               offsets;
    };
    const index leading = inner.first - outer.first;
    matrix<complex> flanks(dim, outer.size() - inner.size());
    flanks.leftCols(leading) = snapshots(outer.first, inner.first);
    flanks.rightCols(outer.end - inner.end) = snapshots(inner.end, outer.end);
    if (flanks.cols() < 4 * dim)
        return std::nullopt;
    const matrix<complex> middle = snapshots(inner.first, inner.end);
    matrix<complex> background =
        product(flanks, flanks.adjoint()) / double(flanks.cols());
    background.diagonal().array() +=
        1e-6 * background.trace().real() + 1e-12 * middle.cwiseAbs2().mean();
    const matrix<complex> whitener = whitening_matrix(background, 1e-14);
    const matrix<complex> whitened = product(whitener, middle);

    stretch span{ candidate.first - inner.first, candidate.end - inner.first };
    spectrum<complex> roots;
    for (int pass = 0;; ++pass) {
        const auto part = whitened.middleCols(span.first, span.size());
        roots = hermitian_spectrum<complex>(product(part, part.adjoint()) /
                                            double(span.size()));
        const double ratio = roots.values[0];
        if (!(ratio > chosen::clear_gap / 2))
            return std::nullopt;
        if (pass == 3)
            break;
        // Each sample's log-likelihood ratio of being in the burst, but for a strong
        // one's ringing.
        const Eigen::ArrayXd powers =
            (roots.vectors.col(0).adjoint() * whitened).cwiseAbs2();
        std::tie(span.first, span.end) =
            heaviest_run(powers * (1 - 1 / ratio) - std::max(std::log(ratio), ratio / 8));
        if (span.size() == 0)
            return std::nullopt;
    }

    const Eigen::RowVectorXcd beam = roots.vectors.col(0).adjoint() * whitener;
    const Eigen::VectorXcd beside = beam * flanks;
    const auto level = [&](index first, index count) {
        return count < 2 * block
                   ? 0
                   : beside.segment(first, count).squaredNorm() / double(count);
    };
    const double louder =
        std::max({ 1.0, level(0, leading), level(leading, beside.size() - leading) });
    // A narrow emitter's own ups and downs would be as narrow as it is.
    const Eigen::VectorXcd waveform = beam * middle.middleCols(span.first, span.size());
    const double within = correlation_length(waveform);
    const double alike = 3 * within < double(span.size())
                             ? std::min(correlation_length(beside), 2 * within)
                             : correlation_length(beside);
    const double own = std::max(1.0, double(span.size()) / alike);
    const double others = std::max(1.0, double(beside.size()) / alike);
    const double share = boost::math::ibeta_inv(others, own, d_pfa, in_double());
    const double threshold = std::pow(
        (std::sqrt((1 / share - 1) * others / own) + std::sqrt(double(dim) / own)) /
            std::max(0.3, 1 - std::sqrt(double(dim) / others)),
        2);
    if (roots.values[0] < threshold * louder)
        return std::nullopt;

    return burst{ { inner.first + span.first, inner.first + span.end },
                  background * beam.adjoint(),
                  waveform,
                  roots.values[0],
                  background.trace().real() / double(dim),
                  1 / whitener.rowwise().squaredNorm().maxCoeff(),
                  own,
                  roots.values.size() < 2 ||
                      chosen::clear_gap * roots.values[1] < roots.values[0] };
}

signal burst_finder::signal_of(const burst& found, index window) const
{
    const index length = found.span.size();
    const double gain = found.vector.squaredNorm();
    const double power = (found.ratio - 1) * gain / double(found.vector.size());
    const double snr = (found.ratio - 1) * gain / found.background;
    signal result{
        { found.vector.normalized(), found.effective_size * snr * snr / (1 + snr) },
        power_profile(d_profile_bins),
        found.quietest,
        std::max(-std::log10(d_pfa), found.effective_size * std::log10(found.ratio)),
        true,
        found.span.first,
        found.span.end
    };
    // A flat band of width b about f has the correlation sinc(b) exp(2 pi j f) at one
    // sample.
    const complex step =
        found.waveform.head(length - 1).dot(found.waveform.tail(length - 1)) /
        (double(length - 1) * (found.ratio - 1));
    const double loss = std::clamp(1 - std::abs(step), 0.0, 1.0);
    const double width =
        std::clamp(std::sqrt(6 * loss) / pi * (1 + 0.28 * loss), 1 / double(length), 1.0);
    const double centre =
        std::clamp(std::arg(step) / (2 * pi), (width - 1) / 2, (1 - width) / 2);
    result.profile.add(power * double(length) / double(window), centre - width / 2,
                       centre + width / 2);
    return result;
}

bool burst_finder::extract(Eigen::Ref<matrix<complex32>> samples,
                           const Eigen::VectorXcd& offsets,
                           const band_spectra& spectra,
                           std::vector<signal>& signals)
{
    const index dim = samples.cols();
    const Eigen::ArrayXd& powers = spectra.powers();
    const double usual = 2 * median(powers) + 1e-9 * powers.maxCoeff();
    const Eigen::ArrayXd kept = (usual / powers).min(1);
    // Narrow emitters can be more than the channels, so a filter has to take them out.
    // That is costly, and is done only if some frame is loud in the bins that they leave.
    const bool has_peaks =
        (kept * powers).sum() < 0.7 * powers.sum() && spectra.bins() >= 64;
    matrix<complex> covariance = spectra.mean_covariance(0, spectra.bins());
    if (has_peaks) {
        const Eigen::ArrayXd course =
            spectra.course((kept < 1).select(0, powers.max(usual / 2).inverse()));
        const double middle = median(course);
        if (!(course.maxCoeff() - middle >
              candidate_margin * 1.3 * median((course - middle).abs())))
            return false;
        covariance = (spectra.covariances() * kept.square().matrix()).reshaped(dim, dim) /
                     double(spectra.bins());
    } else {
        covariance += offsets * offsets.adjoint();
    }
    const channel_samples searched =
        has_peaks ? without_peaks(samples, offsets, kept) : channel_samples(samples);
    const Eigen::VectorXcd centre = has_peaks ? Eigen::VectorXcd::Zero(dim) : offsets;

    std::vector<stretch> tried;
    std::vector<burst> bursts;
    int failures = 0;
    for (const stretch& candidate : candidates(searched, covariance)) {
        const auto overlaps = [](const stretch& a, const stretch& b) {
            return a.first < b.end && b.first < a.end;
        };
        const auto is_known = [&](const stretch& span) {
            return std::any_of(bursts.begin(), bursts.end(), [&](const burst& other) {
                return overlaps(span, other.span);
            });
        };
        if (is_known(candidate) ||
            std::any_of(tried.begin(), tried.end(), [&](const stretch& other) {
                return other.size() >= candidate.size() && overlaps(candidate, other);
            }))
            continue;
        if (auto found = confirm(searched, centre, candidate);
            found && !is_known(found->span)) {
            bursts.push_back(std::move(*found));
            failures = 0;
        } else {
            tried.push_back(candidate);
            ++failures;
        }
        if (failures == most_failures || bursts.size() == most_bursts)
            break;
    }

    for (const burst& found : bursts) {
        auto part = samples.middleRows(found.span.first, found.span.size());
        part -= (found.waveform * found.vector.transpose()).cast<complex32>();
        // A spike, or noise on one channel, is no transmission.
        const double on_one_channel = found.vector.normalized().cwiseAbs2().maxCoeff();
        if (found.is_one_wave && found.span.size() >= chosen::shortest_burst &&
            on_one_channel < 0.5 + 0.8 / double(dim))
            signals.push_back(signal_of(found, samples.rows()));
    }
    return !bursts.empty();
}

} // namespace gr::clutter::array
