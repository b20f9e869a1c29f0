// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/beamformer.h>

#include "blocks/runtime/snapshot_block.h"
#include "blocks/runtime/tuned_steering.h"

#include <gnuradio/clutter/jobs/array/beam.h>

namespace gr::clutter {

namespace {

using core::complex;

core::covariance_options estimator_for(const beamformer_options& options)
{
    core::covariance_options chosen;
    chosen.estimator = options.estimator;
    return chosen;
}

class beam_block final : public snapshot_block<beamformer_c, gr_complex>
{
public:
    beam_block(index dim,
               index length,
               const steering_for<gr_complex>& steering,
               const beamformer_options& options,
               const input_options& input)
        : snapshot_block(
              "beamformer", dim, input, gr::io_signature::make(1, 1, sizeof(gr_complex))),
          d_length(length),
          d_pointing_error(options.pointing_error),
          d_steering(steering),
          d_designer(dim, steering, d_pointing_error),
          d_estimator(dim, length, estimator_for(options)),
          d_window(dim, 2 * length),
          d_covariance(dim, dim),
          d_weights(Eigen::VectorXcd::Zero(dim)),
          d_output(length)
    {
        most_lag = double(length);
    }

    void set_steering(const steering_for<gr_complex>& steering) override
    {
        const auto guard = lock();
        d_steering.replace(steering, frequency(), [&](const auto& bank) {
            d_designer = { d_weights.size(), bank, d_pointing_error };
        });
    }

    Eigen::VectorXcd weights() const override
    {
        const auto guard = lock();
        return d_weights;
    }

private:
    void retuned() override
    {
        if (d_steering.retune(frequency()))
            d_designer = { d_weights.size(), d_steering.bank(), d_pointing_error };
    }

    index fresh() const { return d_window.end() - output_position(); }
    core::matrix_out<complex> space() override
    {
        return d_window.space(d_length - fresh());
    }
    void filled(index count) override { d_window.grow(count); }
    void restart(stream_break /*cause*/) override { d_window.clear(); }

    index process(bool draining) override
    {
        const index count = fresh();
        if (count < (draining ? 1 : d_length))
            return 0;
        // A window that a break cuts short is filled up from the one before it.
        d_window.drop_before(d_window.end() - d_length);
        const core::fit_summary fit = d_estimator.estimate(d_window.all(), d_covariance);
        report(fit.status |
                   d_designer.design(d_covariance, double(fit.snapshots), d_weights),
               output_position());

        const auto snapshots = d_window.all().rightCols(count);
        count_bad_snapshots(array::form_beam(d_weights, snapshots, d_output.head(count)));
        return count;
    }

    void
    write(gr_vector_void_star& outputs, index offset, index first, index count) override
    {
        items<gr_complex>(outputs[0], 1, offset, count) =
            narrowed<gr_complex>(d_output.segment(first, count));
    }

    const index d_length;
    const double d_pointing_error;
    tuned_steering<complex> d_steering;
    array::beam_designer d_designer;
    core::covariance_estimator<complex> d_estimator;
    snapshot_history<complex> d_window;
    core::matrix<complex> d_covariance;
    Eigen::VectorXcd d_weights;
    Eigen::RowVectorXcd d_output;
};

} // namespace

auto beamformer_c::make(core::index dim,
                        core::index num_snapshots,
                        const steering_for<gr_complex>& steering,
                        const beamformer_options& options,
                        const input_options& input) -> sptr
{
    core::require_between("dim", dim, 1, core::limits::dim);
    // With fewer, some weights would cancel every snapshot of a window.
    core::require_between("num_snapshots", num_snapshots, 2 * dim,
                          core::limits::window_values / dim);
    return gnuradio::make_block_sptr<beam_block>(dim, num_snapshots, steering, options,
                                                 input);
}

} // namespace gr::clutter
