// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/types.h>

#include <boost/container/small_vector.hpp>

#include <algorithm>
#include <limits>

namespace gr::clutter::core {

//! The search copies fits all the time, so those of a usual size stay off the heap.
template <class Value>
using short_list = boost::container::small_vector<Value, 16>;

//! A point of the dictionary: an atom, or a place on the curve that runs through it.
struct atom_place {
    index atom = 0;
    double offset = 0; //!< From -1/2 to 1/2, in steps of the index.

    bool operator==(const atom_place& other) const
    {
        return atom == other.atom && offset == other.offset;
    }
};

struct component : atom_place {
    double power = 0;
    //! Whether its waveform may be correlated with those of the others so marked.
    bool is_coherent = false;
    //! The rise in cost if it is left out. Pruning sets it.
    double evidence = 0;

    bool operator==(const component& other) const
    {
        return atom_place::operator==(other) && power == other.power &&
               is_coherent == other.is_coherent;
    }
};

/*!
 * The covariance C = background + sum_i power_i x_i x_i^H + joint joint^H.
 *
 * The sum is over the independent components. The last term holds the coherent ones, and
 * free vectors: signals that need not be like any atom.
 */
template <class T>
// NOLINTNEXTLINE(bugprone-exception-escape): moving a short list never allocates.
struct sparse_fit {
    short_list<component> components;
    short_list<double> background; //!< Weights of the model's shapes.
    //! ln of each channel's noise over the common level. Empty if they are equal.
    short_list<double> channel_levels;
    index free_vectors = 0;
    matrix<T> joint;
    //! ln det C + tr(C^-1 S), the negative log-likelihood per snapshot.
    double cost = std::numeric_limits<double>::infinity();

    index size() const { return static_cast<index>(components.size()); }
    index coherent() const
    {
        return std::count_if(components.begin(), components.end(),
                             [](const component& each) { return each.is_coherent; });
    }
    index joint_rank() const { return coherent() + free_vectors; }
    bool holds(index atom) const
    {
        return std::any_of(components.begin(), components.end(),
                           [&](const component& each) { return each.atom == atom; });
    }
    sparse_fit without(index place) const
    {
        sparse_fit rest = *this;
        rest.components.erase(rest.components.begin() + place);
        if (rest.coherent() == 1) {
            for (component& each : rest.components)
                each.is_coherent = false;
        }
        return rest;
    }
};

} // namespace gr::clutter::core
