// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/jobs/radar.h>
#include <gnuradio/clutter/snapshot_processor.h>

namespace gr::clutter {

/*!
 * Finds the targets in each burst of range cells, as a burst_framer delivers them.
 *
 * A burst ends after `shape.cells` cells, or early at the tag `burst` or at a break, and
 * trains no other. For each cell, output 0 is a float statistic for each Doppler bin,
 * from the most negative up. The optional outputs 1 and 2 are the thresholds, and a plain
 * spectrum in dB. Each target is a message on the port `detections`. A `reset` starts
 * the thresholds' calibration again, but does not end the burst.
 */
class CLUTTER_API range_doppler_detector : public snapshot_processor
{
public:
    using sptr = std::shared_ptr<range_doppler_detector>;

    /*!
     * \param units          Its frequency also serves the array.
     * \param follow_rx_freq Whether `rx_freq` tags replace the frequency.
     */
    static sptr make(const radar::burst_shape& shape,
                     const radar::radar_options& options = {},
                     const radar::radar_units& units = {},
                     bool follow_rx_freq = true);

    virtual void set_pfa(double pfa) = 0;
    //! The tests so far. Chance alone gives `pfa` times as many targets.
    virtual double tests() const = 0;
    //! How the latest burst was searched.
    virtual radar::radar_plan plan() const = 0;

protected:
    using snapshot_processor::snapshot_processor;
};

} // namespace gr::clutter
