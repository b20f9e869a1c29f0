// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/sparse/working_model.h"

namespace gr::clutter::core {

//! Pazos et al.'s expectation-maximisation, with their pruning test.
template <class T>
class sparse_em
{
public:
    //! Gives signal, interference and noise equal shares. `model` must outlive the steps.
    void start(const working_model<T>& model, const matrix<T>& sample);

    //! One iteration. False if rounding has made C singular.
    bool step();
    //! Drops for good each atom whose ratios() are not above `threshold`.
    void prune(double threshold);

    /*!
     * Iterates until the cost settles, pruning from the 50th iteration on.
     * \param threshold Empty never to prune.
     * \param costs     Receives the cost after each iteration.
     * \return Whether it settled.
     */
    bool run(std::optional<double> threshold, std::vector<double>& costs);

    const std::vector<index>& atoms() const { return d_atoms; }
    auto powers() const { return values(d_powers).head(d_atoms.size()); }
    //! Each atom's measured power over that expected without it.
    Eigen::ArrayXd ratios() const;
    double noise() const { return d_noise; }
    matrix<T> background() const;
    //! ln det C + tr(C^-1 S)
    double cost() const { return d_cost; }

private:
    void gather_columns();
    bool evaluate();
    matrix<T> interference_covariance() const;

    const working_model<T>* d_model = nullptr;
    planar_matrix d_sample;
    std::vector<index> d_atoms;
    planar_matrix d_powers; //!< One for each of d_columns; 0 for the interference's.
    matrix<T> d_interferer_covariance;
    double d_noise = 0;
    double d_cost = 0;

    planar_matrix d_columns; //!< The live atoms, the interference, then the identity.
    planar_matrix d_factor;
    planar_matrix d_whitened;
    planar_matrix d_excess; //!< The whitened sample covariance minus the identity.
    planar_matrix d_half_whitened;
    planar_matrix d_filtered;
    planar_matrix d_gains;  //!< x^H C^-1 x
    planar_matrix d_slopes; //!< x^H (C^-1 S C^-1 - C^-1) x
    planar_matrix d_pivots;
};

} // namespace gr::clutter::core
