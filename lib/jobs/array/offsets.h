// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/types.h>

//! A receiver's DC offsets, which would pass for the source of a calibration.
namespace gr::clutter::array {

using namespace core;

//! One channel without its offset. Samples that are zero or not finite stay as they are.
Eigen::VectorXcd centred(const Eigen::VectorXcd& samples);

/*!
 * Centres each channel, unless their constants are a carrier at 0 Hz: unlike from channel
 * to channel, 5 dB over the noise, and 15 dB over any other source.
 */
void remove_offsets(matrix<complex>& snapshots);

//! By the median power, which neither an offset nor a burst can raise.
index first_live_channel(matrix_in<complex> snapshots);

} // namespace gr::clutter::array
