// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/compression.h>
#include <gnuradio/clutter/snapshot_processor.h>

namespace gr::clutter {

/*!
 * Shortens each snapshot to `dim_out` values that keep the dictionary's atoms and reject
 * the background.
 *
 * The background is white unless it is given, is trained, or arrives as a PDU on the
 * message port `covariance`, whose first is waited for. From the first sample that a
 * matrix applies to, the tag `compression` carries it, `compression_background` the
 * covariance of the compressed background, `compression_snapshots` what that was
 * estimated from, and `compression_loss_db` the worst atom's loss of SINR.
 */
template <class Sample>
class CLUTTER_API compressor : public snapshot_processor
{
public:
    using sptr = std::shared_ptr<compressor>;
    using matrix = core::matrix<core::wide<Sample>>;

    /*!
     * \param background   Empty for a white one.
     * \param num_training If above 0, the background becomes the robust estimate from so
     *                     many snapshots, at the start and after a retune or a `reset`.
     * They are held back until then.
     */
    static sptr make(const steering_for<Sample>& dictionary,
                     core::index dim_out,
                     const matrix& background = {},
                     core::index num_training = 0,
                     const core::compression_options& options = {},
                     const input_options& input = {});

    virtual void set_background(const matrix& background) = 0;
    //! The design in force.
    virtual core::compression<core::wide<Sample>> design() const = 0;

protected:
    using snapshot_processor::snapshot_processor;
};

using compressor_c = compressor<gr_complex>;
using compressor_f = compressor<float>;

} // namespace gr::clutter
