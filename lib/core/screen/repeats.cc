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
};

void repeat_finder::compare_rows(const planar_matrix& data) { find({ data, true }); }

void repeat_finder::distinct_columns(const planar_matrix& data,
                                     std::vector<index>& distinct)
{
    find({ data, false });
    distinct.clear();
    for (index column = 0; column < data.cols(); ++column) {
        if (d_originals[column] == column)
            distinct.push_back(column);
    }
}

// Proportional lines make the same angle with any probe, so after sorting by that angle
// only neighbours need comparing.
void repeat_finder::find(const lines& data)
{
    const index length = data.length();
    for (auto i = static_cast<index>(d_probe.size()); i < length; ++i)
        d_probe.push_back(std::sin(static_cast<double>(i * i + 1)));

    d_fingerprints.clear();
    d_originals.resize(data.count());
    d_energies.resize(data.count());
    for (index line = 0; line < data.count(); ++line) {
        complex projection = 0;
        double energy = 0;
        for (index i = 0; i < length; ++i) {
            const complex value = data.at(line, i);
            projection += d_probe[i] * value;
            energy += std::norm(value);
        }
        d_originals[line] = line;
        d_energies[line] = energy;
        if (energy > 0)
            d_fingerprints.emplace_back(
                std::sqrt(std::norm(projection) / (energy * static_cast<double>(length))),
                line);
    }
    std::sort(d_fingerprints.begin(), d_fingerprints.end());

    const auto are_proportional = [&](index a, index b) {
        complex product = 0;
        for (index i = 0; i < length; ++i)
            product += std::conj(data.at(a, i)) * data.at(b, i);
        return std::norm(product / std::sqrt(d_energies[a]) / std::sqrt(d_energies[b])) >
               1 - same_angle * same_angle;
    };
    const auto end = d_fingerprints.end();
    for (auto group = d_fingerprints.begin(); group != end;) {
        // The leader's multiples move up behind it.
        auto last = std::next(group);
        index first = group->second;
        for (auto other = last; other != end && other->first - group->first < same_angle;
             ++other) {
            if (are_proportional(group->second, other->second)) {
                first = std::min(first, other->second);
                std::rotate(last++, other, std::next(other));
            }
        }
        for (; group != last; ++group)
            d_originals[group->second] = first;
    }
}

} // namespace gr::clutter::core
