// SPDX-License-Identifier: GPL-3.0-or-later

#include "io/recordings/joined_reader.h"

#include "io/files.h"

#include <boost/math/constants/constants.hpp>

#include <iomanip>

namespace gr::clutter::io {

namespace {

using core::index;

//! Where any antenna's span starts or ends.
std::vector<std::int64_t> edges_of(const std::vector<antenna>& antennas)
{
    std::vector<std::int64_t> edges;
    for (const antenna& each : antennas) {
        for (const span& part : each.spans)
            edges.insert(edges.end(), { part.position, part.end() });
    }
    std::sort(edges.begin(), edges.end());
    edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
    return edges;
}

class joined_reader final : public recording_reader
{
public:
    joined_reader(std::vector<antenna> antennas, bool with_calibration)
        : d_antennas(std::move(antennas)),
          d_facts(d_antennas[0].set.facts)
    {
        gather_channels();
        const std::int64_t skipped = find_segments(with_calibration);
        count_from_start_if_undated();
        gather_notes(skipped);
    }

    const recording_metadata& metadata() const override { return d_facts; }

    void read(std::int64_t first, std::int64_t count, float* values) override
    {
        if (first < 0 || count < 0 || count > d_facts.samples - first)
            reject(name(), "has only ", d_facts.samples, " samples");
        const auto& segments = d_facts.segments;
        const index rows = d_facts.channels * (d_facts.is_complex() ? 2 : 1);
        for (const std::int64_t end = first + count; first < end; first += count) {
            const auto next = first_after(segments, first);
            count =
                std::min(end, next == segments.end() ? end : next->first_sample) - first;
            const std::int64_t position = d_positions[next - 1 - segments.begin()] +
                                          first - (next - 1)->first_sample;
            read_all(position, Eigen::MatrixXf::Map(values, rows, count));
            values += rows * count;
        }
    }

    void write_annotated(const std::filesystem::path& stem,
                         const std::vector<annotation>& annotations) const override
    {
        if (!d_antennas[0].set.write_annotated)
            reject(name(), "is not SigMF, and has no annotations");
        d_antennas[0].set.write_annotated(stem, annotations);
    }

private:
    const std::filesystem::path& name() const { return d_antennas[0].set.name; }

    void gather_channels()
    {
        d_facts.channels = 0;
        d_facts.apertures.clear();
        for (const auto& [set, spans] : d_antennas) {
            for (index i = 0; set.first_element && i < set.facts.channels; ++i)
                d_facts.elements.push_back(*set.first_element + i);
            d_facts.channels += set.facts.channels;
            d_facts.captures = std::max(d_facts.captures, set.facts.captures);
            d_facts.partial_bytes =
                std::max(d_facts.partial_bytes, set.facts.partial_bytes);
            if (d_facts.apertures.empty())
                d_facts.apertures = set.facts.apertures;
        }
        if (d_facts.channels > core::limits::dim)
            reject(name(), "the antennas' files have ", d_facts.channels,
                   " channels, but must have from 1 to ", core::limits::dim);
        d_facts.positions = positions_of(d_antennas);
    }

    //! What all antennas say of a position; none if one lacks it or is tuned elsewhere.
    std::optional<capture> shared_at(std::int64_t position)
    {
        capture shared;
        for (const auto& [set, spans] : d_antennas) {
            const span* part = span_at(spans, position);
            if (part == nullptr)
                return std::nullopt;
            const capture& own = part->start;
            if (shared.frequency && own.frequency && own.frequency != shared.frequency) {
                d_obstacle =
                    words_of(std::setprecision(12), set.name.string(),
                             ": its frequency is ", *own.frequency,
                             ", but that of another antenna is ", *shared.frequency);
                return std::nullopt;
            }
            const std::int64_t into = position - part->position;
            if (&spans == &d_antennas[0].spans)
                shared.first_sample = own.first_sample + into;
            if (!shared.frequency)
                shared.frequency = own.frequency;
            if (!shared.time)
                shared.time = time_after(own.time, into, d_facts.sample_rate);
            shared.is_calibration |= own.is_calibration;
            shared.follows_loss |= own.follows_loss && into == 0;
        }
        return shared;
    }

