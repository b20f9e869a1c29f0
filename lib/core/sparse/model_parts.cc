// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/sparse/model_parts.h"

#include <boost/pending/disjoint_sets.hpp>

namespace gr::clutter::core {

namespace {

using channel_sets = boost::disjoint_sets_with_storage<>;

//! Joins the channels that `vectors` reach, and returns one of them, or -1 for none.
template <class Vectors>
index join_channels(const Vectors& vectors, channel_sets& sets)
{
    index first = -1;
    for (index col = 0; col < vectors.cols(); ++col) {
        for (index row = 0; row < vectors.rows(); ++row) {
            if (vectors(row, col) == 0.0)
                continue;
            if (first < 0)
                first = row;
            sets.union_set(first, row);
        }
    }
    return first;
}

} // namespace

template <class T>
std::vector<model_part<T>> independent_parts(const matrix<T>& atoms,
                                             const matrix<T>& interference,
                                             index interferer_dim)
{
    const index dim = atoms.rows();
    channel_sets sets(dim);
    std::vector<index> atom_channels;
    for (index atom = 0; atom < atoms.cols(); ++atom)
        atom_channels.push_back(join_channels(atoms.col(atom), sets));
    std::vector<index> interference_channels;
    for (index first = 0; first < interference.cols(); first += interferer_dim)
        interference_channels.insert(
            interference_channels.end(), interferer_dim,
            join_channels(interference.middleCols(first, interferer_dim), sets));

    std::vector<model_part<T>> parts;
    std::vector<index> numbers(dim, -1);
    const auto part_of = [&](index channel) -> index& {
        return numbers[sets.find_set(channel)];
    };
    for (index channel = 0; channel < dim; ++channel) {
        if (part_of(channel) < 0) {
            part_of(channel) = static_cast<index>(parts.size());
            parts.emplace_back();
        }
        parts[part_of(channel)].channels.push_back(channel);
    }
    for (index atom = 0; atom < atoms.cols(); ++atom) {
        if (atom_channels[atom] >= 0)
            parts[part_of(atom_channels[atom])].atom_numbers.push_back(atom);
    }
    std::vector<std::vector<index>> columns(parts.size());
    for (index col = 0; col < interference.cols(); ++col) {
        if (interference_channels[col] >= 0)
            columns[part_of(interference_channels[col])].push_back(col);
    }
    for (std::size_t i = 0; i < parts.size(); ++i) {
        parts[i].atoms = atoms(parts[i].channels, parts[i].atom_numbers);
        parts[i].interference = interference(parts[i].channels, columns[i]);
    }
    return parts;
}

template std::vector<model_part<double>>
independent_parts(const matrix<double>&, const matrix<double>&, index);
template std::vector<model_part<complex>>
independent_parts(const matrix<complex>&, const matrix<complex>&, index);

} // namespace gr::clutter::core
