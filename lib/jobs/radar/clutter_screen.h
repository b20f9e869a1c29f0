// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "jobs/radar/search_grid.h"
#include "simd/margins.h"

namespace gr::clutter::radar {

/*!
 * A quick adaptive matched filter, which tells the few cells of a band that the exact
 * detector might pass. One loaded covariance serves a run of cells, and each is held out
 * of it by a rank-one update. A filter's output is modelled as steady noise plus clutter
 * whose texture the rest of the cell shows.
 */
class clutter_screen
{
public:
    explicit clutter_screen(const search_grid& grid);

    //! Takes the orthonormal columns out of each steering vector.
    void set_null_space(const matrix<complex>& null_space);

    /*!
     * \param cells  A band of each, as columns.
     * \param trains 1 for each that may train the filter, and else 0.
     * \param noise  The least power of the noise.
     * \return       False if the cells give no covariance.
     */
    bool fit(const planar_floats& cells, const Eigen::ArrayXf& trains, double noise);

    //! Tested bins x cells: the largest output, over that which has this score. Under
    //! `least`, it may be given as 0.
    const planar_floats& margins(double score, float least);

    //! Whether cells some way apart are more alike than cells far apart, in the latest
    //! fit. \param gap The distance from which two cells share no echo.
    bool changes_with_range(index gap) const;

    //! For each cell, whether it is far louder than any texture of the others.
    auto outliers() const { return values(d_textures) > 4 * d_model.most_texture; }
    //! The point with a cell's largest output.
    index strongest_point(index place) const;

    Eigen::VectorXcd whitened(const Eigen::VectorXcd& vector);

    struct estimate {
        search_point point;
        complex amplitude;
    };
    //! The most likely target near a point, under the latest fit.
    estimate locate(const Eigen::VectorXcd& cell, search_point near);

private:
    bool factor(const planar_floats& cells, const Eigen::ArrayXf& trains);
    matrix<complex> live_part(const matrix<complex>& vectors) const;
    void model_texture(double noise_energy);

    const search_grid& d_grid;
    matrix<complex> d_null_space;
    planar_floats d_steering;
    double d_noise = 0;
    double d_loading = 0;
    planar_matrix d_factor;

    // For each cell.
    planar_floats d_weights;
    planar_floats d_kept;     //!< 1 - its leverage.
    planar_floats d_textures; //!< Its whitened energy, held out, less the noise's.

    simd::output_model d_model;

    planar_floats d_noise_shares; //!< Of each filter's output.
    planar_floats d_outputs;      //!< Points x cells.
    planar_floats d_margins;

    planar_matrix d_inverse_root, d_inverse_diagonal, d_vector;
    planar_floats d_factor32, d_filters, d_gains, d_whitened, d_energies, d_scratch;
};

} // namespace gr::clutter::radar
