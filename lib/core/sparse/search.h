// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/sparse/atom_scanner.h"
#include "core/sparse/likelihood.h"
#include "core/sparse/power_test.h"

#include <optional>

namespace gr::clutter::core {

/*!
 * Finds the support of least penalised cost by adding, moving and removing one atom at a
 * time. Each decision is a likelihood ratio with every other parameter fitted again.
 */
template <class T>
class sparse_search
{
public:
    //! `model` must outlive the search. `parts` is 1 for real samples, whatever T is.
    void start(const working_model<T>& model,
               const planar_matrix& sample,
               const power_test& test,
               int parts);

    //! The most atoms that the data can determine; 0 if it is too little for any.
    index most_atoms() const;
    //! The fall in cost that one more atom must bring when `present` are in the fit.
    double price(index present) const;

    sparse_fit best_support(index atom_limit);
    //! Whether a higher limit could have changed the last support.
    bool met_limit() const { return d_met_limit; }
    //! The cost of the last support, fitted again without the atom at this place.
    double cost_without(index place) const { return d_costs_without[place]; }

    sparse_fit background_only();
    sparse_fit refitted(sparse_fit fit);
    //! With one more atom, and each atom where it fits best. Unchanged if none helps.
    sparse_fit grown(const sparse_fit& fit);

    const planar_matrix& sample() const { return d_sample; }
    const power_test& test() const { return *d_test; }

private:
    double penalised(const sparse_fit& fit) const;
    bool leaves_structure(const sparse_fit& fit);
    sparse_fit relocated(sparse_fit fit);
    sparse_fit pruned(sparse_fit fit);

    const working_model<T>* d_model = nullptr;
    planar_matrix d_sample;
    std::optional<power_test> d_test;
    double d_values = 0; //!< Independent values in the data, a complex one counted as 1.
    double d_snapshots = 0;
    double d_tolerance = 0;
    std::optional<double> d_least_cost;
    bool d_met_limit = false;
    atom_scanner<T> d_scanner;
    likelihood<T> d_likelihood;
    short_list<double> d_costs_without;
    planar_matrix d_factor;
    planar_matrix d_pivots;
};

} // namespace gr::clutter::core
