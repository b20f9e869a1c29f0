// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/types.h>
#include <gnuradio/sync_block.h>

#include <optional>
#include <string>
#include <vector>

namespace gr::clutter {

struct sigmf_options {
    //! One stream for each value of a snapshot, or one of vectors.
    bool streams = false;
    bool repeat = false;
    //! Consecutive samples in each snapshot, the earliest first.
    core::index pulses = 1;
    //! The one channel to read; all of them if empty.
    std::optional<core::index> channel;
    //! Takes each pair of a WAV file's channels for I and Q, even if it does not say so.
    bool iq = false;
    //! Plays SigMF's calibration segments too, each from a tag `calibrate`.
    bool calibration = false;
};

/*!
 * Plays a recording that io::open_recording() reads.
 *
 * The tags `rx_rate`, `rx_freq` and `rx_time` mark its start, and each gap and retune, as
 * far as the file gives them. `rx_rate` counts snapshots.
 */
template <class Sample>
class CLUTTER_API sigmf_source : public gr::sync_block
{
public:
    using sptr = std::shared_ptr<sigmf_source>;

    static sptr make(const std::string& path, const sigmf_options& options = {});
    //! From a file for each antenna.
    static sptr join(const std::vector<std::string>& paths,
                     const sigmf_options& options = {});

    //! Why the stream ended early. Usually empty.
    virtual std::string error() const = 0;

protected:
    using gr::sync_block::sync_block;
};

using sigmf_source_c = sigmf_source<gr_complex>;
using sigmf_source_f = sigmf_source<float>;

} // namespace gr::clutter
