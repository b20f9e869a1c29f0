// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "jobs/polarimetric/local_clutter.h"
#include "jobs/polarimetric/pulse_frame.h"

#include <deque>

namespace gr::clutter::polarimetric {

/*!
 * Tests each cell by its amplitude and its polarimetric contrast together, against the
 * cells around it. See docs/polarimetric.md.
 */
class local_test
{
public:
    //! \param channels The values of a cell that compression has left.
    status_flags run(pulse_frame& frame,
                     const cell_atoms& atoms,
                     index channels,
                     double pfa,
                     std::vector<finding>& findings);

    void forget()
    {
        d_earlier.clear();
        d_past_states.clear();
        d_state.reset();
        d_uncounted_cells = 0;
    }

private:
    //! How far the clutter is from being white and even.
    struct sea_state {
        double worst_redundancy = 0;
        double texture = 0; //!< The variance of the logarithm of the cells' powers.
    };
    //! What a cell's references say about its clutter.
    struct expectation {
        double dispersion;       //!< Pulses to an independent one, by the shapes.
        double redundancy;       //!< The same by the waveforms, usually.
        double worst_redundancy; //!< And at worst.
        double prior_weight;     //!< In independent values.
        double prior_power;
        //! The weakest reference's. Below it lies noise, whose shape no reference shows.
        double least_power;
        sea_state shown; //!< By these references alone.
    };
    struct verdict {
        double chance = 1;
        double clutter_power = 0; //!< Under the cell's own shape.
        bool is_informed = false; //!< Whether there were references enough.
    };
    //! Robust summaries over all references.
    struct summary {
        double log_power;
        double loudness;
        double loudness_spread;
        double purity;
        double most_dispersion;
        double most_redundancy;
        double count;
    };

    void judge_section(pulse_frame& frame);
    void summarise();
    expectation expect(index i) const;
    double chance_by_contrast(index i,
                              const expectation& expected,
                              double redundancy,
                              pulse_frame& frame);
    bool is_bright(index i) const;
    double chance_by_brightness(index i, double least_spreads) const;
    //! Returns whether the cell may hold a target.
    bool judge(index i, pulse_frame& frame);
    finding describe(index i) const;
    void remember(index tested);
    sea_state usual_state();

    local_clutter d_clutter;
    std::vector<cell_moments> d_moments; //!< This frame's cells, then earlier ones.
    std::deque<cell_moments> d_earlier;
    //! A calm patch of a rough sea may still hold one spike, so each section is taken to
    //! be no calmer than the latest ones usually were.
    std::deque<sea_state> d_past_states;
    sea_state d_usual_state;
    std::optional<sea_state> d_state;
    index d_uncounted_cells = 0;
    std::vector<verdict> d_verdicts;
    std::vector<bool> d_suspects;
    //! The logarithm of each cell's power under its own shape, without its bias, and the
    //! variance that the pulses alone give it.
    std::vector<std::pair<double, double>> d_log_powers;
    std::vector<double> d_loudnesses; //!< The logarithms of the powers, not whitened.
    std::vector<double> d_purities;   //!< The share of those in one scatterer.
    summary d_summary{};
    std::vector<double> d_sorted;
};

} // namespace gr::clutter::polarimetric
