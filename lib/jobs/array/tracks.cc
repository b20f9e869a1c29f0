// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/jobs/array/directions.h>

#include "core/support/numerics.h"
#include "core/support/require.h"
#include "jobs/array/constants.h"

#include <algorithm>
#include <map>

namespace gr::clutter::array {

namespace {

constexpr std::size_t least_detections = 3;

struct track {
    index number;
    index id;
    index length;
};

// A source that moves fills the range of its azimuths. Two that take turns leave a gap,
// far wider than the step from one window to the next.
void split_at_gaps(const std::vector<std::size_t>& detections,
                   const std::vector<double>& azimuths,
                   std::vector<index>& numbers,
                   index& count)
{
    if (detections.size() < 2 * least_detections)
        return;
    std::vector<std::pair<double, std::size_t>> places = { { 0, detections[0] } };
    Eigen::ArrayXd steps(detections.size() - 1);
    for (index i = 0; i < steps.size(); ++i) {
        const double turn =
            std::remainder(azimuths[detections[i + 1]] - azimuths[detections[i]], 360);
        steps[i] = std::abs(turn);
        places.emplace_back(places.back().first + turn, detections[i + 1]);
    }
    const double gap =
        chosen::least_gap_deg + chosen::gap_over_step * quantile(steps, 0.25);

    std::sort(places.begin(), places.end());
    index number = numbers[detections[0]];
    for (std::size_t i = 1, first = 0; i < places.size(); ++i) {
        if (places[i].first - places[i - 1].first > gap &&
            std::min(i - first, places.size() - i) >= least_detections) {
            number = count++;
            first = i;
        }
        numbers[places[i].second] = number;
    }
}

double circular_median(const std::vector<index>& detections,
                       const std::vector<double>& azimuths)
{
    std::vector<double> unwrapped;
    unwrapped.reserve(detections.size());
    double place = azimuths[detections[0]];
    for (const index i : detections)
        unwrapped.push_back(place += std::remainder(azimuths[i] - place, 360));
    const auto middle = unwrapped.begin() + index(unwrapped.size() / 2);
    std::nth_element(unwrapped.begin(), middle, unwrapped.end());
    return *middle;
}

} // namespace

std::vector<index> follow_sources(matrix_in<complex> steering,
                                  const std::vector<index>& windows,
                                  const std::vector<index>& ids,
                                  const std::vector<double>& azimuths)
{
    require(ids.size() == windows.size() && azimuths.size() == ids.size(),
            "the number of ids", ids.size(), "that of the azimuths and the windows, ",
            windows.size());
    for (const index id : ids)
        require_between("an id", id, 0, steering.cols() - 1);

    std::vector<index> numbers(ids.size(), -1);
    std::vector<track> tracks;
    for (std::size_t first = 0, end = 0; first < ids.size(); first = end) {
        while (end < ids.size() && windows[end] == windows[first])
            ++end;
        // The longest chooses first, so that one stray peak does not split a source.
        std::stable_sort(
            tracks.begin(), tracks.end(),
            [](const track& a, const track& b) { return a.length > b.length; });
        for (track& source : tracks) {
            std::pair nearest(chosen::widest_jump, end);
            for (std::size_t i = first; i < end; ++i) {
                if (numbers[i] < 0)
                    nearest = std::min(
                        nearest,
                        { distance_between(steering.col(source.id), steering.col(ids[i])),
                          i });
            }
            if (nearest.second < end) {
                numbers[nearest.second] = source.number;
                source = { source.number, ids[nearest.second], source.length + 1 };
            }
        }
        for (std::size_t i = first; i < end; ++i) {
            if (numbers[i] < 0) {
                numbers[i] = static_cast<index>(tracks.size());
                tracks.push_back({ numbers[i], ids[i], 1 });
            }
        }
    }

    std::vector<std::vector<std::size_t>> members(tracks.size());
    for (std::size_t i = 0; i < numbers.size(); ++i)
        members[numbers[i]].push_back(i);
    auto count = static_cast<index>(tracks.size());
    for (const auto& detections : members)
        split_at_gaps(detections, azimuths, numbers, count);
    return numbers;
}

std::vector<source_track> lasting_sources(const std::vector<index>& numbers,
                                          const std::vector<double>& azimuths,
                                          const std::vector<double>& snrs_db,
                                          index windows,
                                          double least_azimuth_deg)
{
    require(azimuths.size() == numbers.size() && snrs_db.size() == numbers.size(),
            "the count of numbers", numbers.size(), "that of the azimuths and the SNRs");
    std::map<index, std::vector<index>> members;
    for (std::size_t i = 0; i < numbers.size(); ++i)
        members[numbers[i]].push_back(static_cast<index>(i));

    const double least_windows = std::min(
        std::max<double>(least_detections, chosen::lasting_share * double(windows)),
        double(windows) / 2);
    const auto is_strong = [&](index i) { return snrs_db[i] > chosen::brief_snr_db; };
    std::vector<source_track> sources;
    for (auto& [number, detections] : members) {
        if (double(detections.size()) < least_windows &&
            std::none_of(detections.begin(), detections.end(), is_strong))
            continue;
        const double azimuth = circular_median(detections, azimuths);
        // Rounding must not carry the least azimuth itself a whole turn up.
        const double turns = std::floor((azimuth - least_azimuth_deg) / 360 + 1e-12);
        sources.push_back({ std::move(detections), azimuth - 360 * turns });
    }
    return sources;
}

} // namespace gr::clutter::array
