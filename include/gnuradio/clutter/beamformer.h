// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/covariance.h>
#include <gnuradio/clutter/snapshot_processor.h>

namespace gr::clutter {

struct beamformer_options {
    //! How far the wanted signal may be from the steering's azimuth, in degrees.
    double pointing_error = 3;
    //! Tyler's estimate hardly sees a pulsed jammer, so its beam would not null one.
    core::estimator_kind estimator = core::estimator_kind::sample;
};

/*!
 * Joins the channels into one sample for each snapshot, with nulls on the jammers.
 *
 * With a steering vector, a signal from its direction passes with a gain of 1 (MVDR).
 * Without one, the output is the first channel less what the others predict of it (power
 * inversion). Each window of `num_snapshots` gets its own weights, so the output lags.
 */
class CLUTTER_API beamformer_c : public snapshot_processor
{
public:
    using sptr = std::shared_ptr<beamformer_c>;

    static sptr make(core::index dim,
                     core::index num_snapshots,
                     const steering_for<gr_complex>& steering = {},
                     const beamformer_options& options = {},
                     const input_options& input = {});

    virtual void set_steering(const steering_for<gr_complex>& steering) = 0;
    //! The latest w, of the output w^H x.
    virtual Eigen::VectorXcd weights() const = 0;

protected:
    using snapshot_processor::snapshot_processor;
};

} // namespace gr::clutter
