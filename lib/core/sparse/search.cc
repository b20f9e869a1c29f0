// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/sparse/search.h"

namespace gr::clutter::core {

namespace {

//! Sources mask each other, so the search goes on past this many additions that fail.
constexpr int lookahead = 1;

} // namespace

template <class T>
void sparse_search<T>::start(const working_model<T>& model,
                             const planar_matrix& sample,
                             const power_test& test,
                             int parts)
{
    d_model = &model;
    d_sample.assign(sample);
    d_test = test;
    d_values = test.dof * double(model.dim()) / 2;
    d_snapshots = test.dof / parts;
    d_tolerance = 0.005 / test.dof;
    d_scanner.start(model, d_sample);
    d_likelihood.start(model, d_sample);
    d_least_cost.reset();
}

template <class T>
index sparse_search<T>::most_atoms() const
{
    const double spare = std::ceil(d_values - double(d_model->parameters()));
    return static_cast<index>(std::clamp(spare, 0.0, double(d_model->dim() - 1)));
}

// The divisor allows for the background and the other powers being estimates.
template <class T>
double sparse_search<T>::price(index present) const
{
    return d_test->cost_drop / (1 - double(d_model->parameters() + present) / d_values);
}

template <class T>
double sparse_search<T>::penalised(const sparse_fit& fit) const
{
    double total = fit.cost;
    for (index present = 0; present < fit.size(); ++present)
        total += price(present);
    return total;
}

template <class T>
sparse_fit sparse_search<T>::refitted(sparse_fit fit)
{
    return d_likelihood.refit(std::move(fit), d_tolerance);
}

template <class T>
sparse_fit sparse_search<T>::background_only()
{
    sparse_fit fit;
    fit.background.resize(d_model->parameters());
    fit.background[0] = trace(d_sample) / double(d_model->dim());
    return refitted(std::move(fit));
}

template <class T>
sparse_fit sparse_search<T>::relocated(sparse_fit fit)
{
    // An atom has to be tried again only if another has moved since its last turn.
    index settled = 0;
    for (index turn = 0; settled < fit.size(); ++turn, ++settled) {
        const index place = turn % fit.size();
        sparse_fit trial = d_scanner.with_best_atom_for(fit, place);
        if (trial.holds(fit.atoms[place]))
            continue;
        trial = refitted(std::move(trial));
        if (trial.cost < fit.cost - d_tolerance) {
            fit = std::move(trial);
            settled = turn = -1;
        }
    }
    return fit;
}

template <class T>
sparse_fit sparse_search<T>::grown(const sparse_fit& fit)
{
    sparse_fit larger = refitted(d_scanner.with_best_atom(fit));
    return larger.cost < fit.cost - d_tolerance ? relocated(std::move(larger)) : fit;
}

template <class T>
sparse_fit sparse_search<T>::pruned(sparse_fit fit)
{
    while (fit.size() > 0) {
        sparse_fit smaller;
        d_costs_without.clear();
        for (const index atom : fit.atoms) {
            sparse_fit trial = refitted(fit.without(atom));
            d_costs_without.push_back(trial.cost);
            if (penalised(trial) < penalised(smaller))
                smaller = std::move(trial);
        }
        smaller = relocated(std::move(smaller));
        if (!(penalised(smaller) <= penalised(fit)))
            break;
        fit = std::move(smaller);
    }
    return fit;
}

// Many equal sources pass for white noise, and each gains little until the last is found.
// They show as a gap to the cost of C = S that neither chance nor their prices explain.
template <class T>
bool sparse_search<T>::leaves_structure(const sparse_fit& fit)
{
    const auto dim = double(d_model->dim());
    if (d_snapshots < 2 * dim)
        return false;
    if (!d_least_cost) {
        d_factor.assign(d_sample);
        d_least_cost = simd::cholesky(d_factor)
                           ? log_determinant(d_factor, d_pivots) + dim
                           : fit.cost;
    }
    const double by_chance = dim * (dim + 1) / (2 * d_snapshots);
    const double prices = (dim - double(fit.size())) * price(fit.size());
    return fit.cost - *d_least_cost > 2 * by_chance + prices;
}

template <class T>
sparse_fit sparse_search<T>::best_support(index atom_limit)
{
    atom_limit = std::min(atom_limit, most_atoms());
    sparse_fit fit = background_only();
    sparse_fit best = fit;
    for (int misses = 0; misses <= lookahead && fit.size() < atom_limit;) {
        sparse_fit larger = grown(fit);
        if (!(larger.cost < fit.cost))
            break;
        fit = std::move(larger);
        if (penalised(fit) < penalised(best)) {
            best = fit;
            misses = 0;
        } else if (!leaves_structure(fit)) {
            ++misses;
        }
    }
    d_met_limit =
        fit.size() == atom_limit && (best.size() == atom_limit || leaves_structure(fit));
    return pruned(std::move(best));
}

template class sparse_search<double>;
template class sparse_search<complex>;

} // namespace gr::clutter::core
