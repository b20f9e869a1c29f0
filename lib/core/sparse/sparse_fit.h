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

//! The covariance C = background + sum_i powers[i] x_i x_i^H over a few atoms.
// NOLINTNEXTLINE(bugprone-exception-escape): moving a short list never allocates.
struct sparse_fit {
    short_list<index> atoms;
    short_list<double> powers;
    short_list<double> background; //!< Weights of the model's shapes.
    //! ln det C + tr(C^-1 S), the negative log-likelihood per snapshot.
    double cost = std::numeric_limits<double>::infinity();

    index size() const { return static_cast<index>(atoms.size()); }
    bool holds(index atom) const
    {
        return std::find(atoms.begin(), atoms.end(), atom) != atoms.end();
    }
    sparse_fit without(index atom) const
    {
        sparse_fit rest{ {}, {}, background, cost };
        for (index i = 0; i < size(); ++i) {
            if (atoms[i] != atom) {
                rest.atoms.push_back(atoms[i]);
                rest.powers.push_back(powers[i]);
            }
        }
        return rest;
    }
};

} // namespace gr::clutter::core
