// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "jobs/radar/beams.h"

namespace gr::clutter::radar {

//! A point of the search, in Doppler bins from the start of a band and on the beam scale.
struct search_point {
    double bin = 0;
    double beam = 0;
};

/*!
 * Cuts the Doppler axis into bands, and gives the steering vectors of one.
 *
 * A fit over all pulses of all channels needs more range cells, and more time, than a
 * radar has. A band of the pulses' Fourier transform holds nearly all of the targets in
 * its middle, and in its own bins every band has the same steering vectors.
 */
class search_grid
{
public:
    search_grid(const burst_shape& shape, index band, const radar_array& array);

    //! The band that suits a shape, in bins.
    static index usual_band(const burst_shape& shape);

    index band() const { return d_band; }
    bool is_whole() const { return d_band == d_shape.pulses; }
    index dim() const { return d_band * d_shape.channels; }
    //! The bins that each band searches. Band b starts at row b x bins() of the maps.
    index bins() const { return d_band - 2 * d_margin; }
    index bands() const { return (d_shape.pulses + bins() - 1) / bins(); }

    /*!
     * \param source The burst if is_whole(), else its spectra in the order of an FFT.
     * \param cells  dim() x cells.
     */
    void cut(const matrix<complex>& source, index band, matrix<complex>& cells) const;

    //! The points, bin by bin. Each bin has the same number.
    const std::vector<search_point>& points() const { return d_points; }
    index points_per_bin() const { return d_doppler_steps * d_beam_steps; }
    //! The distance between neighbouring points; 0 along an axis that is not searched.
    search_point spacing() const;
    //! For a target of power 1 in each sample.
    Eigen::VectorXcd steering(const search_point& point) const
    {
        return steering(point.bin, d_scale.response(point.beam));
    }
    Eigen::VectorXcd steering(double bin, const Eigen::VectorXcd& channels) const;
    matrix<complex> steering() const;

    const beam_scale& scale() const { return d_scale; }
    //! The tests in one Doppler bin of one cell.
    double beams() const { return std::max(1.0, d_scale.length()); }
    //! The rate at one point that makes separate peaks come at `pfa` a test.
    double point_pfa(double pfa) const;

private:
    burst_shape d_shape;
    index d_band;
    index d_margin;
    beam_scale d_scale;
    index d_doppler_steps;
    index d_beam_steps;
    std::vector<search_point> d_points;
};

} // namespace gr::clutter::radar
