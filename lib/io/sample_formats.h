// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <boost/endian/conversion.hpp>

#include <cstddef>
#include <limits>
#include <type_traits>

namespace gr::clutter::io {

using byte_order = boost::endian::order;

//! Decodes stored numbers. Integers become the range from -1 to 1, centred if unsigned.
template <class Stored, byte_order Order>
void decode(const unsigned char* bytes, std::size_t count, float* values)
{
    constexpr bool integer = std::is_integral_v<Stored>;
    constexpr double full_scale = integer ? double(1ULL << (8 * sizeof(Stored) - 1)) : 1;
    constexpr double zero = std::is_unsigned_v<Stored> ? full_scale : 0;
    for (std::size_t i = 0; i < count; ++i) {
        const auto value = boost::endian::endian_load<Stored, sizeof(Stored), Order>(
            bytes + i * sizeof(Stored));
        values[i] = static_cast<float>((value - zero) / full_scale);
    }
}

struct sample_encoding {
    std::size_t bytes_per_sample;
    void (*decode)(const unsigned char* bytes, std::size_t count, float* values);
};

template <class Stored, byte_order Order = byte_order::little>
constexpr sample_encoding encoding_of{ sizeof(Stored), decode<Stored, Order> };

} // namespace gr::clutter::io
