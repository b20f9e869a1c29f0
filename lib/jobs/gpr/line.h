// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "jobs/gpr/filter.h"
#include "jobs/gpr/search.h"

#include <deque>

namespace gr::clutter::gpr {

//! Cuts a calibrated line into overlapping windows, and reports the middle of each.
class line
{
public:
    static constexpr index window_width = 512; //!< In columns.

    //! \param first_trace The number of the first trace that will be pushed.
    line(const gpr_sampling& sampling,
         const gpr_calibration& calibration,
         index first_trace);

    //! Whether the record goes on long enough after time zero to hold an object.
    bool is_deep_enough() const;
    //! The narrowest aperture, in traces.
    index least_traces() const;
    index traces() const { return d_traces; }

    //! An empty trace stands for one that is not usable.
    void push(const Eigen::VectorXd& trace);
    //! Needs is_deep_enough() and, when `ending`, least_traces().
    bool
    next(bool ending, double threshold, const gpr_options& options, gpr_stretch& stretch);

private:
    index columns() const { return d_first_held + index(d_held.size()); }
    radargram window(index first, index last) const;
    Eigen::MatrixXf at_samples(const image<double>& scores) const;
    buried_object describe(const candidate& object) const;

    gpr_sampling d_sampling;
    gpr_calibration d_calibration;
    index d_first_trace;
    trace_filter d_filter;
    index d_zero_tick;
    double d_slope_in_air;

    index d_traces = 0;
    Eigen::VectorXd d_sum;
    index d_summed = 0;
    //! Filtered columns; empty where no trace was usable.
    std::deque<Eigen::VectorXcd> d_held;
    index d_first_held = 0;
    index d_reported_columns = 0;
    std::vector<candidate> d_latest_objects;
};

} // namespace gr::clutter::gpr
