// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/anmf_detector.h>

#include "blocks/snapshot_block.h"
#include "blocks/training_window.h"
#include "blocks/tuned_steering.h"

#include <iomanip>

namespace gr::clutter {

namespace {

constexpr index batch_values = 8192;
constexpr index calibration_interval = 128;
constexpr index never = std::numeric_limits<index>::max();

template <class Sample>
class detector_block final : public snapshot_block<anmf_detector<Sample>, Sample>
{
    using base = snapshot_block<anmf_detector<Sample>, Sample>;
    using wide = core::wide<Sample>;
    using outcome = typename training_window<wide>::outcome;

public:
    detector_block(const steering_for<Sample>& steering,
                   index length,
                   const core::anmf_options& options,
                   const training_options& training,
                   const input_options& input)
        : base("anmf_detector",
               steering.vectors.rows(),
               input,
               gr::io_signature::make(
                   1, 2, static_cast<int>(steering.vectors.cols() * sizeof(float))),
               training.mode == training_mode::stream),
          d_steering(steering),
          d_length(length),
          d_options(options),
          d_mode(training.mode),
          d_calibrates(training.calibrate && options.integration == 1),
          d_detector(steering.vectors, length, options),
          d_statistics(
              steering.vectors.cols(),
              std::max<index>(
                  8, batch_values / (steering.vectors.rows() + steering.vectors.cols()))),
          d_window(steering.vectors.rows(), length, training, d_statistics.cols())
    {
        this->message_port_register_out(keys().detections);
    }

    void set_pfa(double pfa) override
    {
        const auto guard = this->lock();
        d_detector.set_pfa(pfa);
        d_options.pfa = pfa;
    }

    void set_shrinkage(const core::shrinkage_setting& shrinkage) override
    {
        const auto guard = this->lock();
        core::anmf_options options = d_options;
        options.shrinkage = shrinkage;
        replace_detector(d_steering.bank(), options);
    }

    void set_steering(const steering_for<Sample>& steering) override
    {
        const auto guard = this->lock();
        d_steering.replace(steering, this->frequency(),
                           [&](const auto& bank) { replace_detector(bank, d_options); });
    }

private:
    void replace_detector(const steering_for<Sample>& steering,
                          const core::anmf_options& options)
    {
        d_detector = { steering.vectors, d_length, options };
        d_options = options;
        if (d_is_trained)
            train();
    }

    void retuned() override
    {
        if (d_steering.retune(this->frequency()))
            replace_detector(d_steering.bank(), d_options);
    }

    core::matrix_out<wide> space() override
    {
        return d_window.cells().space(d_statistics.cols());
    }
    void filled(index count) override { d_window.cells().grow(count); }
    core::matrix_out<wide> side_space() override { return d_window.stream_space(d_next); }

    // A training stream has no targets, so it is the best one to calibrate on. Each of
    // its snapshots is tested like a cell before it joins the window.
    void side_filled(index count) override
    {
        snapshot_history<wide>& stream = d_window.stream();
        stream.grow(count);
        for (index first = stream.end() - count;
             d_calibrates && d_is_trained && first < stream.end();) {
            auto statistics = d_statistics.leftCols(
                std::min(d_statistics.cols(), stream.end() - first));
            d_detector.test(stream.range(first, first + statistics.cols()), statistics);
            d_detector.observe(statistics);
            first += statistics.cols();
        }
    }

    bool follows_stream() const
    {
        return d_mode == training_mode::stream && !this->side_has_ended();
    }
    bool is_held() const { return d_plan_end == never; }

    index process(bool draining) override
    {
        const index end = d_window.cells().end();
        if (d_next == end ||
            (follows_stream() && !draining && d_window.stream_lags(d_next)))
            return 0;
        if (d_next >= d_plan_end && !plan(draining))
            return 0;
        const index phase = d_next % calibration_interval;
        if (phase == 0)
            d_detector.recalibrate(is_held());
        const bool learns = d_calibrates && !follows_stream() &&
                            !(is_held() && d_detector.is_calibrated());
        const index count =
            std::min({ end - d_next, d_plan_end - d_next, d_statistics.cols(),
                       calibration_interval - phase });
        const auto cells = d_window.cells().range(d_next, d_next + count);
        d_thresholds = d_detector.thresholds().template cast<float>();
        const core::status_flags flags =
            d_detector.test(cells, d_statistics.leftCols(count));
        if (learns)
            d_detector.observe(d_statistics.leftCols(count));
        report_status(cells, flags);
        if (d_is_trained && this->has_listener(keys().detections))
            publish(count);
        d_next += count;
        d_window.release(d_next);
        return count;
    }

    //! Returns false if the next cell has to wait for its training snapshots.
    bool plan(bool draining)
    {
        const auto plan = d_window.plan_for(d_next, draining, this->side_has_ended());
        if (plan.action == outcome::wait)
            return false;
        d_plan_end = plan.until;
        d_is_warming_up = plan.action == outcome::warm_up;
        if (d_is_warming_up)
            forget(core::status::ok);
        else
            train();
        if (d_mode == training_mode::hold && plan.action == outcome::refit)
            d_plan_end = d_is_trained ? never : d_next + d_length;
        return true;
    }

