// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/geometry.h>
#include <gnuradio/clutter/core/status.h>

namespace gr::clutter::array {

using namespace core;

/*!
 * The weights w of a beam w^H x that rejects the interference in a covariance.
 *
 * With a steering vector it is MVDR, made safe for a wanted signal that is in the
 * covariance and does not quite match the vector. Without one it is power inversion.
 * See docs/methods.md.
 */
class CLUTTER_API beam_designer
{
public:
    /*!
     * \param steering       One vector, or none.
     * \param pointing_error In degrees of azimuth; it needs the steering's array.
     */
    beam_designer(index dim,
                  const steering_bank<complex>& steering,
                  double pointing_error);

    //! \param weights Zero if the status is no_estimate.
    status_flags
    design(matrix_in<complex> covariance, double snapshots, Eigen::VectorXcd& weights);

private:
    struct workspace;
    opaque<workspace> d_workspace;
};

//! beam = w^H x, and 0 for a snapshot that is zero or not finite. Returns their number.
CLUTTER_API index form_beam(const Eigen::VectorXcd& weights,
                            matrix_in<complex> snapshots,
                            Eigen::Ref<Eigen::RowVectorXcd> beam);

} // namespace gr::clutter::array
