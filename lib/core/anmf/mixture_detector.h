// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/anmf/clutter_modes.h"
#include "core/anmf/drift_meter.h"
#include "core/anmf/gain_meter.h"
#include "core/anmf/spike_guard.h"
#include "simd/mixtures.h"

#include <gnuradio/clutter/core/anmf.h>

namespace gr::clutter::core {

/*!
 * The method auto. A cell's score says how seldom clutter puts so much along a steering
 * vector, given the rest of the cell, under a structured covariance and a texture over
 * steady noise. So its law is known: Gamma with shape real_dims / 2. See
 * docs/detector.md.
 */
template <class T>
class mixture_detector
{
public:
    //! \param steering Columns of unit length.
    //! \param follows  Whether what one window shows of drift holds for the next.
    mixture_detector(matrix<T> steering, bool follows);

    //! Starts from a solved estimator. False if its data does not suit this model.
    bool fit(tyler_estimator& estimator, const window_place& place);
    //! Those of the last fit, even if it failed; 0 if it failed before it counted them.
    double independent_snapshots() const { return d_modes.held_out().effective_size; }
    clutter_change change() const { return d_drift.change(); }
    bool still_fits();
    std::optional<double> gain_of(matrix_in<T> cells, double effective_size) const
    {
        return gain_over_training<T>(d_modes, d_directions, cells, effective_size);
    }
    void forget_drift() { d_drift.forget(); }

    //! \param distances Each cell's whitened energy, which is not usable for a bad one.
    void test(const planar_matrix& cells,
              planar_matrix& distances,
              matrix_out<double> statistics);

    void score(const Eigen::Ref<const Eigen::ArrayXd>& statistics,
               Eigen::Ref<Eigen::ArrayXd> scores);
    //! Replaces each factor by the statistic whose score is that many times the one
    //! exceeded with probability `pfa`.
    void to_thresholds(double pfa, Eigen::Ref<Eigen::ArrayXd> factors) const;

private:
    bool is_drifting() const { return change() == clutter_change::drifting; }
    void design_filters();
    void design_quick_form();
    void discount_spill();
    void measure_outputs();
    void find_level(index vector);
    void set_tail(index vector);
    void guard_against_spikes(const planar_matrix& distances,
                              matrix_out<double> statistics);
    bool is_crowded(const Eigen::VectorX<T>& cell) const;
    void look_into_crowd(const Eigen::VectorX<T>& cell,
                         Eigen::Ref<Eigen::VectorXd> statistics);

    matrix<T> d_steering;
    bool d_follows;
    window_place d_place;
    spike_guard d_spikes;
    Eigen::ArrayXd d_scores;
    Eigen::ArrayXf d_logs;
    Eigen::ArrayXd d_rest_sums; //!< Of 1 - statistic, for each vector.
    index d_cells_summed = 0;
    clutter_modes<T> d_modes;
    texture_fit d_texture;
    drift_meter d_drift;
    simd::mixture_bank d_bank;
    matrix<T> d_directions;      //!< The steering vectors, whitened.
    matrix<T> d_tone_directions; //!< Empty until a crowded cell needs them.

    planar_matrix d_shares; //!< Vectors x modes.
    planar_matrix d_gains;  //!< Vectors x components.
    planar_matrix
        d_loudness; //!< Likewise: the strongest mode's variance over the output's.
    // Vectors x training snapshots.
    planar_matrix d_outputs;
    planar_matrix d_expected_gains;
    planar_matrix d_expected_squares;
    planar_matrix d_expected_loudness;
    Eigen::ArrayXd d_counted; //!< Each snapshot's weight in a mean.
    Eigen::ArrayXd d_levels;
    Eigen::ArrayXd d_independent_shares;

    planar_matrix d_by_mode;
    planar_matrix d_operand;
    planar_matrix d_product;
    planar_matrix d_sums;
    planar_matrix d_whitened;
    planar_floats d_scratch;
    simd::mixture_results d_results;
};

} // namespace gr::clutter::core
