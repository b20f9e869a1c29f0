// SPDX-License-Identifier: GPL-3.0-or-later

#include "jobs/radar/tone_fit.h"

#include "jobs/radar/constants.h"

namespace gr::clutter::radar {

namespace {

//! So many bins to each side hold all but 0.07 dB of a tone.
constexpr index reach = 12;

} // namespace

tone_fitter::tone_fitter(const burst_search& search)
    : d_search(search),
      d_whitener(search.noise.whitener())
{
    const matrix<complex>& responses = search.scale.half_beams();
    d_beam_step = search.scale.length() / double(responses.cols());
    d_waves = d_whitener * responses;
    for (auto each : d_waves.colwise())
        each.stableNormalize();
    d_filters = d_waves.adjoint() * d_whitener;
}

auto tone_fitter::wave_at(double beam) const -> wave
{
    const Eigen::VectorXcd response = d_search.scale.response(beam);
    return { beam, d_search.noise.is_white()
                       ? response.normalized()
                       : (d_whitener * response).stableNormalized() };
}

auto tone_fitter::nearest_wave(const Eigen::VectorXcd& whitened) const -> wave
{
    index best = 0;
    (d_waves.adjoint() * whitened).cwiseAbs2().maxCoeff(&best);
    if (d_beam_step == 0)
        return { 0, d_waves.col(0) };
    const auto height = [&](double beam) {
        return std::abs(wave_at(beam).whitened.dot(whitened));
    };
    return wave_at(d_search.scale.confined(
        climb(height, (double(best) + 0.5) * d_beam_step, d_beam_step / 2)));
}

Eigen::VectorXd tone_fitter::weights_at(const peak& near, double place) const
{
    const index pulses = d_search.spectra.pulses();
    const auto [first, count] = near.bins;
    const Eigen::ArrayXd plain = dirichlet(place - double(first - 1), count + 2, pulses);
    const double taper = near.is_tapered && pulses > 2 ? 0.5 : 0;
    Eigen::VectorXd weights =
        plain.segment(1, count) + taper * (plain.head(count) + plain.tail(count));
    weights.normalize();
    return weights;
}

auto tone_fitter::refine(index cell, index bin, bool is_tapered) const -> peak
{
    const index pulses = d_search.spectra.pulses();
    const index count = std::min(pulses, 2 * (is_tapered ? reach / 2 : reach) + 1);
    peak found{ cell, { bin - count / 2, count }, is_tapered, double(bin), 0 };
    const matrix<complex> band = d_search.spectra.band(cell, found.bins);
    const auto strongest = [&](double at) {
        index best = 0;
        const Eigen::VectorXcd outputs = band.lazyProduct(weights_at(found, at));
        const double power = (d_filters * outputs).cwiseAbs2().maxCoeff(&best);
        return std::pair(power, best);
    };
    if (pulses > 1) {
        const auto [on_bin, between] =
            std::pair(strongest(found.place), strongest(found.place + 0.5));
        const Eigen::RowVectorXcd beamed =
            d_filters.row(std::max(on_bin, between).second).lazyProduct(band);
        const auto height = [&](double at) {
            return std::sqrt(std::norm((beamed * weights_at(found, at)).value()));
        };
        found.place = climb(height, found.place + (between > on_bin ? 0.5 : 0), 0.3);
    }
    found.output = strongest(found.place).first;
    return found;
}

auto tone_fitter::fit(const peak& refined) const -> tone
{
    const burst_spectra& spectra = d_search.spectra;
    const index pulses = spectra.pulses();
    const index cell = refined.cell;
    const bin_run bins = refined.bins;
    const double place = refined.place;
    const matrix<complex> band = spectra.band(cell, bins);
    const Eigen::VectorXd weights = weights_at(refined, place);
    const Eigen::ArrayXd kernel =
        dirichlet(place - double(bins.first), bins.count, pulses);
    const matrix<complex> shape = spectra.tone(place, bins);
    const Eigen::VectorXcd outputs = band.cwiseProduct(shape.conjugate().cwiseSign()) *
                                     (weights.array() * kernel.sign()).matrix();
    const double gain = std::sqrt(double(pulses)) * weights.dot(kernel.matrix());

    const double true_place = unfolded(place, outputs);
    // Whole periods further on, the same samples are a tone of other phases.
    const auto periods = std::lround((true_place - place) / double(pulses));
    const Eigen::VectorXcd turned =
        (periods * (pulses - 1) % 2 == 0 ? 1.0 : -1.0) *
        (outputs.array() * spectra.turn_phases(place - true_place)).matrix();
    const Eigen::VectorXcd whitened = d_whitener * turned;
    const wave best = nearest_wave(whitened);
    return { { cell, true_place, best.beam, true, turned / gain },
             (best.whitened.adjoint() * d_whitener)
                 .cwiseProduct(
                     spectra.turn_phases(place - true_place).matrix().transpose()),
             std::norm(best.whitened.dot(whitened)),
             gain };
}

// Transmitters that take turns sample the Doppler more often than each does alone. An
// alias bends the wave front at each change of turn.
double tone_fitter::unfolded(double bin, const Eigen::VectorXcd& amplitudes) const
{
    const burst_spectra& spectra = d_search.spectra;
    const index turns = spectra.transmitters();
    if (turns == 1)
        return bin;
    const auto misfit = [&](double place) {
        const Eigen::VectorXcd whitened =
            d_whitener * (amplitudes.array() * spectra.turn_phases(bin - place)).matrix();
        return distance_between(nearest_wave(whitened).whitened, whitened);
    };
    constexpr double good_fit = 0.15;
    const double plain = misfit(bin);
    std::pair best(std::min(plain / 3, good_fit), bin);
    for (index turn = 1; turn < turns && plain > good_fit / 3; ++turn) {
        const double place = std::remainder(bin + double(turn * spectra.pulses()),
                                            double(turns * spectra.pulses()));
        best = std::min(best, { misfit(place), place });
    }
    return best.second;
}

void tone_fitter::add_waves(const tone& whole,
                            double least_output,
                            std::vector<echo>& echoes) const
{
    echo& first = echoes.emplace_back(whole.found);
    const auto channels = double(d_whitener.rows());
    const Eigen::VectorXcd whitened = whole.gain * (d_whitener * first.amplitudes);
    const double total = whitened.squaredNorm();
    const double by_noise =
        d_search.noise.levels()[first.cell] * (channels + 5 * std::sqrt(channels) + 5);
    const double rest = total - whole.output;
    if (rest < std::max(by_noise, chosen::beam_floor * total))
        return;
    first.is_plane_wave = rest - by_noise < total / 2;
    if (channels < 4)
        return;

    // Each of two waves is found in what the other leaves: Li and Stoica's RELAX.
    std::array waves{ wave_at(first.beam), wave_at(first.beam) };
    std::array<complex, 2> sizes{ waves[0].whitened.dot(whitened), 0 };
    for (int pass = 1; pass < 8; ++pass) {
        const int own = pass % 2;
        const Eigen::VectorXcd left = whitened - sizes[1 - own] * waves[1 - own].whitened;
        waves[own] = nearest_wave(left);
        sizes[own] = waves[own].whitened.dot(left);
    }
    // Two waves fit one random vector in a thousand so well.
    const double tolerance = std::min(0.05, std::pow(1e-3, 1 / (channels - 3)));
    const double left =
        (whitened - sizes[0] * waves[0].whitened - sizes[1] * waves[1].whitened)
            .squaredNorm();
    if (left > by_noise + tolerance * total ||
        std::min(std::norm(sizes[0]), std::norm(sizes[1])) < least_output ||
        coherence(waves[0].whitened, waves[1].whitened) > 0.5)
        return;
    echoes.pop_back();
    for (const int i : { 0, 1 }) {
        echo& part = echoes.emplace_back(whole.found);
        const Eigen::VectorXcd response = d_search.scale.response(waves[i].beam);
        part.beam = waves[i].beam;
        part.amplitudes =
            sizes[i] / whole.gain / (d_whitener * response).norm() * response;
        part.significance *= std::min(1.0, std::norm(sizes[i]) / whole.output);
        part.significance = std::max(part.significance, d_search.least_significance);
    }
}

} // namespace gr::clutter::radar
