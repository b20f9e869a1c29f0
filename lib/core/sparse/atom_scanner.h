// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/dense.h"
#include "core/sparse/likelihood.h"

namespace gr::clutter::core {

//! Looks through the whole dictionary for the atom that would lower a fit's cost most.
template <class T>
class atom_scanner
{
public:
    //! Both must outlive the scans.
    void start(const working_model<T>& model, const matrix<T>& sample);

    //! Adds that atom at its best power, with all else held; or nothing, if none helps.
    sparse_fit with_best_atom(sparse_fit fit);

private:
    void whiten_by(const Eigen::VectorXd& background);
    void measure_atoms(const planar_matrix& atoms);

    const working_model<T>* d_model = nullptr;
    const matrix<T>* d_sample = nullptr;

    // What depends on the background alone. A white one needs no whitening.
    Eigen::VectorXd d_background;
    definite_matrix<T> d_whitener;
    planar_matrix d_whitened_atoms;
    matrix<T> d_whitened_sample;
    planar_matrix d_gains;   //!< x^H B^-1 x
    planar_matrix d_outputs; //!< x^H B^-1 S B^-1 x

    definite_matrix<T> d_capacitance;
    planar_matrix d_operand;
    planar_matrix d_filtered;
    planar_matrix d_overlaps;
    planar_matrix d_correlations;
    planar_matrix d_lost_gains;
    planar_matrix d_lost_outputs;
};

} // namespace gr::clutter::core
