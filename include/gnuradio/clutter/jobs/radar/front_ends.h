// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/jobs/radar/targets.h>

namespace gr::clutter::radar {

//! The samples that make one burst: so many pulses, and of each a window of all channels.
struct frame_layout {
    index pulses = 1;
    index window = 1;
    index channels = 1;

    index samples() const { return pulses * window; }
};

//! Turns a kind of radar's samples into range cells.
class CLUTTER_API front_end
{
public:
    front_end(const front_end&) = delete;
    front_end& operator=(const front_end&) = delete;
    virtual ~front_end() = default;

    const frame_layout& layout() const { return d_layout; }
    const burst_shape& shape() const { return d_shape; }

    struct result {
        burst_view burst;      //!< It holds until the next frame.
        index bad_samples = 0; //!< Those that were not finite, or were lost.
        status_flags status = status::ok;
    };
    //! \param frame Channels x samples. It may be overwritten with the burst.
    virtual result form(matrix<sample>& frame) = 0;
    //! The same without a copy, if the samples of a whole frame are a burst as they are.
    virtual std::optional<result> view(const sample* /*frame*/) const
    {
        return std::nullopt;
    }

    //! What searches its bursts. It keeps those `units` that the radar leaves open.
    virtual target_finder finder(radar_options options, radar_units units) const = 0;

protected:
    front_end() = default;

    frame_layout d_layout;
    burst_shape d_shape;
};

/*!
 * Pulse compression. Cell k is the correlation of the waveform, at unit energy, with the
 * samples from k on. Without a waveform the samples are the cells.
 */
CLUTTER_API std::unique_ptr<front_end> pulsed_front_end(const burst_shape& shape,
                                                        const Eigen::VectorXcd& waveform);

/*!
 * Where in `samples`, channels x time, the first pulse starts: at the strongest echo that
 * comes once in each period, which is the transmitter's leakage. Empty if there is none.
 */
CLUTTER_API std::optional<index> find_leakage(const matrix<sample>& samples,
                                              double period,
                                              const Eigen::VectorXcd& waveform);

//! Dechirped samples: an echo of delay d is exp(+2 pi j (frequency + slope t) d).
struct fmcw_settings {
    frame_layout frame; //!< The chirps of all transmitters, and the receivers.
    index transmitters = 1;
    double chirp_slope = 0; //!< In Hz a second.
    double sample_rate = 0;
    bool is_real = false;
    std::optional<index> cells; //!< By default, all that the sample rate allows.
};

//! Blanks interference and lost samples, removes the offset, and transforms each chirp.
CLUTTER_API std::unique_ptr<front_end> fmcw_front_end(const fmcw_settings& settings);

//! Channel 0 is the reference, and the others watch the scene.
struct passive_settings {
    static constexpr index most_cells = 8192;
    static constexpr index most_values = 1 << 26; //!< Samples of all channels in a frame.

    double sample_rate = 0;
    index channels = 2;
    index cells = 256;        //!< Delays, in samples.
    double max_doppler = 250; //!< In Hz.
    double cpi = 0.5;         //!< The seconds of one frame.
};

//! How many batches a frame is cut into, which are its pulses and its Doppler bins.
CLUTTER_API index passive_batches(double max_doppler, double cpi);

//! Cancels the direct signal and all that stands still, and correlates in batches.
CLUTTER_API std::unique_ptr<front_end>
passive_front_end(const passive_settings& settings);

//! Searches each whole frame of `samples`, which are channels x time.
CLUTTER_API job_result find_targets(const Eigen::Ref<const matrix<sample>>& samples,
                                    front_end& front,
                                    const radar_options& options = {},
                                    const radar_units& units = {});

} // namespace gr::clutter::radar
