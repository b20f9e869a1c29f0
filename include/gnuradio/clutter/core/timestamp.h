// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cmath>
#include <cstdint>

namespace gr::clutter::core {

//! A time in two parts, because one double cannot resolve a sample since 1970.
struct timestamp {
    std::int64_t seconds = 0;
    double fraction = 0;

    timestamp operator+(double duration) const
    {
        const double whole = std::floor(fraction + duration);
        return { seconds + static_cast<std::int64_t>(whole),
                 fraction + duration - whole };
    }
    double operator-(const timestamp& earlier) const
    {
        return static_cast<double>(seconds - earlier.seconds) +
               (fraction - earlier.fraction);
    }
};

} // namespace gr::clutter::core
