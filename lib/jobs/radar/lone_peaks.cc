// SPDX-License-Identifier: GPL-3.0-or-later

#include "jobs/radar/lone_peaks.h"
#include "core/support/numerics.h"

namespace gr::clutter::radar {

namespace {

constexpr double least_gap = 10;
//! Each stretch of cells is judged with as many again to each side, in main lobes.
constexpr index stretch_lobes = 32;
constexpr index least_cells = 12;
constexpr index cells_per_peak = 8;

//! Takes the strongest cells, with their sidelobes, until the next is far below them.
std::vector<lone_peak> peaks_over_gap(Eigen::ArrayXd powers,
                                      const range_response& response)
{
    const double usual = std::max(median(powers), 1e-290);
    Eigen::ArrayXd sidelobes = Eigen::ArrayXd::Zero(powers.size());

    std::vector<lone_peak> peaks;
    std::size_t over_gap = 0;
    index cell = 0;
    double peak = powers.maxCoeff(&cell);
    while (peak > least_gap * usual &&
           static_cast<index>(peaks.size()) < powers.size() / cells_per_peak) {
        for (index k = 0; k < powers.size(); ++k)
            sidelobes[k] += peak * std::pow(response.envelope(std::abs(k - cell)), 2);
        peaks.push_back({ cell, 0, 0 });
        const double next =
            std::max(usual, (powers > sidelobes).select(powers, 0).maxCoeff(&cell));
        if (peak > least_gap * next) {
            over_gap = peaks.size();
            // The sidelobes of many peaks could hide anything.
            const double gap = std::pow(peak / next, 1 / double(peaks.size()));
            for (lone_peak& one : peaks)
                one.gap = std::max(one.gap, gap);
        }
        peak = next;
    }
    peaks.resize(over_gap);
    return peaks;
}

} // namespace

std::vector<lone_peak> find_lone_peaks(const matrix<double>& powers,
                                       const range_response& response)
{
    std::vector<lone_peak> found;
    const index bins = powers.rows();
    const index cells = powers.cols();
    const index stretch = stretch_lobes * response.width();
    const index length = std::min(cells, 3 * stretch);
    if (cells < least_cells * response.width())
        return found;
    for (index first = 0; first < cells; first += stretch) {
        const index start = std::clamp<index>(first - stretch, 0, cells - length);
        for (index bin = 0; bin < bins; ++bin) {
            for (const lone_peak& peak :
                 peaks_over_gap(powers.row(bin).segment(start, length), response)) {
                const index cell = start + peak.cell;
                const auto column = powers.col(cell);
                if (cell >= first && cell < first + stretch &&
                    column[bin] >= column[(bin + 1) % bins] &&
                    column[bin] >= column[(bin + bins - 1) % bins])
                    found.push_back({ cell, bin, peak.gap });
            }
        }
    }
    return found;
}

} // namespace gr::clutter::radar
