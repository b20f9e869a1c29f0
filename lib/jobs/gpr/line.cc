// SPDX-License-Identifier: GPL-3.0-or-later

#include "jobs/gpr/line.h"

#include "jobs/gpr/selection.h"

namespace gr::clutter::gpr {

namespace {

//! Columns. A window reports what has a whole aperture on each side.
constexpr index margin = most_half_aperture;
//! Both windows look this far past their seam, so that an object on it is not lost.
constexpr double seam_overlap = 2;
constexpr index least_columns = 2 * least_half_aperture + 1;
constexpr double least_ticks = 3 * period;

} // namespace

line::line(const gpr_sampling& sampling,
           const gpr_calibration& calibration,
           index first_trace)
    : d_sampling(sampling),
      d_calibration(calibration),
      d_first_trace(first_trace),
      d_filter(sampling, calibration.frequency_mhz, calibration.dewow_mhz),
      d_zero_tick(std::lround(calibration.time_zero_ns / d_filter.tick_ns())),
      d_slope_in_air(2 * sampling.dx_m * double(calibration.traces_per_column) /
                     light_m_per_ns / d_filter.tick_ns()),
      d_sum(Eigen::VectorXd::Zero(sampling.samples))
{
}

bool line::is_deep_enough() const
{
    return double(d_filter.ticks() - d_zero_tick) >= least_ticks;
}

index line::least_traces() const
{
    return least_columns * d_calibration.traces_per_column;
}

void line::push(const Eigen::VectorXd& trace)
{
    if (trace.size() > 0) {
        d_sum += trace;
        ++d_summed;
    }
    if (++d_traces % d_calibration.traces_per_column != 0)
        return;
    d_held.push_back(d_summed > 0 ? d_filter(d_sum / double(d_summed))
                                  : Eigen::VectorXcd());
    d_sum.setZero();
    d_summed = 0;
}

radargram line::window(index first, index last) const
{
    radargram cut{ image<complex>::Zero(d_filter.ticks() - d_zero_tick, last - first),
                   {} };
    // Time zero may lie before the record starts.
    const index recorded = std::min(cut.ticks(), d_filter.ticks());
    for (index column = 0; column < cut.columns(); ++column) {
        const Eigen::VectorXcd& values = d_held[first + column - d_first_held];
        if (values.size() > 0) {
            cut.values.col(column).tail(recorded) = values.tail(recorded);
            cut.live.push_back(column);
        }
    }
    return cut;
}

Eigen::MatrixXf line::at_samples(const image<double>& scores) const
{
    Eigen::MatrixXf resampled = Eigen::MatrixXf::Zero(d_sampling.samples, scores.cols());
    for (index sample = 0; sample < d_sampling.samples; ++sample) {
        const double tick =
            double(sample) * d_sampling.dt_ns / d_filter.tick_ns() - double(d_zero_tick);
        const index row = std::lround((tick - first_row_tick) / row_step);
        if (row >= 0 && row < scores.rows())
            resampled.row(sample) = scores.row(row).cast<float>();
    }
    return resampled;
}

buried_object line::describe(const candidate& object) const
{
    const auto width = double(d_calibration.traces_per_column);
    const double trace = std::clamp(object.column * width + (width - 1) / 2, 0.0,
                                    double(columns()) * width - 1);
    const double time_ns = (object.apex + double(d_zero_tick)) * d_filter.tick_ns();
    const double slowness = object.slope / d_slope_in_air;
    return { double(d_first_trace) + trace,
             std::clamp(time_ns / d_sampling.dt_ns, 0.0, double(d_sampling.samples - 1)),
             (time_ns - d_calibration.time_zero_ns) * light_m_per_ns / slowness / 2,
             slowness * slowness, object.score };
}

bool line::next(bool ending,
                double threshold,
                const gpr_options& options,
                gpr_stretch& stretch)
{
    const index start = d_reported_columns;
    index first = std::max<index>(0, start - margin);
    // Only a column beyond the window shows that it is not the last.
    const bool is_last = columns() <= first + window_width;
    if (is_last && (!ending || start == columns()))
        return false;
    if (is_last)
        first = std::max<index>(0, columns() - window_width);
    const index last = std::min(first + window_width, columns());
    const index end = is_last ? last : last - margin;

    radargram cut = window(first, last);
    stretch = {};
    findings found{ image<double>::Zero(cut.score_rows(), cut.columns()), {} };
    if (index(cut.live.size()) >= least_columns)
        found = search(std::move(cut), d_slope_in_air, threshold, options);
    else
        stretch.status = status::no_estimate;

    std::vector<candidate> objects;
    for (candidate object : found.objects) {
        object.column += double(first);
        const bool is_inside =
            (start == 0 || object.column >= double(start) - seam_overlap) &&
            (is_last || object.column < double(end) + seam_overlap);
        if (is_inside && std::none_of(d_latest_objects.begin(), d_latest_objects.end(),
                                      [&](const candidate& known) {
                                          return is_same_event(object, known);
                                      })) {
            objects.push_back(object);
            stretch.objects.push_back(describe(object));
        }
    }
    std::stable_sort(stretch.objects.begin(), stretch.objects.end(),
                     [](const auto& a, const auto& b) { return a.score > b.score; });
    stretch.traces_per_column = d_calibration.traces_per_column;
    stretch.traces = (is_last ? d_traces : end * stretch.traces_per_column) -
                     start * stretch.traces_per_column;
    stretch.column_scores =
        at_samples(found.scores.middleCols(start - first, end - start));

    d_latest_objects = std::move(objects);
    d_reported_columns = end;
    // The last window is as wide as the others, so it may reach back into this one.
    for (; d_first_held < first; ++d_first_held)
        d_held.pop_front();
    return true;
}

} // namespace gr::clutter::gpr
