// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/detection.h>
#include <gnuradio/clutter/core/shrinkage.h>
#include <gnuradio/clutter/core/status.h>
#include <gnuradio/clutter/core/types.h>

#include <optional>
#include <string>
#include <vector>

namespace gr::clutter::gpr {

using namespace core;

//! How a ground-penetrating radar sampled its line.
struct CLUTTER_API gpr_sampling {
    static constexpr index least_samples = 16;
    static constexpr index most_samples = 1 << 15;

    index samples = 0; //!< In a trace.
    double dt_ns = 0;  //!< Between samples.
    double dx_m = 0;   //!< Between traces.

    //! Each throws std::invalid_argument.
    void check() const;
    void check_frequency(double frequency_mhz) const;
};

enum class gpr_method {
    anmf,  //!< The ANMF on the analytic signal, weighted by the contrast at that depth.
    paper, //!< The bare ANMF as Hoarau et al. size it: real data, N = 153, K = 40.
    stack, //!< The semblance-weighted stack, with no whitening.
};
//! "anmf", "paper" or "stack".
CLUTTER_API gpr_method gpr_method_named(const std::string& name);

//! Which trace of the neighbourhood is subtracted, to remove what lies flat.
enum class gpr_background { median, mean, none };
//! "median", "mean" or "none".
CLUTTER_API gpr_background gpr_background_named(const std::string& name);

//! What is left empty is found from the data, or suits the method.
struct gpr_options {
    gpr_method method = gpr_method::anmf;
    std::optional<shrinkage_setting> shrinkage;
    //! The score above which an object is reported.
    std::optional<double> threshold;
    std::optional<double> frequency_mhz;
    //! When the pulse enters the ground, from the trace's first sample.
    std::optional<double> time_zero_ns;
    //! The corner of the high-pass filter. 0 removes only the mean.
    std::optional<double> dewow_mhz;
    gpr_background background = gpr_background::median;
    //! The time over which the gain evens out the amplitude. 0 is no gain.
    double gain_periods = 2;
    //! 0 is one for each core. The result does not depend on it.
    index threads = 0;
};

//! What a line's first traces showed, or the options said.
struct gpr_calibration {
    double frequency_mhz = 0;
    double time_zero_ns = 0;
    double dewow_mhz = 0;
    //! Traces that are averaged into one column of the image that is scanned.
    index traces_per_column = 1;
};

struct buried_object {
    //! The apex of its hyperbola, counted from the line's first trace and sample.
    double trace = 0;
    double sample = 0;
    double depth_m = 0;
    double permittivity = 0; //!< Of the ground above it.
    double score = 0;
};

//! The result for the next traces of a line.
struct gpr_stretch {
    index traces = 0;
    //! Strongest first.
    std::vector<buried_object> objects;
    status_flags status = status::ok;

    //! Samples x columns. The traces of a column share its scores.
    Eigen::MatrixXf column_scores;
    index traces_per_column = 1;

    //! The score at each sample of the stretch's trace number `trace`.
    auto scores(index trace) const
    {
        return column_scores.col(
            std::min(trace / traces_per_column, column_scores.cols() - 1));
    }
};

/*!
 * Finds pipes and bars in a line of traces of any length, in bounded memory.
 *
 * Call next() until it returns false, push() a trace, and so on; after the last trace,
 * call next() with `ending` until it returns false, and then restart(). Every trace is
 * then in exactly one stretch. The first two samples of a trace, where some radars keep
 * counters, are ignored. A trace that is constant or not finite is left out.
 */
class CLUTTER_API gpr_detector
{
public:
    explicit gpr_detector(const gpr_sampling& sampling, const gpr_options& options = {});

    //! Returns whether the trace is usable.
    bool push(const Eigen::Ref<const Eigen::VectorXd>& trace);
    //! Returns false, and leaves `stretch` alone, if more traces are needed first.
    bool next(bool ending, gpr_stretch& stretch);
    //! Begins another line, which is calibrated afresh.
    void restart();
    //! The most traces that are pushed before the first of them is in a stretch.
    index most_lag() const;

    detection describe(const buried_object& object, index id) const;

    double threshold() const;
    void set_threshold(std::optional<double> threshold);

    //! That of the latest line that was calibrated.
    const std::optional<gpr_calibration>& calibration() const;
    //! Why the latest line could not be scanned, and had the status no_estimate; or "".
    const std::string& obstacle() const;

private:
    struct state;
    opaque<state> d_state;
};

//! Searches one line, whose traces are columns. Its frames are the traces.
CLUTTER_API job_result find_objects(matrix_in<double> traces,
                                    const gpr_sampling& sampling,
                                    const gpr_options& options = {});

} // namespace gr::clutter::gpr
