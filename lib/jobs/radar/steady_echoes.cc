// SPDX-License-Identifier: GPL-3.0-or-later

#include "jobs/radar/steady_echoes.h"

#include "jobs/radar/constants.h"
#include "jobs/radar/significance.h"

#include <boost/math/constants/constants.hpp>

namespace gr::clutter::radar {

namespace {

//! With fewer, the bins beside an echo are too few to tell a slow fluctuation from noise.
constexpr index least_pulses = 7;
//! Fewer peaks that fluctuate are slow targets rather than clutter.
constexpr index least_clutter_peaks = 5;

//! Chernoff's bound on the mean of so many exponential powers, as a significance.
double significance_of(double power, double channels, double effective_size)
{
    const double excess = power > 1 ? channels * (power - 1 - std::log(power)) : 0;
    return student_score(excess, effective_size) / boost::math::double_constants::ln_ten;
}

} // namespace

steady_echoes::steady_echoes(const burst_search& search)
    : d_search(search),
      d_row(search.spectra.row_of(0)),
      d_channels(double(search.noise.whitener().rows())),
      d_most_by_noise(1 + 4 / std::sqrt(2.5 * d_channels) + 2 / d_channels)
{
    const burst_spectra& spectra = search.spectra;
    if (spectra.pulses() < least_pulses)
        return;
    const auto profile = search.noise.powers().row(d_row);
    std::vector<Eigen::Array2d> fluctuations; // Over the noise, and over the echo.
    for (const index cell : spectra.usable_cells()) {
        const double power = power_of(cell);
        if ((cell > 0 && profile[cell] <= profile[cell - 1]) ||
            (cell + 1 < spectra.cells() && profile[cell] < profile[cell + 1]) ||
            significance_of(power, d_channels, search.noise.effective_size()) <
                chosen::sure_significance / 2)
            continue;
        const double fluctuation = fluctuation_of(cell);
        d_peaks.push_back({ cell, fluctuation });
        fluctuations.emplace_back(fluctuation, (fluctuation - 1) / power);
    }

    const auto count = index(fluctuations.size());
    if (count < least_clutter_peaks)
        return;
    const auto both = Eigen::Array2Xd::Map(fluctuations[0].data(), 2, count);
    const double usual = median(both.row(0));
    const double share = median(both.row(1));
    // Together, weak peaks show what none of them does alone.
    const double by_chance = 1 + 1 / std::sqrt(double(count) * d_channels);
    if (usual > (share > 3 * chosen::steady_share ? by_chance : d_most_by_noise) &&
        share > chosen::steady_share / 10)
        d_clutter_share = share;
}

double steady_echoes::power_of(index cell) const
{
    return d_search.noise.powers()(d_row, cell) / d_search.noise.levels()[cell];
}

double steady_echoes::fluctuation_of(index cell) const
{
    const index pulses = d_search.spectra.pulses();
    if (pulses <
        least_pulses) // Without a window, a constant leaves the other bins empty.
        return (d_search.noise.whitener() *
                d_search.spectra.band(cell, { 1, pulses - 1 }))
                   .cwiseAbs2()
                   .mean() /
               d_search.noise.levels()[cell];
    // The Hann bins 1 and 2 to each side, less what a constant puts there.
    static const Eigen::Matrix<double, 7, 4> filters = [] {
        Eigen::Matrix<double, 7, 4> taps;
        taps.col(0) << 0.5, 1, 0.5, 0, 0, 0, 0;
        taps.col(1) << 0, 0.5, 0.75, 0, -0.25, 0, 0;
        taps.rightCols(2) = taps.leftCols(2).reverse().eval();
        return taps.colwise().normalized().eval();
    }();
    matrix<complex> outputs = d_search.spectra.band(cell, { -3, 7 }).lazyProduct(filters);
    if (!d_search.noise.is_white())
        outputs = d_search.noise.whitener() * outputs;
    return outputs.cwiseAbs2().mean() / d_search.noise.levels()[cell];
}

bool steady_echoes::is_steady(index cell) const
{
    return d_search.spectra.pulses() > 1 && is_steady({ cell, fluctuation_of(cell) });
}

bool steady_echoes::is_steady(const peak& one) const
{
    const double power = power_of(one.cell);
    const double fluctuation = std::max(one.fluctuation, d_most_by_noise);
    return fluctuation <= d_most_by_noise + chosen::steady_share * power &&
           (d_clutter_share == 0 ||
            fluctuation * chosen::steadier_than_clutter < d_clutter_share * power);
}

void steady_echoes::add_peaks(const tone_fitter& fitter, std::vector<echo>& echoes) const
{
    for (const peak& each : d_peaks) {
        const index cell = each.cell;
        const double significance =
            significance_of(power_of(cell), d_channels, d_search.noise.effective_size());
        if (significance < d_search.least_significance || !is_steady(each))
            continue;
        tone_fitter::tone one = fitter.fit(cell, 0, true);
        one.found.significance = significance;
        one.found.is_steady = true;
        fitter.add_waves(one, chosen::loud_echo * d_search.noise.levels()[cell], echoes);
    }
}

} // namespace gr::clutter::radar
