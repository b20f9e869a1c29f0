// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/io/recording.h>

#include "io/recordings/stored_file.h"

#include <algorithm>
#include <functional>

//! One file of samples, as its format describes it.
namespace gr::clutter::io {

struct capture {
    std::int64_t first_sample = 0;
    std::optional<double> frequency;
    std::optional<core::timestamp> time;
    //! The radio's own count of samples, which includes those that were lost.
    std::optional<std::int64_t> counter;
    double phase_offset_deg = 0;
    bool is_calibration = false;
    bool follows_loss = false;
};

using sample_reader =
    std::function<void(std::int64_t first, std::int64_t count, float* values)>;
//! A place for each element; NaN where it is not known.
using element_geometry = core::element_positions;

struct dataset {
    std::filesystem::path name;
    //! All but the segments, elements and positions.
    recording_metadata facts;
    std::vector<capture> captures{ 1 }; //!< In order, the first at sample 0.
    double time_resolution = 0;         //!< The last digit of their times, in seconds.
    std::optional<core::index> first_element;
    //! Of this file's channels or of the whole array, and the collection's.
    element_geometry geometry;
    element_geometry nominal_geometry;
    sample_reader read;
    //! Only SigMF has it.
    std::function<void(const std::filesystem::path& stem, const std::vector<annotation>&)>
        write_annotated;

    core::index values_per_sample() const
    {
        return facts.channels * (facts.is_complex() ? 2 : 1);
    }
};

//! The first of these captures or segments that starts after the sample.
template <class Parts>
auto first_after(const Parts& parts, std::int64_t sample)
{
    return std::partition_point(parts.begin(), parts.end(), [&](const auto& part) {
        return part.first_sample <= sample;
    });
}

//! The bytes that precede a capture's samples.
struct capture_header {
    std::int64_t first_sample;
    std::uint64_t bytes;
};

//! Counts the samples in a file of the dataset's type and channels, and makes its reader.
void attach_samples(dataset& set,
                    const stored_file& file,
                    std::vector<capture_header> headers = {},
                    std::uint64_t trailing_bytes = 0);

std::vector<dataset> open_sigmf_pair(const std::filesystem::path& path);
std::vector<dataset> open_sigmf_collection(const std::filesystem::path& path);
std::vector<dataset> open_sigmf_archive(const std::filesystem::path& path);
dataset open_wav(const std::filesystem::path& path, bool iq);
dataset open_iqf(const std::filesystem::path& path);

} // namespace gr::clutter::io
