// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/covariance.h>
#include <gnuradio/clutter/snapshot_processor.h>

namespace gr::clutter {

/*!
 * Estimates E[x x^H] for each window of `num_snapshots` snapshots.
 *
 * Output 0 is the matrix, column by column, tagged with the `index` and `rx_time` of the
 * window's first snapshot. The message port `covariance` carries the same as a PDU.
 */
template <class Sample>
class CLUTTER_API covariance_estimator : public snapshot_processor
{
public:
    using sptr = std::shared_ptr<covariance_estimator>;

    //! \param steering One vector, for the shrinkage rule max_pd only.
    //! \param overlap  Snapshots that each window shares with the one before it.
    static sptr make(core::index dim,
                     core::index num_snapshots,
                     const core::covariance_options& options = {},
                     const vector_bank<Sample>& steering = {},
                     const input_options& input = {},
                     core::index overlap = 0);

    virtual void set_shrinkage(const core::shrinkage_setting& shrinkage) = 0;
    //! The value that the latest window used.
    virtual double shrinkage() const = 0;

protected:
    using snapshot_processor::snapshot_processor;
};

using covariance_estimator_c = covariance_estimator<gr_complex>;
using covariance_estimator_f = covariance_estimator<float>;

} // namespace gr::clutter
