// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/sparse/working_model.h"

#include <limits>

namespace gr::clutter::core {

//! The covariance C = background + sum_i powers[i] x_i x_i^H over a few atoms.
struct sparse_fit {
    std::vector<index> atoms;
    std::vector<double> powers;
    Eigen::VectorXd background; //!< Weights of the model's shapes.
    //! ln det C + tr(C^-1 S), the negative log-likelihood per snapshot.
    double cost = std::numeric_limits<double>::infinity();

    index size() const { return static_cast<index>(atoms.size()); }
    bool holds(index atom) const
    {
        return std::find(atoms.begin(), atoms.end(), atom) != atoms.end();
    }
    sparse_fit without(index atom) const
    {
        sparse_fit rest = *this;
        const auto place = std::find(atoms.begin(), atoms.end(), atom) - atoms.begin();
        if (place < size()) {
            rest.atoms.erase(rest.atoms.begin() + place);
            rest.powers.erase(rest.powers.begin() + place);
        }
        return rest;
    }
};

/*!
 * Maximises the likelihood of `sample` over the powers and the background, by Fisher
 * scoring. An atom whose power reaches zero leaves.
 *
 * \param sample    The sample covariance S, of trace about equal to its size.
 * \param tolerance The gain in cost that is not worth another step.
 */
template <class T>
sparse_fit refit(const working_model<T>& model,
                 const matrix<T>& sample,
                 sparse_fit fit,
                 double tolerance);

} // namespace gr::clutter::core
