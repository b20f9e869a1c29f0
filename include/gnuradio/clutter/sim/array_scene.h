// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/jobs/array/calibration.h>

#include <cstdint>

namespace gr::clutter::sim {

using namespace core;

//! A list of one value serves all sources.
struct array_scene_options {
    std::vector<double> power_db = { 10 }; //!< At one element, over its noise.
    std::vector<double> duty = { 1 }; //!< The share of the snapshots that each is on in.
    //! Each source is a carrier at this many cycles a snapshot, or for 0 white noise.
    std::vector<double> carriers = { 0 };
    //! Whether the channels have random gains, phases and delays.
    bool channel_errors = false;
    std::uint64_t seed = 0;
};

//! Draws what a receiver makes of plane waves and unit noise.
class CLUTTER_API array_scene
{
public:
    //! \param steering One vector for each source.
    array_scene(matrix_in<complex> steering, const array_scene_options& options);

    void set_steering(matrix_in<complex> steering);
    void set_power_db(const std::vector<double>& power_db);
    //! Puts a common noise source of 20 dB in the place of the antennas.
    void set_noise_source(bool is_on);
    const array::channel_calibration& channels() const;

    //! The next snapshots. They do not depend on how many are asked for at a time.
    void draw(matrix_out<complex> snapshots);

private:
    struct state;
    opaque<state> d_state;
};

} // namespace gr::clutter::sim
