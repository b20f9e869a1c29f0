// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/jobs/radar/search.h>

#include "simd/channels.h"

namespace gr::clutter::radar {

//! The columns that have a value that is not finite.
inline index count_faults(const Eigen::Map<const matrix<sample>>& frame)
{
    return std::isfinite(std::norm(simd::summarise(frame.data(), frame.size()).sum))
               ? 0
               : (!frame.array().isFinite()).colwise().any().count();
}

//! Likewise, and makes those values 0, or a transform would spread them.
inline index clear_faults(matrix<sample>& frame)
{
    const index count = count_faults({ frame.data(), frame.rows(), frame.cols() });
    if (count > 0)
        frame = frame.array().isFinite().select(frame, 0);
    return count;
}

} // namespace gr::clutter::radar
