// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/covariance_estimator.h>

#include "blocks/snapshot_block.h"

namespace gr::clutter {

namespace {

template <class Sample>
class covariance_block final : public snapshot_block<covariance_estimator<Sample>, Sample>
{
    using base = snapshot_block<covariance_estimator<Sample>, Sample>;
    using wide = core::wide<Sample>;

public:
    covariance_block(core::covariance_estimator<wide> estimator,
                     index dim,
                     index length,
                     index overlap,
                     const core::covariance_options& options,
                     const vector_bank<Sample>& steering,
                     const input_options& input)
        : base("covariance_estimator",
               dim,
               input,
               gr::io_signature::make(
                   1,
                   1,
                   static_cast<int>(options.dim_out(dim) * options.dim_out(dim) *
                                    sizeof(Sample)))),
          d_dim(dim),
          d_length(length),
          d_overlap(overlap),
          d_options(options),
          d_steering(steering),
          d_estimator(std::move(estimator)),
          d_window(dim, length),
          d_matrix(options.dim_out(dim), options.dim_out(dim))
    {
        this->message_port_register_out(keys().covariance);
    }

    void set_shrinkage(const core::shrinkage_setting& shrinkage) override
    {
        const auto guard = this->lock();
        core::covariance_options options = d_options;
        options.shrinkage = shrinkage;
        d_estimator = { d_dim, d_length, options, d_steering };
        d_options = options;
    }

    double shrinkage() const override { return d_shrinkage; }

private:
    core::matrix_out<wide> space() override
    {
        return d_window.space(d_length - d_window.size());
    }
    void filled(index count) override { d_window.grow(count); }

    index process(bool draining) override
    {
        if (draining ? d_window.end() == d_used : d_window.size() < d_length)
            return 0;
        const core::fit_summary summary = d_estimator.estimate(d_window.all(), d_matrix);
        d_shrinkage = summary.shrinkage;
        if ((summary.status & core::status::dropped_snapshots) != 0)
            this->count_bad_snapshots(
                core::count_unusable<wide>(d_window.range(d_used, d_window.end())));

        const index position = this->output_position();
        const stream_place place = this->place_of(d_window.begin());
        this->report(summary.status, position);
        this->tag_output(position, keys().index, pmt::from_uint64(place.index));
        if (place.time)
            this->tag_output(position, keys().rx_time, to_pmt(*place.time));
        tag_worth(position);
        if (this->has_listener(keys().covariance))
            this->message_port_pub(keys().covariance, to_pdu(summary, place));
        d_used = d_window.end();
        d_window.drop_before(d_used - d_overlap);
        return 1;
    }

    void restart(stream_break /*cause*/) override { d_window.clear(); }

    // Tags are slow, so only a change that matters gets one.
    void tag_worth(index position)
    {
        const double worth = d_estimator.effective_snapshots();
        if (worth < d_tagged_worth / 1.25 || worth > d_tagged_worth * 1.5) {
            d_tagged_worth = worth;
            this->tag_output(position, keys().effective_snapshots,
                             pmt::from_double(worth));
        }
    }

    pmt::pmt_t to_pdu(const core::fit_summary& summary, const stream_place& place) const
    {
        const pmt::pmt_t dim = pmt::from_long(d_matrix.rows());
        pmt::pmt_t facts = with(place.to_dict(), "shape", pmt::make_tuple(dim, dim));
        facts = with(facts, "snapshots", pmt::from_long(summary.snapshots));
        facts = with(facts, "rank", pmt::from_long(summary.rank));
        facts = with(facts, "shrinkage", pmt::from_double(summary.shrinkage));
        facts = with(facts, "status", pmt::from_long(summary.status));
        return pmt::cons(facts, to_uniform_vector<Sample>(d_matrix));
    }

    void write(gr_vector_void_star& outputs, index offset, index, index) override
    {
        items<Sample>(outputs[0], d_matrix.size(), offset, 1) =
            narrowed<Sample>(d_matrix.reshaped());
    }

    // A tag moves to the window that holds its snapshot.
    void follow(const std::vector<gr::tag_t>& tags) override
    {
        for (gr::tag_t tag : tags) {
            if (tag.key == keys().rx_rate)
                tag.value = pmt::from_double(to_number(tag.value).value_or(0) /
                                             double(d_length - d_overlap));
            if (tag.key != keys().rx_time && tag.key != keys().index)
                this->forward(tag, this->output_position());
        }
    }

    const index d_dim;
    const index d_length;
    const index d_overlap;
    core::covariance_options d_options;
    const vector_bank<Sample> d_steering;
    core::covariance_estimator<wide> d_estimator;
    snapshot_history<wide> d_window;
    index d_used = 0; //!< The first snapshot that has been in no window.
    double d_tagged_worth = 0;
    core::matrix<wide> d_matrix;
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
    core::covariance_estimator<core::wide<Sample>> estimator(dim, num_snapshots, options,
                                                             steering);
    return gnuradio::make_block_sptr<covariance_block<Sample>>(
        std::move(estimator), dim, num_snapshots, overlap, options, steering, input);
}

template class covariance_estimator<gr_complex>;
template class covariance_estimator<float>;

} // namespace gr::clutter
