// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/sparse/background_whitener.h"

namespace gr::clutter::core {

//! Looks through the whole dictionary for the atom that would lower a fit's cost most.
template <class T>
class atom_scanner
{
public:
    //! Both must outlive the scans.
    void start(const working_model<T>& model, const planar_matrix& sample);

    //! Adds that atom at its best power, with all else held; or nothing, if none helps.
    sparse_fit with_best_atom(sparse_fit fit);

private:
    // A white background is left as it is, so that one measurement serves every fit.
    const planar_matrix& atoms() const
    {
        return d_model->is_white() ? d_model->planar_atoms : d_whitened_atoms;
    }
    const planar_matrix& sample() const
    {
        return d_model->is_white() ? *d_sample : d_whitened_sample;
    }
    void whiten_by(const short_list<double>& background);
    void measure_atoms();
    void measure_losses(const sparse_fit& fit, double noise);

    const working_model<T>* d_model = nullptr;
    const planar_matrix* d_sample = nullptr;

    // What depends on the background alone.
    short_list<double> d_background;
    background_whitener<T> d_whitener;
    planar_matrix d_whitened_atoms;
    planar_matrix d_whitened_sample;
    planar_matrix d_filtered_atoms;
    planar_matrix d_gains;   //!< x^H B^-1 x
    planar_matrix d_outputs; //!< x^H B^-1 S B^-1 x

    planar_matrix d_columns;
    planar_matrix d_rows;
    planar_matrix d_square;
    planar_matrix d_filtered;
    planar_matrix d_mixed;
    planar_matrix d_overlaps;
    planar_matrix d_correlations;
    planar_matrix d_lost_gains;
    planar_matrix d_lost_outputs;
};

} // namespace gr::clutter::core
