// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/support/planar.h"

namespace gr::clutter::core {

//! Finds a constant in a window, such as a receiver's DC offsets, and subtracts it.
class window_centring
{
public:
    /*!
     * False unless the mean of the first `count` snapshots could pass for a source.
     * \param covariance Theirs, which becomes its Cholesky factor.
     */
    bool find_mean(const planar_floats& window, index count, planar_matrix& covariance);
    //! Snapshots that are zero stay so.
    void subtract_mean(const planar_floats& window, planar_floats& centred) const;

private:
    bool is_visible(const planar_matrix& factor, index count);

    planar_matrix d_mean;
    planar_matrix d_whitened_mean;
    planar_matrix d_share;
    planar_floats d_factor;
    planar_floats d_whitened;
    planar_floats d_distances;
    planar_floats d_weights;
    planar_floats d_is_present;
};

} // namespace gr::clutter::core
