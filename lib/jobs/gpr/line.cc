// SPDX-License-Identifier: GPL-3.0-or-later

#include "jobs/gpr/line.h"

#include "jobs/gpr/constants.h"
#include "jobs/gpr/focus.h"
#include "jobs/gpr/scores.h"

namespace gr::clutter::gpr {

namespace {

//! Columns. A window reports what has most of its aperture on each side.
constexpr index margin = most_half_aperture / 2;
//! Both windows look this far past their seam, so that an object on it is not lost.
constexpr double seam_overlap = 2;
constexpr index least_columns = 2 * least_half_aperture + 1;
constexpr double least_ticks = 1.5 * period;
//! A trace this many times louder than usual, or so much fainter than a direct wave, is
//! a fault of the radar.
constexpr double wild_range = 10;
//! In periods: how well time zero and an echo's crest are known together. Antennas that
//! are said to be in one place may well be apart.
constexpr double time_sigma = 0.07;
constexpr double time_sigma_without_separation = 0.15;

//! In periods. What the direct wave's model leaves may shift it, as a delay would.
double time_sigma_of(const setting& ground)
{
    // A pulse that is late by t leaves about (2 pi t bandwidth)^2 of its energy.
    constexpr double bandwidth = 0.2;
    const double shift = std::sqrt(ground.direct_misfit) / (2 * pi * bandwidth);
    return std::max(std::min(shift, chosen::time_zero_reach / 2),
                    ground.rays.separation > 0 ? time_sigma
                                               : time_sigma_without_separation);
}

//! Of log n. A weak echo was picked for fitting well, so it knows less than it seems to.
double own_variance(const echo& one)
{
    const double doubt =
        std::clamp(1 - one.significance / chosen::clear_significance, 0.0, 1.0);
    return 1 / one.information + std::pow(doubt * chosen::refraction_spread, 2);
}

} // namespace

line::line(const gpr_sampling& sampling,
           const gpr_options& options,
           const line_start& start,
           index first_trace)
    : d_sampling(sampling),
      d_start(start),
      d_first_trace(first_trace),
      d_filter(sampling, calibration().frequency_mhz, calibration().dewow_mhz),
      d_known{ options.permittivity.has_value(), options.height_m.has_value(),
               start.crest_ns.has_value() },
      d_sum(Eigen::VectorXd::Zero(sampling.samples))
{
    const double crest_ns = options.time_zero_ns.value_or(start.crest_ns.value_or(0));
    d_top_tick = std::lround(crest_ns / d_filter.tick_ns()) - lead_ticks;
    d_usual.rays = { options.permittivity ? std::sqrt(*options.permittivity)
                                          : chosen::usual_refraction,
                     options.height_m.value_or(0) / wavelength_m(),
                     options.separation_m / wavelength_m() };
    d_usual.step =
        sampling.dx_m * double(calibration().traces_per_column) / wavelength_m();
    d_usual.crest = (crest_ns - to_ns(0)) / period_ns();
    d_known.crest = d_usual.crest;
    d_usual.is_zero_given = options.time_zero_ns || !start.crest_ns;
    if (options.time_zero_ns || start.crest_ns)
        adopt(d_usual);
    if (options.time_zero_ns)
        d_start.calibration.time_zero_ns = options.time_zero_ns;
}

bool line::is_deep_enough() const
{
    return double(d_filter.ticks() - std::max<index>(d_top_tick + lead_ticks, 0)) >=
           least_ticks;
}

index line::least_traces() const
{
    return least_columns * calibration().traces_per_column;
}

double line::to_ns(double periods) const
{
    return (periods * period + double(d_top_tick)) * d_filter.tick_ns();
}

double line::trace_of(double place) const
{
    const auto width = double(calibration().traces_per_column);
    return double(d_first_trace) + std::clamp(place * width + (width - 1) / 2, 0.0,
                                              double(columns()) * width - 1);
}

void line::adopt(const setting& ground)
{
    if (!ground.is_zero_given)
        d_start.calibration.time_zero_ns = to_ns(ground.time_zero());
    d_start.calibration.height_m = ground.rays.height * wavelength_m();
}

void line::push(const Eigen::VectorXd& trace)
{
    const double range = trace.size() > 0
                             ? (trace.maxCoeff() - trace.minCoeff()) / d_start.usual_range
                             : 0;
    if (range < wild_range && (d_start.alignment ? range > 1 / wild_range : range > 0)) {
        const double lag = d_start.alignment ? d_start.alignment->lag_of(trace) : 0;
        d_sum += advanced(trace, lag);
        d_lag_sum += lag;
        ++d_summed;
    }
    if (++d_traces % calibration().traces_per_column != 0)
        return;
    d_held.push_back(d_summed > 0 ? column{ d_filter(d_sum / double(d_summed)),
                                            d_lag_sum / double(d_summed) }
                                  : column{});
    d_sum.setZero();
    d_lag_sum = 0;
    d_summed = 0;
}

radargram line::window(index first, index last) const
{
    radargram cut{ image<complex>::Zero(d_filter.ticks() - d_top_tick, last - first),
                   {} };
    // A window may start before the record does.
    const index recorded = std::min(cut.ticks(), d_filter.ticks());
    for (index i = 0; i < cut.columns(); ++i) {
        const Eigen::VectorXcd& values = d_held[first + i - d_first_held].values;
        if (values.size() > 0) {
            cut.values.col(i).tail(recorded) = values.tail(recorded);
            cut.live.push_back(i);
        }
    }
    return cut;
}

Eigen::MatrixXf line::at_samples(const image<float>& scores, index first) const
{
    Eigen::MatrixXf resampled = Eigen::MatrixXf::Zero(d_sampling.samples, scores.cols());
    const double rows_per_sample = d_sampling.dt_ns / period_ns() * rows_per_period;
    for (index i = 0; i < scores.cols(); ++i) {
        const double top =
            to_ns(0) / d_sampling.dt_ns + d_held[first + i - d_first_held].lag;
        for (index sample = 0; sample < d_sampling.samples; ++sample) {
            const index row = std::lrint((double(sample) - top) * rows_per_sample);
            if (row >= 0 && row < scores.rows())
                resampled(sample, i) = scores(row, i);
        }
    }
    return resampled;
}

buried_object line::describe(const echo& object, const findings& found) const
{
    const cylinder& body = object.body;
    const index nearest =
        std::clamp<index>(std::lround(body.column), d_first_held, columns() - 1);
    constexpr double unknown = std::numeric_limits<double>::quiet_NaN();
    buried_object row{ trace_of(body.column),
                       std::clamp(to_ns(body.apex) / d_sampling.dt_ns +
                                      d_held[nearest - d_first_held].lag,
                                  0.0, double(d_sampling.samples - 1)),
                       unknown,
                       unknown,
                       object.score,
                       significance_of(object.significance),
                       unknown,
                       unknown };
    if (!calibration().time_zero_ns)
        return row;

    const setting ground =
        d_known.refraction ? found.ground : object.ground(found.ground);
    const ray_geometry& rays = ground.rays;
    const auto variance_of = [](const echo& one) {
        return own_variance(one) + std::pow(chosen::refraction_scatter, 2);
    };
    double precision = std::pow(chosen::refraction_spread, -2);
    for (const echo& other : found.objects) {
        if (!object.own_refraction && !other.own_refraction)
            precision += 1 / variance_of(other);
    }
    precision += object.own_refraction ? 1 / variance_of(object) : 0;
    row.time_ns = (body.apex - ground.time_zero()) * period_ns();
    row.permittivity = rays.refraction * rays.refraction;
    row.geometry = { rays.separation * wavelength_m(),
                     rays.height * wavelength_m(),
                     body.radius / rays.refraction * wavelength_m(),
                     !ground.is_zero_given,
                     time_sigma_of(ground) * period_ns(),
                     d_known.refraction ? 0 : 2 * std::sqrt(own_variance(object)) };
    row.set_permittivity(row.permittivity,
                         d_known.refraction ? 0 : 2 / std::sqrt(precision));
    return row;
}

focus_image line::focus_of(const findings& found, index first, span reported) const
{
    const index width = std::max<index>(
        1, std::lround(1 / d_usual.step / focus_image::columns_per_wavelength));
    const auto coarse = [&](const image<float>& fine) {
        return coarsened(fine.middleCols(reported.begin - first, reported.size()),
                         found.objects.empty() ? d_usual.time_zero()
                                               : found.ground.time_zero(),
                         width);
    };
    focus_image focus{ coarse(found.contrast),
                       coarse(found.evidence),
                       {},
                       period_ns() / focus_image::rows_per_period };
    focus.traces = Eigen::VectorXd::NullaryExpr(focus.contrast.cols(), [&](index i) {
        const index begin = reported.begin + i * width;
        return trace_of(double(begin + std::min(begin + width, reported.end) - 1) / 2);
    });
    return focus;
}

bool line::next(bool ending, const gpr_options& options, gpr_stretch& stretch)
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

