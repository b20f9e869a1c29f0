// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "jobs/radar/echo.h"

namespace gr::clutter::radar {

//! Measures an echo that stands clear of any clutter, in the noise that is known.
class tone_fitter
{
public:
    explicit tone_fitter(const burst_search& search);

    //! Beams x channels: half a beam apart, each with an output of the noise's power.
    const matrix<complex>& filters() const { return d_filters; }

    struct tone {
        echo found;
        Eigen::RowVectorXcd filter; //!< Of its beam.
        double output;              //!< That filter's power, at the echo's Doppler.
        double gain;                //!< From an amplitude of 1 to that output's.
    };
    //! A peak whose Doppler has been refined, in the best of the filters.
    struct peak {
        index cell;
        bin_run bins;
        bool is_tapered;
        double place;
        double output;
    };
    peak refine(index cell, index bin, bool is_tapered) const;
    tone fit(const peak& refined) const;
    tone fit(index cell, index bin, bool is_tapered) const
    {
        return fit(refine(cell, bin, is_tapered));
    }

    /*!
     * Adds what a tone is made of to `echoes`: one plane wave, two, or something that
     * fits no direction.
     * \param least_output What a second wave must have.
     */
    void
    add_waves(const tone& whole, double least_output, std::vector<echo>& echoes) const;

private:
    struct wave {
        double beam;
        Eigen::VectorXcd whitened; //!< Its response, of length 1.
    };
    //! What a filter for this Doppler gives to each of the bins.
    Eigen::VectorXd weights_at(const peak& near, double place) const;
    wave wave_at(double beam) const;
    wave nearest_wave(const Eigen::VectorXcd& whitened) const;
    double unfolded(double bin, const Eigen::VectorXcd& amplitudes) const;

    const burst_search& d_search;
    const matrix<complex>& d_whitener;
    double d_beam_step;
    matrix<complex> d_waves; //!< Those of the filters, as columns.
    matrix<complex> d_filters;
};

} // namespace gr::clutter::radar
