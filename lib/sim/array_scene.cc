// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/sim/array_scene.h>

#include "sim/clutter_generator.h"

namespace gr::clutter::sim {

namespace {

constexpr index most_delay = 8;
constexpr double noise_source_amplitude = 10;

Eigen::ArrayXd per_source(const char* name,
                          const std::vector<double>& given,
                          index sources,
                          double least,
                          double most)
{
    Eigen::ArrayXd values(sources);
    for (index i = 0; i < sources; ++i) {
        values[i] = value_for(name, given, i, sources);
        require(values[i] >= least && values[i] <= most, name, values[i], "from ", least,
                " to ", most);
    }
    return values;
}

} // namespace

struct array_scene::state {
    matrix<complex> steering;
    random_source random;
    array::channel_calibration channels;
    Eigen::ArrayXd duty;
    Eigen::ArrayXd carriers;
    matrix<complex> recent; //!< A ring of the latest snapshots, for the delays.
    Eigen::ArrayXd amplitudes = {};
    bool has_noise_source = false;
    index next = 0;

    void advance();
};

void array_scene::state::advance()
{
    auto snapshot = recent.col(next % recent.cols());
    for (complex& value : snapshot)
        value = random.gaussian<complex>();
    if (has_noise_source)
        snapshot.array() += noise_source_amplitude * random.gaussian<complex>();
    for (index i = 0; i < steering.cols() && !has_noise_source; ++i) {
        const complex wave =
            carriers[i] == 0
                ? random.gaussian<complex>()
                : std::polar(1.0, two_pi * std::fmod(carriers[i] * double(next), 1));
        if (duty[i] == 1 || random.uniform(0, 1) < duty[i])
            snapshot += amplitudes[i] * wave * steering.col(i);
    }
    ++next;
}

array_scene::array_scene(matrix_in<complex> steering, const array_scene_options& options)
{
    require_vectors<complex>("steering", steering);
    d_state =
        new state{ steering,
                   random_source(options.seed),
                   array::channel_calibration::ideal(steering.rows()),
                   per_source("duty", options.duty, steering.cols(), 0, 1),
                   per_source("carriers", options.carriers, steering.cols(), -0.5, 0.5),
                   matrix<complex>(steering.rows(), 2 * most_delay + 1) };
    set_power_db(options.power_db);
    state& now = *d_state;
    for (index i = 1; options.channel_errors && i < steering.rows(); ++i) {
        const double gain = std::pow(10, now.random.uniform(-3, 3) / 20);
        now.channels.gains[i] = std::polar(gain, now.random.uniform(0, two_pi));
        now.channels.delays[i] = std::lround(now.random.uniform(-most_delay, most_delay));
    }
    while (now.next < 2 * most_delay)
        now.advance();
}

void array_scene::set_steering(matrix_in<complex> steering)
{
    require_vectors<complex>("steering", steering);
    require_same_shape<complex>("steering", steering, d_state->steering);
    d_state->steering = steering;
}

void array_scene::set_power_db(const std::vector<double>& power_db)
{
    d_state->amplitudes = Eigen::pow(
        10, per_source("power_db", power_db, d_state->steering.cols(), -200, 200) / 20);
}

void array_scene::set_noise_source(bool is_on) { d_state->has_noise_source = is_on; }

const array::channel_calibration& array_scene::channels() const
{
    return d_state->channels;
}

void array_scene::draw(matrix_out<complex> snapshots)
{
    state& now = *d_state;
    for (auto snapshot : snapshots.colwise()) {
        const index on_time = now.next - most_delay;
        now.advance();
        for (index i = 0; i < snapshot.size(); ++i)
            snapshot[i] =
                now.channels.gains[i] *
                now.recent(i, (on_time - now.channels.delays[i]) % now.recent.cols());
    }
}

} // namespace gr::clutter::sim