    const radargram cut = window(first, last);
    stretch = {};
    findings found{ image<float>::Zero(0, cut.columns()), d_usual, {} };
    if (index(cut.live.size()) >= least_columns)
        found = search(cut, std::max<index>(0, -d_top_tick), d_usual, d_known, options);
    else
        stretch.status = status::no_estimate;
    if (!calibration().time_zero_ns)
        stretch.status |= status::uncalibrated;
    else if (!found.objects.empty())
        adopt(found.ground);

    std::vector<cylinder> reported;
    for (echo object : found.objects) {
        cylinder& body = object.body;
        body.column += double(first);
        // An apex past an end of the line is an object that the line has not crossed.
        const bool is_inside =
            body.column >= (start == 0 ? -seam_overlap : double(start) - seam_overlap) &&
            body.column < double(end) + seam_overlap;
        if (is_inside && std::none_of(d_latest_objects.begin(), d_latest_objects.end(),
                                      [&](const cylinder& known) {
                                          return is_same_place(body, known, found.ground);
                                      })) {
            reported.push_back(body);
            stretch.objects.push_back(describe(object, found));
        }
    }
    std::stable_sort(stretch.objects.begin(), stretch.objects.end(),
                     [](const auto& a, const auto& b) { return a.score > b.score; });
    if (found.contrast.size() > 0 && calibration().time_zero_ns)
        stretch.focus = focus_of(found, first, { start, end });
    stretch.traces_per_column = calibration().traces_per_column;
    stretch.traces = (is_last ? d_traces : end * stretch.traces_per_column) -
                     start * stretch.traces_per_column;
    stretch.column_scores =
        at_samples(found.scores.middleCols(start - first, end - start), start);

    d_latest_objects = std::move(reported);
    d_reported_columns = end;
    // The last window is as wide as the others, so it may reach back into this one.
    for (; d_first_held < first; ++d_first_held)
        d_held.pop_front();
    return true;
}

} // namespace gr::clutter::gpr
