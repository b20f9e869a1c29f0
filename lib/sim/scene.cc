// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/sim/scene.h>

#include "sim/clutter_generator.h"

namespace gr::clutter::sim {

namespace {

template <class T>
matrix<T> emitters(index dim,
                   const std::vector<double>& frequencies,
                   const char* name,
                   const std::vector<double>& db)
{
    matrix<T> responses = tones<T>(dim, frequencies);
    for (index i = 0; i < responses.cols(); ++i)
        responses.col(i) *= amplitude_of(name, value_for(name, db, i, responses.cols()));
    return responses;
}

} // namespace

template <class T>
matrix<T> tones(index dim, const std::vector<double>& frequencies)
{
    require_between("dim", dim, 1, limits::dim);
    matrix<T> columns(dim, static_cast<index>(frequencies.size()));
    for (index i = 0; i < columns.cols(); ++i) {
        require(std::isfinite(frequencies[i]), "a frequency", frequencies[i], "finite");
        for (index n = 0; n < dim; ++n) {
            const complex value = std::polar(1.0, two_pi * frequencies[i] * double(n));
            if constexpr (is_complex<T>)
                columns(n, i) = value;
            else
                columns(n, i) = value.real() - value.imag();
        }
    }
    return columns;
}

template <class T>
struct scene<T>::state {
    scene_options options;
    random_source random;
    matrix<T> targets;
    matrix<T> jammers;
    clutter_generator clutter;
    index next = 0;
};

template <class T>
scene<T>::scene(index dim, const scene_options& options)
    : d_state(new state{
          options,
          random_source(options.seed),
          emitters<T>(dim, options.target_frequencies, "target_db", options.target_db),
          emitters<T>(dim, options.jammer_frequencies, "jammer_db", options.jammer_db),
          { options.clutter_db, options.clutter_shape, options.clutter_correlation,
            options.clutter_frequency, "clutter_frequency" } })
{
    require(options.target_period >= 1, "target_period", options.target_period,
            "at least 1");
    require_between("target_length", options.target_length, 0, options.target_period);
}

template <class T>
bool scene<T>::is_present(index target, index snapshot) const
{
    require_between("target", target, 0, d_state->targets.cols() - 1);
    // The first half of a period is left free, so that a detector can train.
    const index period = d_state->options.target_period;
    const index start = period / 2 + target * period / d_state->targets.cols();
    const index length = d_state->options.target_length;
    return length == period ||
           (snapshot >= start && (snapshot - start) % period < length);
}

template <class T>
void scene<T>::draw(matrix_out<T> snapshots)
{
    state& now = *d_state;
    const auto gaussian = [&] { return now.random.template gaussian<T>(); };

    for (auto snapshot : snapshots.colwise()) {
        const double amplitude = now.clutter.draw_amplitude(now.random);
        auto speckle = now.random.template gaussian<complex>();
        for (T& value : snapshot) {
            if constexpr (is_complex<T>)
                value = amplitude * speckle + gaussian();
            else
                value = amplitude * std::sqrt(2.0) * speckle.real() + gaussian();
            speckle = now.clutter.next_speckle(speckle,
                                               now.random.template gaussian<complex>());
        }
        for (const auto jammer : now.jammers.colwise())
            snapshot += gaussian() * jammer;
        for (index target = 0; target < now.targets.cols(); ++target) {
            const T draw = gaussian();
            if (is_present(target, now.next))
                snapshot += draw / std::abs(draw) * now.targets.col(target);
        }
        ++now.next;
    }
}

template class scene<double>;
template class scene<complex>;
template matrix<double> tones(index, const std::vector<double>&);
template matrix<complex> tones(index, const std::vector<double>&);

} // namespace gr::clutter::sim