    void train()
    {
        const core::fit_summary summary = d_detector.train(d_window.snapshots());
        d_fit_status = summary.status;
        d_is_trained = (summary.status & core::status::no_estimate) == 0;
        // The few snapshots at the edge of a silence would give a burst of false alarms.
        if ((summary.status & core::status::dropped_snapshots) != 0 &&
            2 * core::count_unusable<wide>(d_window.snapshots()) >
                d_window.snapshots().cols())
            forget(summary.status | core::status::no_estimate);
    }

    void forget(core::status_flags why)
    {
        d_detector.forget();
        d_is_trained = false;
        d_fit_status = why;
    }

    void report_status(core::matrix_in<wide> cells, core::status_flags flags)
    {
        if (flags == core::status::ok)
            return this->report(d_fit_status, d_next);
        for (index k = 0; k < cells.cols(); ++k) {
            const bool usable = core::is_usable(cells.col(k).squaredNorm());
            this->report(d_fit_status |
                             (usable ? core::status::ok : core::status::bad_cells),
                         d_next + k);
            this->count_bad_snapshots(usable ? 0 : 1);
        }
    }

    // Detections are judged as floats, so that they agree exactly with the outputs.
    void publish(index count)
    {
        for (index k = 0; k < count; ++k) {
            for (index id = 0; id < d_thresholds.size(); ++id) {
                const auto statistic = static_cast<float>(d_statistics(id, k));
                if (statistic > d_thresholds[id])
                    this->message_port_pub(keys().detections,
                                           detection_message(this->place_of(d_next + k),
                                                             id, statistic,
                                                             d_thresholds[id]));
            }
        }
    }

    void
    write(gr_vector_void_star& outputs, index offset, index first, index count) override
    {
        const index vectors = d_statistics.rows();
        items<float>(outputs[0], vectors, offset, count) =
            d_statistics.middleCols(first, count).template cast<float>();
        if (outputs.size() > 1)
            items<float>(outputs[1], vectors, offset, count).colwise() = d_thresholds;
    }

    void restart(stream_break cause) override
    {
        d_window.cells().clear();
        d_detector.restart_integration();
        if (cause == stream_break::new_scene)
            d_detector.forget_calibration();
        // Warming up is no fault, unless the stream never gives it time to end.
        if (d_is_warming_up && d_mode != training_mode::stream)
            this->raise(core::status::no_estimate);
        const bool keeps_training = d_mode == training_mode::stream ||
                                    (d_mode == training_mode::hold && d_is_trained);
        if ((keeps_training && cause != stream_break::new_scene) ||
            (d_mode == training_mode::stream && this->side_has_ended()))
            return;
        d_window.stream().clear();
        d_plan_end = d_next;
        d_is_warming_up = false;
        forget(core::status::ok);
    }

    tuned_steering<wide> d_steering;
    const index d_length;
    core::anmf_options d_options;
    const training_mode d_mode;
    const bool d_calibrates;
    core::anmf<wide> d_detector;
    core::matrix<double> d_statistics;
    Eigen::VectorXf d_thresholds;

    training_window<wide> d_window;
    index d_next = 0;     //!< The position of the next cell to test.
    index d_plan_end = 0; //!< The first cell that the present fit does not serve.
    bool d_is_trained = false;
    bool d_is_warming_up = false;
    core::status_flags d_fit_status = core::status::ok;
};

} // namespace

training_mode training_mode_named(const std::string& name)
{
    static const std::map<std::string, training_mode> modes = {
        { "sliding", training_mode::sliding },
        { "both_sides", training_mode::both_sides },
        { "hold", training_mode::hold },
        { "stream", training_mode::stream },
    };
    const auto found = modes.find(name);
    core::require(found != modes.end(), "training_mode", std::quoted(name),
                  "sliding, both_sides, hold or stream");
    return found->second;
}

template <class Sample>
auto anmf_detector<Sample>::make(const steering_for<Sample>& steering,
                                 core::index num_training,
                                 const core::anmf_options& options,
                                 const training_options& training,
                                 const input_options& input) -> sptr
{
    core::require_vectors<core::wide<Sample>>("steering", steering.vectors);
    const index most = core::limits::window_values / steering.vectors.rows();
    core::require_between("num_training", num_training, 1, most);
    core::require_between("guard", training.guard, 0, most - num_training);
    core::require_between("refit_interval", training.refit_interval, 0, most);
    core::require_between("training_lead", training.lead, 0, most);
    core::require_between("integration", options.integration, 1, most - num_training);
    core::anmf_options followed = options;
    followed.is_stream = true;
    training_options guarded = training;
    if (training.mode == training_mode::sliding ||
        training.mode == training_mode::both_sides)
        guarded.guard = std::max(training.guard, options.integration - 1);
    return gnuradio::make_block_sptr<detector_block<Sample>>(steering, num_training,
                                                             followed, guarded, input);
}

template class anmf_detector<gr_complex>;
template class anmf_detector<float>;

} // namespace gr::clutter
