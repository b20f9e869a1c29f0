// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/sparse.h>
#include <gnuradio/clutter/snapshot_processor.h>

namespace gr::clutter {

/*!
 * Finds the few atoms that explain each frame of `num_snapshots` snapshots.
 *
 * Output 0 is every atom's amplitude for every snapshot, zero for an atom that was not
 * found. The optional output 1 is the frame's float powers, also once for every snapshot.
 * Each source in a frame is a message on the port `detections`.
 */
template <class Sample>
class CLUTTER_API sparse_reconstructor : public snapshot_processor
{
public:
    using sptr = std::shared_ptr<sparse_reconstructor>;

    /*!
     * \param dim_in The length of a compressor's output, or 0 for whole snapshots. The
     *               model is that of whole snapshots; the block follows the tags.
     */
    static sptr make(const core::sparse_model<core::wide<Sample>>& model,
                     core::index num_snapshots,
                     const core::sparse_options& options = {},
                     core::index dim_in = 0,
                     const input_options& input = {},
                     const std::optional<core::array_view>& array = std::nullopt);

    virtual void set_pfa(std::optional<double> pfa) = 0;
    //! The number and length of the atoms cannot change.
    virtual void set_dictionary(const steering_for<Sample>& dictionary) = 0;

protected:
    using snapshot_processor::snapshot_processor;
};

using sparse_reconstructor_c = sparse_reconstructor<gr_complex>;
using sparse_reconstructor_f = sparse_reconstructor<float>;

} // namespace gr::clutter
