// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/screen/repeats.h"

#include <algorithm>

namespace gr::clutter::core {

namespace {

//! Lines this close in angle are the same line, rounded to 32 bits.
constexpr double same_angle = 1e-6;

} // namespace

//! The rows or the columns of a matrix.
struct repeat_finder::lines {
    const planar_matrix& data;
    bool are_rows;

    index count() const { return are_rows ? data.rows() : data.cols(); }
    index length() const { return are_rows ? data.cols() : data.rows(); }
    complex at(index line, index i) const
    {
        return are_rows ? data.at(line, i) : data.at(i, line);
    }

    bool proportional(index first, index second) const
    {
        complex product = 0;
        double first_energy = 0;
        double second_energy = 0;
        for (index i = 0; i < length(); ++i) {
            product += std::conj(at(first, i)) * at(second, i);
            first_energy += std::norm(at(first, i));
            second_energy += std::norm(at(second, i));
        }
        return std::norm(product / std::sqrt(first_energy) / std::sqrt(second_energy)) >
               1 - same_angle * same_angle;
    }
};

void repeat_finder::distinct_rows(const planar_matrix& data, std::vector<index>& distinct)
{
    find({ data, true }, distinct);
}

void repeat_finder::distinct_columns(const planar_matrix& data,
                                     std::vector<index>& distinct)
{
    find({ data, false }, distinct);
}

// Proportional lines make the same angle with any probe, so after sorting by that angle
// only neighbours need comparing.
void repeat_finder::find(const lines& data, std::vector<index>& distinct)
{
    const index length = data.length();
    for (auto i = static_cast<index>(d_probe.size()); i < length; ++i)
        d_probe.push_back(std::sin(static_cast<double>(i * i + 1)));

    d_fingerprints.clear();
    for (index line = 0; line < data.count(); ++line) {
        complex projection = 0;
        double energy = 0;
        for (index i = 0; i < length; ++i) {
            const complex value = data.at(line, i);
            projection += d_probe[i] * value;
            energy += std::norm(value);
        }
        if (energy > 0)
            d_fingerprints.emplace_back(
                std::sqrt(std::norm(projection) / (energy * static_cast<double>(length))),
                line);
    }
    std::sort(d_fingerprints.begin(), d_fingerprints.end());

    distinct.clear();
    const auto end = d_fingerprints.end();
    for (auto group = d_fingerprints.begin(); group != end; ++group) {
        if (group->second < 0)
            continue;
        index first = group->second;
        for (auto other = group + 1;
             other != end && other->first - group->first < same_angle; ++other) {
            if (other->second >= 0 && data.proportional(group->second, other->second))
                first = std::min(first, std::exchange(other->second, -1));
        }
        distinct.push_back(first);
    }
    std::sort(distinct.begin(), distinct.end());
}

} // namespace gr::clutter::core
