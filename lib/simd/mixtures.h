// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "simd/planar_matrix.h"

//! The hot loops of a mixture whose components have diagonal covariances.
namespace gr::clutter::simd {

//! Replaces logs(g, k) by exp(offsets[g] + logs(g, k)) over the largest in its column.
//! Returns the sum of the logarithms of those largest ones.
double to_likelihoods(planar_matrix& logs, const planar_matrix& offsets);

//! sums[i] = the sum of the natural logarithms of row i, which is positive.
void sums_of_logs(const planar_matrix& values, planar_matrix& sums);

/*!
 * G components of N variances, met by M steering vectors. A cell's energy d and matched
 * power m under component g leave the residual d - m, whose likelihood weighs that
 * component's chance of so large an m.
 *
 * The last component has no scale of its own, but an inverse-gamma prior on it.
 */
struct mixture_bank {
    planar_floats steering; //!< M x N
    planar_floats
        precisions; //!< G x N, each half of a reciprocal variance for real data.
    planar_floats reciprocal_gains; //!< M x G
    planar_floats log_weights;      //!< M x G
    //! The chance of m or more is (1 + slope m)^-shape.
    planar_floats slopes; //!< M x G
    planar_floats shapes; //!< M x G
    float prior_scale = 1;
    float posterior_shape = 1;
    float score_unit = 1;
};

/*!
 * rests(j, k) = exp(-score / score_unit) of vector j in cell k, where the score is Gamma
 * distributed, with shape 1 for complex data and 1/2 for real.
 *
 * \param energies The cells' squared lengths.
 */
void test_mixture(const mixture_bank& bank,
                  const planar_matrix& cells,
                  const planar_matrix& energies,
                  planar_floats& scratch,
                  planar_floats& rests);

} // namespace gr::clutter::simd
