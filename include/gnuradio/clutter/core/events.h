// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/detector_stream.h>

#include <vector>

namespace gr::clutter::core {

//! The hits of one target, from the first to the last.
struct event {
    index first;
    index last;
    //! The rest is of the hit that is furthest over its threshold.
    index peak;
    index id;
    double statistic;
    double threshold;
};

/*!
 * Joins a detector's hits into events. Hits belong together if they are close in time,
 * and their steering vectors are alike or are neighbours in the bank.
 */
template <class T>
class CLUTTER_API event_joiner
{
public:
    //! \param gap The most cells without a hit that an event bridges.
    event_joiner(matrix_in<T> steering, index gap);

    void set_steering(matrix_in<T> steering)
    {
        d_steering = steering.colwise().normalized();
    }

    //! Takes the next cells, and returns the events that have ended.
    const std::vector<event>& add(const tested_cells<T>& tested);
    //! Ends all of them, as at a break in the stream.
    const std::vector<event>& finish();

private:
    double likeness(index id, index other) const;
    void join(const event& hit);
    void end_before(index cell);

    matrix<T> d_steering;
    index d_gap;
    std::vector<event> d_open;
    std::vector<event> d_ended;
    std::vector<event> d_hits;
};

} // namespace gr::clutter::core
