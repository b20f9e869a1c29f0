// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cmath>
#include <cstdint>
#include <string>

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
    //! Seconds since 1970, with nine decimals.
    std::string to_text() const
    {
        const bool is_early = seconds < 0;
        const timestamp rounded =
            (is_early ? timestamp{ -seconds, -fraction } : *this) + 5e-10;
        const auto nanoseconds = static_cast<long>(rounded.fraction * 1e9);
        return (is_early ? "-" : "") + std::to_string(rounded.seconds) + '.' +
               std::to_string(1'000'000'000 + nanoseconds).substr(1);
    }
    double operator-(const timestamp& earlier) const
    {
        return static_cast<double>(seconds - earlier.seconds) +
               (fraction - earlier.fraction);
    }
};

} // namespace gr::clutter::core
