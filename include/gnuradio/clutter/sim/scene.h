// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/types.h>

#include <cstdint>
#include <vector>

namespace gr::clutter::sim {

using namespace core;

/*!
 * A scene for `dim` pulses or `dim` elements on a line.
 *
 * A frequency is in cycles from one value of a snapshot to the next: Doppler over the
 * pulse rate, or spacing x sin(azimuth) / wavelength. Powers are per value, in dB over
 * the noise. A list of one power serves all of its frequencies.
 */
struct scene_options {
    std::vector<double> target_frequencies = { 0.25 };
    std::vector<double> target_db = { 15 };
    //! Each target is on for `target_length` snapshots in every `target_period`, in turn.
    index target_period = 200;
    index target_length = 1;

    double clutter_db = 30;
    double clutter_frequency = 0;
    double clutter_correlation = 0.98; //!< Between neighbouring values of a snapshot.
    double clutter_shape = 0.5; //!< Of its Gamma texture; small is spiky, 0 is none.

    std::vector<double> jammer_frequencies;
    std::vector<double> jammer_db = { 40 };

    std::uint64_t seed = 0;
};

//! Draws snapshots of targets, spiky correlated clutter, jammers and unit noise.
template <class T>
class CLUTTER_API scene
{
public:
    scene(index dim, const scene_options& options);

    //! The next snapshots. They do not depend on how many are asked for at a time.
    void draw(matrix_out<T> snapshots);

    //! Whether target number `target` is on in snapshot number `snapshot`.
    bool is_present(index target, index snapshot) const;

private:
    struct state;
    opaque<state> d_state;
};

//! exp(2 pi j f n), or cos(2 pi f n + pi / 4) sqrt(2) if real, for each frequency f.
template <class T>
CLUTTER_API matrix<T> tones(index dim, const std::vector<double>& frequencies);

} // namespace gr::clutter::sim
