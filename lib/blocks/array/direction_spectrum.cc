// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/direction_spectrum.h>

#include "blocks/runtime/centred_tag.h"
#include "blocks/runtime/snapshot_block.h"
#include "blocks/runtime/tuned_steering.h"

namespace gr::clutter {

namespace {

using core::complex;

//! That of the covariance estimator.
constexpr index most_elements = 1024;

//! GNU Radio's QT GUI Compass ends the program when it has to draw NaN.
bool feeds_compass(const gr::block& block, int port)
{
    if (block.detail()->noutputs() <= port)
        return false;
    const gr::buffer_sptr buffer = block.detail()->output(port);
    for (std::size_t reader = 0; reader < buffer->nreaders(); ++reader) {
        if (buffer->reader(reader)->link()->name() == "QTCompass")
            return true;
    }
    return false;
}

class spectrum_block final : public snapshot_block<direction_spectrum_c, gr_complex>
{
public:
    spectrum_block(array::direction_finder finder,
                   const steering_for<gr_complex>& steering,
                   Eigen::Matrix2Xd angles,
                   const array::direction_options& options,
                   index snapshots)
        : snapshot_block(
              "direction_spectrum",
              steering.vectors.rows() * steering.vectors.rows(),
              {},
              gr::io_signature::make2(
                  1,
                  2,
                  static_cast<int>(steering.vectors.cols() * sizeof(float)),
                  static_cast<int>(options.num_sources.value_or(1) * sizeof(float))),
              false,
              most_elements * most_elements),
          d_steering(steering),
          d_angles(std::move(angles)),
          d_options(options),
          d_finder(std::move(finder)),
          d_snapshots(double(snapshots)),
          d_covariance(steering.vectors.rows(), steering.vectors.rows()),
          d_spectrum(steering.vectors.cols()),
          d_azimuths(Eigen::VectorXf::Zero(options.num_sources.value_or(1)))
    {
        message_port_register_out(keys().detections);
    }

    void set_steering(const steering_for<gr_complex>& steering) override
    {
        const auto guard = lock();
        d_steering.replace(steering, frequency(), [&](const auto& bank) {
            d_finder = { bank, d_angles, d_options };
        });
    }

    void set_method(array::spectrum_method method) override
    {
        const auto guard = lock();
        d_options.method = method;
        d_finder = { d_steering.bank(), d_angles, d_options };
    }

private:
    void retuned() override
    {
        if (d_steering.retune(frequency()))
            d_finder = { d_steering.bank(), d_angles, d_options };
    }

    void restart(stream_break cause) override
    {
        if (cause == stream_break::new_scene)
            d_finder.restart();
    }

    core::matrix_out<complex> space() override
    {
        return Eigen::Map<core::matrix<complex>>(d_covariance.data(), d_covariance.size(),
                                                 1);
    }
    void filled(index /*count*/) override { d_is_filled = true; }

    void follow(const std::vector<gr::tag_t>& tags) override
    {
        std::vector<gr::tag_t> others;
        std::optional<core::timestamp> time;
        std::optional<std::uint64_t> first_snapshot;
        for (const gr::tag_t& tag : tags) {
            if (tag.key == keys().centred)
                d_centred_tag = tag.value;
            else
                others.push_back(tag);
            if (tag.key == keys().index && pmt::is_uint64(tag.value))
                first_snapshot = pmt::to_uint64(tag.value);
            else if (tag.key == keys().rx_time)
                time = to_timestamp(tag.value);
            else if (tag.key == keys().effective_snapshots)
                d_snapshots = std::max(1.0, to_number(tag.value).value_or(d_snapshots));
        }
        snapshot_block::follow(others);
        // The estimator tags every window whose time it knows.
        if (first_snapshot)
            d_window = { *first_snapshot, time };
    }

    index process(bool /*draining*/) override
    {
        if (!std::exchange(d_is_filled, false))
            return 0;
        const auto centred =
            from_centred_tag(std::exchange(d_centred_tag, pmt::PMT_NIL), d_covariance);
        const core::status_flags flags = d_finder.find(
            d_covariance, d_snapshots, d_spectrum, centred ? &*centred : nullptr);
        report(flags, output_position());
        count_bad_snapshots((flags & core::status::no_estimate) != 0 ? 1 : 0);

        const stream_place place =
            std::exchange(d_window, std::nullopt).value_or(place_of(output_position()));
        if (!feeds_compass(*this, 1))
            d_azimuths.setConstant(std::numeric_limits<float>::quiet_NaN());
        else
            d_azimuths = d_azimuths.array().isNaN().select(0, d_azimuths);
        index rank = 0;
        for (const array::bearing& found : d_finder.bearings()) {
            if (found.has_direction && rank < d_azimuths.size())
                d_azimuths[rank++] = float(found.azimuth.value_or(found.position));
            publish(found.to_detection(), place);
        }
        return 1;
    }

    void write(gr_vector_void_star& outputs, index offset, index, index) override
    {
        items<float>(outputs[0], d_spectrum.size(), offset, 1) = d_spectrum;
        if (outputs.size() > 1)
            items<float>(outputs[1], d_azimuths.size(), offset, 1) = d_azimuths;
    }

    tuned_steering<complex> d_steering;
    const Eigen::Matrix2Xd d_angles;
    array::direction_options d_options;
    array::direction_finder d_finder;
    double d_snapshots;
    core::matrix<complex> d_covariance;
    pmt::pmt_t d_centred_tag = pmt::PMT_NIL;
    bool d_is_filled = false;
    std::optional<stream_place> d_window;
    Eigen::VectorXf d_spectrum;
    Eigen::VectorXf d_azimuths;
};

} // namespace

auto direction_spectrum_c::make(const steering_for<gr_complex>& steering,
                                const Eigen::Matrix2Xd& angles,
                                const array::direction_options& options,
                                core::index num_snapshots) -> sptr
{
    core::require_between("the length of the steering vectors", steering.vectors.rows(),
                          2, most_elements);
    core::require(num_snapshots >= 1, "num_snapshots", num_snapshots, "at least 1");
    return gnuradio::make_block_sptr<spectrum_block>(
        array::direction_finder(steering, angles, options), steering, angles, options,
        num_snapshots);
}

} // namespace gr::clutter
