// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/anmf.h>
#include <gnuradio/clutter/snapshot_processor.h>

namespace gr::clutter {

//! Where a detector's training snapshots come from. A cell never trains its own test.
enum class training_mode {
    sliding,    //!< The latest snapshots before the cell.
    both_sides, //!< Half before and half after it; at an edge, more from the other side.
    hold,       //!< The first snapshots, and again after a retune or a `reset` message.
    stream,     //!< The latest snapshots on a second input. Holds once that ends.
};

//! "sliding", "both_sides", "hold" or "stream".
CLUTTER_API training_mode training_mode_named(const std::string& name);

struct training_options {
    training_mode mode = training_mode::sliding;
    //! Snapshots that are left out next to the cell, on each side. Cells that are
    //! integrated together never train each other, whatever this is.
    core::index guard = 0;
    //! Cells that share one fit. 0 means 1, or an eighth of a window of over 64 that
    //! is not on both sides.
    core::index refit_interval = 0;
    //! How many snapshots the training stream is read ahead of the cells.
    core::index lead = 0;
    //! Whether the thresholds are corrected by what the stream shows of their true rate.
    bool calibrate = true;
};

/*!
 * Tests each snapshot against a bank of steering vectors with the ANMF.
 *
 * Output 0 is a float statistic for each vector, 0 until the detector is trained. The
 * optional output 1 is the thresholds in force. Each statistic above its threshold is a
 * message on the port `detections`. In the mode `stream`, the training inputs follow the
 * cells' inputs.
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
                     const input_options& input = {});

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
