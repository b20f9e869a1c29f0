// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "io/recordings/dataset.h"

//! Where a file's samples lie in the radio's stream, of which some may have been lost.
namespace gr::clutter::io {

//! Captures that are alike and follow on.
struct span {
    std::int64_t position; //!< In the stream, from the file's first sample.
    std::int64_t count;
    //! The first of them, with the time that holds for it. `follows_loss` marks any
    //! break.
    capture start;

    std::int64_t end() const { return position + count; }
};

//! In order and without overlap; none for an empty file.
std::vector<span> spans_of(const dataset& set);

//! Null if the file lacks that position.
const span* span_at(const std::vector<span>& spans, std::int64_t position);

//! Empty if that cannot be known.
std::optional<core::timestamp> time_after(const std::optional<core::timestamp>& time,
                                          std::int64_t samples,
                                          const std::optional<double>& rate);

//! Whether a radio's count of samples and a computer's clock tell the same interval.
bool clocks_agree(double counted_s, double stamped_s, double resolution_s);

} // namespace gr::clutter::io
