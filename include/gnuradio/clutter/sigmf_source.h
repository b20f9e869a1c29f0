// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/types.h>
#include <gnuradio/sync_block.h>

#include <optional>
#include <string>

namespace gr::clutter {

struct sigmf_options {
    //! One stream for each value of a snapshot, or one of vectors.
    bool streams = false;
    bool repeat = false;
    //! Consecutive samples in each snapshot, the earliest first.
    core::index pulses = 1;
    //! The one channel to read; all of them if empty.
    std::optional<core::index> channel;
};

/*!
 * Plays a SigMF recording of any number of channels and any sample format.
 *
 * Each capture starts with the tags `rx_rate`, `rx_freq` and `rx_time`, as far as the
 * metadata gives them. `rx_rate` counts snapshots.
 */
template <class Sample>
class CLUTTER_API sigmf_source : public gr::sync_block
{
public:
    using sptr = std::shared_ptr<sigmf_source>;

    //! \param path Either file of the pair, or their name without the extension.
    static sptr make(const std::string& path, const sigmf_options& options = {});

    //! Why the stream ended early. Usually empty.
    virtual std::string error() const = 0;

protected:
    using gr::sync_block::sync_block;
};

using sigmf_source_c = sigmf_source<gr_complex>;
using sigmf_source_f = sigmf_source<float>;

} // namespace gr::clutter
