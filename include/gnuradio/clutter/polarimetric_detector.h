// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/jobs/polarimetric.h>
#include <gnuradio/clutter/snapshot_processor.h>

namespace gr::clutter {

struct polarimetric_input {
    //! The values of a cell: 4, or a compressor's `dim_out`, whose tags it follows.
    core::index channels = polarimetric::polarisations;
    double cell_m = 0;        //!< The cells' spacing. If 0, detections have no `range_m`.
    double first_range_m = 0; //!< The range of cell 0.
    double snapshot_rate = 0; //!< Pulses per second. 0 takes it from `rx_rate` tags.
};

/*!
 * Finds the range cells that hold one of Krogager's scatterers, in frames of pulses.
 *
 * An input item is one pulse: HH, HV, VH and VV of cell 0, then of cell 1, and so on.
 * Each output has one value for each cell of each pulse. Output 0 is the reconstructed
 * image, a float power that is zero where nothing was found. The optional output 1 is the
 * raw power, and 2 the scatterers' complex amplitudes. Each target in a frame is a
 * message on the port `detections`. bad_snapshots() counts single cells of single pulses.
 */
class CLUTTER_API polarimetric_detector_c : public snapshot_processor
{
public:
    using sptr = std::shared_ptr<polarimetric_detector_c>;

    static sptr make(core::index cells,
                     core::index num_pulses = 20,
                     const polarimetric::polarimetric_options& options = {},
                     const polarimetric_input& input = {});

    virtual void set_pfa(double pfa) = 0;

protected:
    using snapshot_processor::snapshot_processor;
};

} // namespace gr::clutter