    //! Returns the number of calibration samples that are left out.
    std::int64_t find_segments(bool with_calibration)
    {
        const bool is_empty = std::exchange(d_facts.samples, 0) == 0;
        auto& segments = d_facts.segments;
        const std::vector<std::int64_t> edges = edges_of(d_antennas);
        std::int64_t skipped = 0;
        std::optional<std::int64_t> last_end;
        for (std::size_t i = 1; i < edges.size(); ++i) {
            const std::int64_t position = edges[i - 1];
            const std::optional<capture> next = shared_at(position);
            if (!next)
                continue;
            if (next->is_calibration && !with_calibration) {
                skipped += edges[i] - position;
                continue;
            }
            if (last_end != position || next->follows_loss ||
                next->frequency != segments.back().frequency ||
                next->is_calibration != segments.back().is_calibration) {
                segments.push_back({ d_facts.samples, next->first_sample, next->frequency,
                                     next->time, next->is_calibration });
                d_positions.push_back(position);
            }
            d_facts.samples += edges[i] - position;
            last_end = edges[i];
        }
        if (segments.empty() && !is_empty && skipped == 0) {
            if (!d_obstacle.empty())
                throw std::invalid_argument(d_obstacle);
            reject(name(),
                   "by their times or counts, the antennas' files share no sample");
        }
        if (segments.empty()) {
            segments.emplace_back();
            d_positions.push_back(0);
        }
        return skipped;
    }

    //! Times are how a stream tells the length of a gap.
    void count_from_start_if_undated()
    {
        auto& segments = d_facts.segments;
        if (!d_facts.sample_rate ||
            std::any_of(segments.begin(), segments.end(),
                        [](const auto& segment) { return segment.time; }) ||
            d_positions.back() - d_positions[0] == segments.back().first_sample)
            return;
        for (std::size_t i = 0; i < segments.size(); ++i) {
            // A break that is neither a retune nor a counted gap has no known length.
            if (i > 0 && segments[i].frequency == segments[i - 1].frequency &&
                segments[i].is_calibration == segments[i - 1].is_calibration &&
                d_positions[i] - d_positions[i - 1] ==
                    segments[i].first_sample - segments[i - 1].first_sample)
                return;
            segments[i].time = time_after(
                core::timestamp{}, d_positions[i] - d_positions[0], d_facts.sample_rate);
        }
    }

    void gather_notes(std::int64_t skipped)
    {
        d_facts.notes.clear();
        const auto add = [&](const dataset& set, const auto&... words) {
            d_facts.notes.push_back(words_of(set.name.string(), ": ", words...));
        };
        for (const auto& [set, spans] : d_antennas) {
            for (const std::string& note : set.facts.notes)
                add(set, note);
            if (set.facts.partial_bytes > 0)
                add(set, "cut short; the last ", set.facts.partial_bytes,
                    " bytes are left out");
            if (const auto spare = set.facts.samples - d_facts.samples - skipped)
                add(set, spare, " samples are left out, which another antenna lacks");
        }
        if (skipped > 0)
            add(d_antennas[0].set, skipped, " samples of calibration are left out");
    }

    void read_all(std::int64_t position, Eigen::Map<Eigen::MatrixXf> values)
    {
        if (d_antennas.size() == 1)
            return read_one(d_antennas[0], position, values.cols(), values.data());
        index row = 0;
        for (const antenna& each : d_antennas) {
            d_own.resize(each.set.values_per_sample(), values.cols());
            read_one(each, position, d_own.cols(), d_own.data());
            values.middleRows(row, d_own.rows()) = d_own;
            row += d_own.rows();
        }
    }

    static void read_one(const antenna& each,
                         std::int64_t position,
                         std::int64_t count,
                         float* values)
    {
        using boost::math::double_constants::degree;
        for (const std::int64_t end = position + count; position < end;
             position += count) {
            const span& part = *span_at(each.spans, position);
            count = std::min(end, part.end()) - position;
            each.set.read(part.start.first_sample + position - part.position, count,
                          values);
            if (const double phase = part.start.phase_offset_deg; phase != 0)
                Eigen::ArrayXcf::Map(reinterpret_cast<std::complex<float>*>(values),
                                     count * each.set.facts.channels) *=
                    std::complex<float>(std::polar(1.0, -phase * degree));
            values += count * each.set.values_per_sample();
        }
    }

    const std::vector<antenna> d_antennas;
    recording_metadata d_facts;
    std::vector<std::int64_t> d_positions; //!< Of each segment, in the stream.
    std::string d_obstacle;
    Eigen::MatrixXf d_own;
};

} // namespace

std::unique_ptr<recording_reader> join_antennas(std::vector<antenna> antennas,
                                                bool with_calibration)
{
    return std::make_unique<joined_reader>(std::move(antennas), with_calibration);
}

} // namespace gr::clutter::io
