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
    sparse_fit<T> with_best_atom(const sparse_fit<T>& fit);
    //! The same for the fit without the independent component at `place`.
    sparse_fit<T> with_best_atom_for(const sparse_fit<T>& fit, index place);

private:
    // A white background is left as it is, so that one measurement serves every fit.
    const planar_matrix& atoms() const
    {
        return d_is_white ? d_model->planar_atoms : d_whitened_atoms;
    }
    const planar_matrix& sample() const
    {
        return d_is_white ? *d_sample : d_whitened_sample;
    }
    void whiten_by(const sparse_fit<T>& fit);
    void measure_atoms();
    void scan(const sparse_fit<T>& fit);
    double noise_of(const sparse_fit<T>& fit) const
    {
        return d_is_white ? fit.background[0] : 1;
    }
    //! \param scanned Gives an atom's gain and output under `fit`.
    template <class Scanned>
    sparse_fit<T> with_best(sparse_fit<T> fit, const Scanned& scanned) const;

    const working_model<T>* d_model = nullptr;
    const planar_matrix* d_sample = nullptr;

    // What depends on the background alone.
    bool d_is_white = false;
    short_list<double> d_background;
    short_list<double> d_channel_levels;
    background_whitener<T> d_whitener;
    planar_matrix d_whitened_atoms;
    planar_matrix d_whitened_sample;
    planar_matrix d_filtered_atoms;
    planar_matrix d_gains;   //!< x^H B^-1 x
    planar_matrix d_outputs; //!< x^H B^-1 S B^-1 x

    // What depends on the fit, whose whitened C^-1 is I - U U^H.
    sparse_fit<T> d_scanned;
    planar_matrix d_factor;       //!< Of the capacitance matrix.
    planar_matrix d_columns;      //!< U
    planar_matrix d_rows;         //!< U^H
    planar_matrix d_covariance;   //!< U^H S U
    planar_matrix d_overlaps;     //!< U^H x
    planar_matrix d_correlations; //!< U^H S C^-1 x
    planar_matrix d_fit_gains;    //!< x^H C^-1 x
    planar_matrix d_fit_outputs;  //!< x^H C^-1 S C^-1 x

    planar_matrix d_filtered;
    planar_matrix d_mixed;
    planar_matrix d_weighted_overlaps;
    planar_matrix d_freed;
    planar_matrix d_freed_covariance;
    planar_matrix d_freed_overlaps;
    planar_matrix d_freed_correlations;
    planar_matrix d_regained;
    planar_matrix d_recorrelated;
};

} // namespace gr::clutter::core
