// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/detector_stream.h>
#include <gnuradio/clutter/snapshot_processor.h>

namespace gr::clutter {

using core::training_mode;
using core::training_mode_named;
using core::training_options;

/*!
 * Tests each snapshot against a bank of steering vectors with the ANMF.
 *
 * Output 0 is a float statistic for each vector, 0 until the detector is trained. The
 * optional output 1 is the thresholds in force. Each statistic above its threshold is a
 * message on the port `detections`. The port `events` has one message for each run of
 * them, which bridges up to `event_gap` cells. In the mode `stream`, the training inputs
 * follow the cells' inputs.
 */
template <class Sample>
class CLUTTER_API anmf_detector : public snapshot_processor
{
public:
    using sptr = std::shared_ptr<anmf_detector>;

    static sptr make(const steering_for<Sample>& steering,
                     core::index num_training,
                     const core::anmf_options& options = {},
                     const training_options& training = {},
                     const input_options& input = {},
                     core::index event_gap = 16);

    virtual void set_pfa(double pfa) = 0;
    virtual void set_shrinkage(const core::shrinkage_setting& shrinkage) = 0;
    //! The number and length of the vectors cannot change.
    virtual void set_steering(const steering_for<Sample>& steering) = 0;

protected:
    using snapshot_processor::snapshot_processor;
};

using anmf_detector_c = anmf_detector<gr_complex>;
using anmf_detector_f = anmf_detector<float>;

} // namespace gr::clutter
