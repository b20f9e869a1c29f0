// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/covariance_estimator.h>

#include "blocks/runtime/centred_tag.h"
#include "blocks/runtime/snapshot_block.h"

#include <gnuradio/clutter/core/covariance_stream.h>

namespace gr::clutter {

namespace {

template <class Sample>
class covariance_block final : public snapshot_block<covariance_estimator<Sample>, Sample>
{
    using base = snapshot_block<covariance_estimator<Sample>, Sample>;
    using wide = core::wide<Sample>;

public:
    covariance_block(core::covariance_stream<Sample> estimator,
                     index dim,
                     index length,
                     index overlap,
                     const core::covariance_options& options,
                     const input_options& input)
        : base("covariance_estimator",
               dim,
               input,
               gr::io_signature::make(
                   1,
                   1,
                   static_cast<int>(options.dim_out(dim) * options.dim_out(dim) *
                                    sizeof(Sample)))),
          d_length(length),
          d_overlap(overlap),
          d_estimator(std::move(estimator)),
          d_matrix(options.dim_out(dim), options.dim_out(dim))
    {
        this->outputs_per_input = 1 / double(length - overlap);
        this->most_lag = double(length) * this->outputs_per_input;
        this->message_port_register_out(keys().covariance);
    }

    void set_shrinkage(const core::shrinkage_setting& shrinkage) override
    {
        const auto guard = this->lock();
        d_estimator.set_shrinkage(shrinkage);
    }

    double shrinkage() const override { return d_shrinkage; }

private:
    index take(const snapshot_ports<Sample>& ports,
               const gr_vector_const_void_star& inputs,
               index offset,
               index count) override
    {
        ports.locate(inputs, offset, d_channels);
        count = d_estimator.append(d_channels, ports.step(), count);
        d_taken += count;
        d_fresh += count;
        return count;
    }

    index process(bool draining) override
    {
        if (draining ? d_fresh == 0 : d_estimator.size() < d_length)
            return 0;
        const core::fit_summary summary = d_estimator.estimate(d_matrix);
        // Saturating each entry would change the shape, which is all that most readers
        // use.
        constexpr double most = std::numeric_limits<float>::max();
        if (const double largest = d_matrix.diagonal().real().maxCoeff(); largest > most)
            d_matrix *= most / largest;
        d_shrinkage = summary.shrinkage;
        if ((summary.status & core::status::dropped_snapshots) != 0)
            this->count_bad_snapshots(d_estimator.unusable_among_last(d_fresh));

        const index position = this->output_position();
        const stream_place place = this->place_of(d_taken - d_estimator.size());
        this->report(summary.status, position);
        this->tag_output(position, keys().index, pmt::from_uint64(place.index));
        if (place.time)
            this->tag_output(position, keys().rx_time, to_pmt(*place.time));
        tag_effective_size(position);
        if constexpr (core::is_complex<Sample>) {
            if (d_estimator.estimate_centred(d_centred))
                this->tag_output(position, keys().centred,
                                 to_centred_tag(d_centred, d_matrix));
        }
        if (this->has_listener(keys().covariance))
            this->message_port_pub(keys().covariance, to_pdu(summary, place));
        d_fresh = 0;
        d_estimator.keep_last(d_overlap);
        return 1;
    }

    void restart(stream_break cause) override
    {
        d_estimator.keep_last(0);
        if (cause == stream_break::new_scene)
            d_estimator.restart();
    }

    // Tags are slow, so only a change that matters gets one.
    void tag_effective_size(index position)
    {
        const double effective_size = d_estimator.effective_snapshots();
        if (effective_size < d_tagged_effective_size / 1.25 ||
            effective_size > d_tagged_effective_size * 1.5) {
            d_tagged_effective_size = effective_size;
            this->tag_output(position, keys().effective_snapshots,
                             pmt::from_double(effective_size));
        }
    }

    pmt::pmt_t to_pdu(const core::fit_summary& summary, const stream_place& place) const
    {
        const pmt::pmt_t dim = pmt::from_long(d_matrix.rows());
        pmt::pmt_t facts = with(place.to_dict(), "shape", pmt::make_tuple(dim, dim));
        facts = with(facts, "snapshots", pmt::from_long(summary.snapshots));
        facts = with(facts, "iterations", pmt::from_long(summary.iterations));
        facts = with(facts, "rank", pmt::from_long(summary.rank));
        facts = with(facts, "shrinkage", pmt::from_double(summary.shrinkage));
        facts = with(facts, "status", pmt::from_long(summary.status));
        if (const auto frequency = this->frequency())
            facts = with(facts, "rx_freq", pmt::from_double(*frequency));
        return pmt::cons(facts, to_uniform_vector<Sample>(d_matrix));
    }

    void write(gr_vector_void_star& outputs, index offset, index, index) override
    {
        items<Sample>(outputs[0], d_matrix.size(), offset, 1) =
            d_matrix.reshaped().template cast<Sample>();
    }

    // A tag moves to the window that holds its snapshot.
    void follow(const std::vector<gr::tag_t>& tags) override
    {
        for (gr::tag_t tag : tags) {
            if (tag.key == keys().rx_rate) {
                const std::optional<double> rate = this->snapshot_rate();
                if (!rate)
                    continue;
                tag.value = pmt::from_double(*rate / double(d_length - d_overlap));
            }
            if (tag.key != keys().rx_time && tag.key != keys().index)
                this->forward(tag, this->output_position());
        }
    }

    const index d_length;
    const index d_overlap;
    core::covariance_stream<Sample> d_estimator;
    std::vector<const Sample*> d_channels;
    index d_taken = 0;
    index d_fresh = 0; //!< Snapshots that have been in no window yet.
    double d_tagged_effective_size = 0;
    core::matrix<wide> d_matrix;
    core::centred_covariance<wide> d_centred;
    std::atomic<double> d_shrinkage{ 1 };
};

} // namespace

template <class Sample>
auto covariance_estimator<Sample>::make(core::index dim,
                                        core::index num_snapshots,
                                        const core::covariance_options& options,
                                        const vector_bank<Sample>& steering,
                                        const input_options& input,
                                        core::index overlap) -> sptr
{
    // GNU Radio rounds a buffer up to whole pages, which can take 1024 of these matrices.
    core::require_between("dim", dim, 1, 1024);
    core::require_window("num_snapshots", num_snapshots, dim);
    core::require_between("overlap", overlap, 0, num_snapshots - 1);
    core::covariance_stream<Sample> estimator(dim, num_snapshots, options, steering);
    return gnuradio::make_block_sptr<covariance_block<Sample>>(
        std::move(estimator), dim, num_snapshots, overlap, options, input);
}

template class covariance_estimator<gr_complex>;
template class covariance_estimator<float>;

} // namespace gr::clutter
