// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/compressor.h>
#include <gnuradio/clutter/core/covariance.h>

#include "blocks/runtime/snapshot_block.h"

#include <list>

namespace gr::clutter {

namespace {

constexpr index batch_values = 4096;
//! How much is held back for a first `covariance` message, and for how long.
constexpr index most_waiting_values = 1 << 20;
constexpr std::chrono::seconds patience{ 2 };
//! For each value of a snapshot, the snapshots that stand in if it does not come.
constexpr index stand_in_snapshots = 8;
constexpr std::size_t most_waiting_frequencies = 8;

double fact(const pmt::pmt_t& pdu, const char* key)
{
    const bool has_facts = pmt::is_pair(pdu) && pmt::is_dict(pmt::car(pdu));
    return has_facts ? to_number(pmt::dict_ref(pmt::car(pdu), pmt::mp(key), pmt::PMT_NIL))
                           .value_or(0)
                     : 0;
}

template <class Sample>
class compressor_block final
    : public connection_aware<snapshot_block<compressor<Sample>, Sample>>
{
    using base = connection_aware<snapshot_block<compressor<Sample>, Sample>>;
    using clock = std::chrono::steady_clock;
    using wide = core::wide<Sample>;
    using matrix = core::matrix<wide>;

public:
    compressor_block(const steering_for<Sample>& dictionary,
                     index dim_out,
                     const matrix& background,
                     index num_training,
                     const core::compression_options& options,
                     const input_options& input)
        : base("compressor",
               dictionary.vectors.rows(),
               input,
               gr::io_signature::make(1, 1, static_cast<int>(dim_out * sizeof(Sample)))),
          d_dim(dictionary.vectors.rows()),
          d_dictionary(dictionary),
          d_options(options),
          d_training_length(num_training),
          d_is_training(num_training > 0),
          d_compressed(dim_out, std::max<index>(8, batch_values / dim())),
          d_held(dim(), std::max(num_training, most_waiting()))
    {
        this->most_lag = double(num_training);
        adopt(background);
        // Only the latest at a frequency matters, so the design waits for the next
        // snapshot.
        this->on_message(keys().covariance, [this](const pmt::pmt_t& message) {
            if (std::llround(fact(message, "status")) & core::status::no_estimate)
                return;
            measured next{ to_matrix<wide>(message, dim(), dim()),
                           fact(message, "snapshots"), fact(message, "rx_freq") };
            d_waiting.remove_if(
                [&](const measured& each) { return each.frequency == next.frequency; });
            d_waiting.push_front(std::move(next));
            d_waiting.resize(std::min(d_waiting.size(), most_waiting_frequencies));
            this->wake();
        });
    }

    void set_background(const matrix& background) override
    {
        const auto guard = this->lock();
        adopt(background);
        d_waiting.clear();
    }

    core::compression<wide> design() const override
    {
        const auto guard = this->lock();
        return d_design;
    }

private:
    struct measured {
        matrix background;
        double snapshots;
        double frequency; //!< 0 if it is not known.
    };

    index dim() const { return d_dim; }
    index most_waiting() const { return most_waiting_values / dim(); }

    void connected(const pmt::pmt_t& port) override
    {
        const auto guard = this->lock();
        if (port == keys().covariance && d_training_length == 0) {
            d_has_sender = true;
            this->most_lag = double(most_waiting());
        }
    }

    //! A white background would pass the interference on as sources meanwhile.
    bool awaits_message() const { return d_has_sender && d_background.size() == 0; }
    //! An estimator on the same radio may be a retune ahead of this block, or behind it.
    auto next_message() const
    {
        const auto fitting =
            std::find_if(d_waiting.begin(), d_waiting.end(), [&](const measured& each) {
                return each.frequency == 0 || each.frequency == this->frequency();
            });
        return fitting != d_waiting.end() || d_shares_radio ? fitting : d_waiting.begin();
    }
    bool is_patient() const
    {
        return !d_wait_began || clock::now() < *d_wait_began + patience;
    }

    bool is_held_up(bool draining) override
    {
        return awaits_message() && next_message() == d_waiting.end() && d_is_gathering &&
               d_held.size() >= (draining ? 1 : most_waiting()) && is_patient();
    }

    //! The snapshots that are gathered and trained on before any is compressed.
    index wanted() const
    {
        if (!awaits_message())
            return d_is_training ? d_training_length : 0;
        return is_patient() ? most_waiting()
                            : std::min(most_waiting(), stand_in_snapshots * dim());
    }

    //! \param snapshots What the background was estimated from; 0 if it is exact.
    void adopt(const matrix& background, double snapshots = 0)
    {
        d_design = core::design_compression<wide>(
            d_dictionary.vectors,
            background.size() > 0 ? background : matrix::Identity(dim(), dim()),
            d_compressed.rows(), d_options);
        d_background = background;
        d_snapshots = snapshots;
        // The matrix that is applied has to be the one that the tag can carry.
        d_design.projection =
            d_design.projection.template cast<Sample>().template cast<wide>().eval();
        d_projector.set_matrix(d_design.projection, true);
        d_is_announced = false;
    }

    void retuned() override
    {
        if (d_dictionary.retune(this->frequency()))
            this->log_failure("a retune", [&] { adopt(d_background, d_snapshots); });
        if (d_shares_radio) {
            d_background.resize(0, 0);
            d_wait_began.reset();
        }
    }

    core::matrix_out<wide> space() override
    {
        return d_held.space(d_is_training ? d_training_length - d_held.size()
                                          : d_compressed.cols());
    }
    void filled(index count) override
    {
        d_held.grow(count);
        if (!d_wait_began && awaits_message())
            d_wait_began = clock::now();
    }

    void adopt(const measured& told)
    {
        d_shares_radio |=
            d_has_sender && told.frequency > 0 && told.frequency == this->frequency();
        this->log_failure("a covariance",
                          [&] { adopt(told.background, told.snapshots); });
    }

    index process(bool draining) override
    {
        const index count = std::min(d_held.size(), d_compressed.cols());
        d_is_gathering |= count == 0;
        if (count == 0)
            return 0;
        if (const auto message = next_message(); message != d_waiting.end()) {
            adopt(*message);
            d_waiting.erase(message, d_waiting.end());
        }
        if (const index length = wanted(); d_is_gathering && length > 0) {
            if (d_held.size() < length && !draining)
                return 0;
            train(std::max(length, d_held.size()));
        }
        d_is_gathering = false;
        announce();
        const auto batch = d_held.range(d_held.begin(), d_held.begin() + count);
        report_unusable(d_projector.apply(batch, d_compressed.leftCols(count)), count);
        d_held.drop_before(d_held.begin() + count);
        return count;
    }

    void report_unusable(const std::vector<index>& unusable, index count)
    {
        const index first = this->output_position();
        index next = 0;
        for (const index bad : unusable) {
            if (bad > next)
                this->report(core::status::ok, first + next);
            this->report(core::status::bad_cells, first + bad);
            next = bad + 1;
        }
        if (next < count)
            this->report(core::status::ok, first + next);
        this->count_bad_snapshots(static_cast<index>(unusable.size()));
    }

    void announce()
    {
        if (std::exchange(d_is_announced, true))
            return;
        const index position = this->output_position();
        this->tag_output(position, keys().compression,
                         to_uniform_vector<Sample>(d_design.projection));
        this->tag_output(position, keys().compression_background,
                         to_uniform_vector<wide>(d_design.background));
        if (d_snapshots > 0)
            this->tag_output(position, keys().compression_snapshots,
                             pmt::from_double(d_snapshots));
        this->tag_output(position, keys().compression_loss_db,
                         pmt::from_double(d_design.worst_loss_db));
    }

    // The training snapshots were held back, so their own matrix compresses them too.
    void train(index length)
    {
        matrix estimate(dim(), dim());
        const core::fit_summary summary = core::covariance_estimator<wide>(dim(), length)
                                              .estimate(d_held.all(), estimate);
        if (summary.snapshots > 0) {
            if (awaits_message())
                this->d_logger->warn("no covariance has come; the first snapshots' own "
                                     "is used until one does");
            adopt(measured{ std::move(estimate), double(summary.snapshots), 0 });
        }
        // After a window that was cut short, or mostly silent, the next one is used too.
        d_is_training = 2 * (d_held.size() - core::count_unusable<wide>(d_held.all())) <
                        d_training_length;
    }

    void
    write(gr_vector_void_star& outputs, index offset, index first, index count) override
    {
        items<Sample>(outputs[0], d_compressed.rows(), offset, count) =
            narrowed<Sample>(d_compressed.middleCols(first, count));
    }

    void restart(stream_break cause) override
    {
        d_is_training |= cause == stream_break::new_scene && d_training_length > 0;
        // The tags may have been lost with the samples, or a new block may be listening.
        d_is_announced = false;
    }

    const index d_dim;
    steering_for<Sample> d_dictionary;
    matrix d_background;
    const core::compression_options d_options;
    core::compression<wide> d_design;
    core::projector<wide> d_projector;
    double d_snapshots = 0;
    bool d_is_announced = false;
    std::list<measured> d_waiting; //!< The latest first.
    bool d_shares_radio = false;

    const index d_training_length;
    bool d_is_training;
    //! None of the snapshots that are held has been compressed.
    bool d_is_gathering = true;
    bool d_has_sender = false;
    std::optional<clock::time_point> d_wait_began;

    matrix d_compressed;
    snapshot_history<wide> d_held;
};

} // namespace

template <class Sample>
auto compressor<Sample>::make(const steering_for<Sample>& dictionary,
                              core::index dim_out,
                              const matrix& background,
                              core::index num_training,
                              const core::compression_options& options,
                              const input_options& input) -> sptr
{
    core::require_vectors<core::wide<Sample>>("dictionary", dictionary.vectors);
    core::require_between("dim_out", dim_out, 1, dictionary.vectors.rows());
    core::require_between("num_training", num_training, 0,
                          core::limits::window_values / dictionary.vectors.rows());
    return gnuradio::make_block_sptr<compressor_block<Sample>>(
        dictionary, dim_out, background, num_training, options, input);
}

template class compressor<gr_complex>;
template class compressor<float>;

} // namespace gr::clutter
