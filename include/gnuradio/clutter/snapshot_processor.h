// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/clutter/core/geometry.h>
#include <gnuradio/clutter/core/status.h>

#include <cstdint>
#include <string>

namespace gr::clutter {

//! Steering vectors or atoms as columns, for a block on samples of type Sample.
template <class Sample>
using vector_bank = core::matrix<core::wide<Sample>>;

//! The same with their array, so that they can follow a retune. A matrix converts to it.
template <class Sample>
using steering_for = core::steering_bank<core::wide<Sample>>;

//! How snapshots reach a block.
struct input_options {
    //! A stream for each value of a snapshot, as from a radio, or one of vectors.
    bool streams = false;
    //! Snapshots per second, for the times of detections. 0 takes it from `rx_rate` tags.
    double snapshot_rate = 0;
};

/*!
 * What the blocks that take snapshots have in common.
 *
 * They keep their own windows, so they need no buffer tuning and give the same output
 * however the stream is cut. A window ends early, and is still processed, at the end of
 * the stream, at a jump in `rx_time`, at a retune, and at a message to the port `reset`.
 * The output tag `status` marks each change of status. Setters are safe at any time.
 */
class CLUTTER_API snapshot_processor : public gr::block
{
public:
    //! Every flag that has been raised so far.
    virtual core::status_flags status() const = 0;
    //! How many snapshots were zero or not finite.
    virtual std::uint64_t bad_snapshots() const = 0;
    //! Why the block ended its stream early, such as a lack of memory. Usually empty.
    virtual std::string error() const = 0;

protected:
    using gr::block::block;
};

} // namespace gr::clutter
