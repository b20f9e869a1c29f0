// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/sim/gpr_scene.h>

#include "core/support/numerics.h"
#include "core/support/random.h"
#include "core/support/require.h"
#include "jobs/gpr/filter.h"
#include "jobs/gpr/image.h"

namespace gr::clutter::sim {

namespace {

using gpr::pi;

constexpr index most_values = 1 << 25;
constexpr index most_objects = 10000;
//! Room for the direct wave, and for the deepest object of any layout.
constexpr double least_periods = 12;
//! Echoes are placed on a grid this much finer than the samples.
constexpr index oversampling = 4;
constexpr double stones_per_wavelength = 40;
constexpr int ringing_echoes = 3;

//! A set of echoes on each trace.
struct reflector {
    Eigen::ArrayXd times;
    Eigen::ArrayXd amplitudes;
};

struct point {
    double position;
    double time;
    double amplitude;
};

/*!
 * Times are in periods from time zero, and positions in wavelengths in the ground.
 * Amplitudes are relative to the clutter at the surface. The numbers in the draws are the
 * ranges of ground that the detector is meant for.
 */
class simulator
{
public:
    explicit simulator(const gpr_scene_options& options)
        : d_options(options),
          d_random(options.seed),
          d_samples(options.sampling.samples),
          d_dt(options.sampling.dt_ns * options.frequency_mhz / 1e3),
          d_wavelength_m(gpr::light_m_per_ns * 1e3 / options.frequency_mhz /
                         std::sqrt(options.permittivity)),
          d_dx(options.sampling.dx_m / d_wavelength_m),
          d_length(double(options.traces - 1) * d_dx),
          d_time_zero(d_random.uniform(1.2, 2.5)),
          d_end(double(d_samples - 1) * d_dt - d_time_zero),
          d_nepers_per_period(d_random.uniform(0, 0.14)),
          d_spreading(d_random.uniform(0.5, 1)),
          d_limb_fading(d_random.uniform(0, 2)),
          d_noise(fading(d_end) * log_uniform(0.3, 3)),
          d_positions(Eigen::ArrayXd::LinSpaced(options.traces, 0, d_length)),
          d_times(Eigen::ArrayXd::LinSpaced(d_samples, -d_time_zero, d_end)),
          d_fading(d_times.unaryExpr([this](double time) { return fading(time); })),
          d_pulse(draw_pulse())
    {
    }

    gpr_scene draw()
    {
        Eigen::ArrayXXd traces = draw_clutter();
        traces += draw_layers();
        traces += d_noise *
                  d_random.gaussian_matrix<double>(d_samples, d_options.traces).array();
        const Eigen::ArrayXd late = d_times.max(0);
        const double wow = d_random.uniform(0, 10);
        const double offset = d_random.uniform(-50, 50);
        traces.colwise() += wow * (-late / 6).exp() * (1 - (-late).exp());
        const bool has_own_gain = chance(0.3);

        const std::vector<point> objects = draw_objects();
        traces += render(objects, chance(0.5) ? 0 : d_random.uniform(0, 2 * pi));
        if (has_own_gain)
            traces.colwise() /= d_fading.pow(0.7);

        gpr_scene scene{ (traces + offset).cast<float>(), {} };
        for (const point& object : objects)
            scene.objects.push_back(
                { object.position / d_dx, (object.time + d_time_zero) / d_dt,
                  object.time * d_wavelength_m / 2, d_options.permittivity });
        return scene;
    }

private:
    bool chance(double probability) { return d_random.uniform(0, 1) < probability; }
    double sign() { return chance(0.5) ? 1 : -1; }
    double log_uniform(double least, double most)
    {
        return std::exp(d_random.uniform(std::log(least), std::log(most)));
    }

    double fading(double time) const
    {
        // Keeps a very long record within the range of a float.
        constexpr double least_fading = 1e-4;
        time = std::max(time, 0.0);
        return std::max(std::exp(-d_nepers_per_period * time) /
                            std::pow(1 + time, d_spreading),
                        least_fading);
    }

    //! A smooth random function of position, of unit variance.
    Eigen::ArrayXd wiggle(double correlation_length)
    {
        constexpr int waves = 32;
        Eigen::ArrayXd sum = Eigen::ArrayXd::Zero(d_positions.size());
        for (int wave = 0; wave < waves; ++wave) {
            const double wavenumber =
                d_random.gaussian<double>() / (std::sqrt(2) * correlation_length);
            sum += (wavenumber * d_positions + d_random.uniform(0, 2 * pi)).cos();
        }
        return sum * std::sqrt(2.0 / waves);
    }

    //! The spectrum of a Ricker pulse, a monocycle or a Gabor pulse, of any phase.
    Eigen::ArrayXcd draw_pulse()
    {
        const index bins = fast_fft_size(d_samples) + 1;
        const Eigen::ArrayXd frequency = Eigen::ArrayXd::LinSpaced(bins, 0, 0.5 / d_dt);
        Eigen::ArrayXd magnitude = frequency.square() * (-frequency.square()).exp();
        if (chance(0.25))
            magnitude = frequency * (-frequency.square() / 2).exp();
        else if (chance(1.0 / 3))
            magnitude = (-(frequency - 1).square() / 0.18).exp();
        const complex phase = chance(2.0 / 3)
                                  ? complex(sign())
                                  : std::polar(1.0, d_random.uniform(0, 2 * pi));

        const double delay = d_random.uniform(1.2, 3);
        const double decay = d_random.uniform(0.3, 0.55);
        Eigen::ArrayXcd echoes = Eigen::ArrayXcd::Ones(bins);
        for (int echo = 1; d_options.ringing && echo <= ringing_echoes; ++echo)
            echoes += std::pow(-decay, echo) *
                      (complex(0, -2 * pi * echo * delay) * frequency).exp();
        return phase * echoes * magnitude / magnitude.mean();
    }

    //! Convolves the pulse with the echoes that `list(trace, add)` adds for each trace.
    template <class List>
    Eigen::ArrayXXd convolve(double phase, const List& list)
    {
        const index length = 2 * (d_pulse.size() - 1);
        Eigen::ArrayXd spikes(oversampling * length);
        Eigen::ArrayXcd spectrum(spikes.size());
        Eigen::ArrayXd waveform(length);
        const auto add = [&](double time, double amplitude) {
            // Echoes from just past the record's end still reach into it.
            const double place = (time + d_time_zero) / d_dt * oversampling;
            if (place < 0 || place >= double((oversampling + 1) * d_samples))
                return;
            const double fraction = place - std::floor(place);
            spikes[index(place)] += amplitude * (1 - fraction);
            spikes[index(place) + 1] += amplitude * fraction;
        };
        Eigen::ArrayXXd traces(d_samples, d_options.traces);
        for (index trace = 0; trace < d_options.traces; ++trace) {
            spikes.setZero();
            list(trace, add);
            d_fft.fwd(spectrum.data(), spikes.data(), spikes.size());
            spectrum.head(d_pulse.size()) *= d_pulse * std::polar(1.0, phase);
            d_fft.inv(waveform.data(), spectrum.data(), length);
            traces.col(trace) = waveform.head(d_samples);
        }
        return traces;
    }

    Eigen::ArrayXXd render(const std::vector<point>& points, double phase)
    {
        return convolve(phase, [&](index trace, const auto& add) {
            for (const point& one : points) {
                const double across = 2 * (d_positions[trace] - one.position);
                if (std::abs(across) > 2 * d_end)
                    continue;
                const double time = std::hypot(one.time, across);
                add(time, one.amplitude * fading(time) *
                              std::pow(one.time / time, d_limb_fading));
            }
        });
    }

    Eigen::ArrayXXd draw_stones()
    {
        constexpr double beyond_the_ends = 3;
        const double count = stones_per_wavelength * (d_length + 2 * beyond_the_ends);
        std::vector<point> stones(std::min(index(count), most_objects));
        for (point& stone : stones)
            stone = { d_random.uniform(-beyond_the_ends, d_length + beyond_the_ends),
                      d_random.uniform(0.5, d_end), d_random.gaussian<double>() };
        return render(stones, 0);
    }

    Eigen::ArrayXXd draw_speckle()
    {
        constexpr index most_reach = 256;
        const double width = d_random.uniform(0.05, 0.6) / d_dx;
        const index reach = std::min(index(4 * width) + 1, most_reach);
        const Eigen::VectorXd kernel =
            (-(Eigen::ArrayXd::LinSpaced(2 * reach + 1, double(-reach), double(reach)) /
               width)
                  .square() /
             2)
                .exp();
        const matrix<double> white =
            d_random.gaussian_matrix<double>(d_samples, d_options.traces + 2 * reach);
        return convolve(0, [&](index trace, const auto& add) {
            const Eigen::VectorXd smooth =
                white.middleCols(trace, kernel.size()) * kernel;
            for (index sample = 0; sample < d_samples; ++sample) {
                if (d_times[sample] > 0)
                    add(d_times[sample], smooth[sample] * d_fading[sample]);
            }
        });
    }

    Eigen::ArrayXXd draw_clutter()
    {
        const Eigen::ArrayXXd clutter = d_options.stones ? draw_stones() : draw_speckle();
        const index deep = (d_times > 2).count();
        const double power =
            (clutter.colwise() / d_fading).bottomRows(deep).square().mean();
        const double patchiness = d_random.uniform(0, 0.3);
        const Eigen::ArrayXd texture = (patchiness * wiggle(3)).exp() / std::sqrt(power);
        return clutter.rowwise() * texture.transpose();
    }

    //! Two to five layers that dip and undulate, and the direct wave.
    Eigen::ArrayXXd draw_layers()
    {
        std::vector<reflector> layers(index(d_random.uniform(2, 6)));
        for (reflector& layer : layers) {
            const double length = d_random.uniform(2, 8);
            const double relief = d_random.uniform(0.1, 0.6);
            const double dip = d_random.uniform(-0.08, 0.08);
            const double depth = d_random.uniform(1.5, d_end);
            const double strength = log_uniform(3, 15);
            layer.times =
                depth + relief * wiggle(length) + dip * (d_positions - d_length / 2);
            layer.amplitudes =
                strength * (1 + 0.25 * wiggle(length)) *
                layer.times.unaryExpr([this](double time) { return fading(time); });
            layer.amplitudes *= sign();
        }
        const double jitter = d_random.uniform(0, 0.015);
        const double strength = log_uniform(40, 200);
        layers.push_back({ jitter * wiggle(3), strength * (1 + 0.03 * wiggle(2)) });
        return convolve(0, [&](index trace, const auto& add) {
            for (const reflector& layer : layers)
                add(layer.times[trace], layer.amplitudes[trace]);
        });
    }

    std::vector<point> draw_objects()
    {
        std::vector<point> objects;
        const auto at_any_depth = [&](double position) {
            objects.push_back({ position, d_random.uniform(1.5, d_end - 3), sign() });
        };
        switch (d_options.layout) {
        case gpr_layout::scattered:
            for (index i = 0; i < d_options.objects; ++i)
                at_any_depth(d_length * (double(i) + d_random.uniform(0.25, 0.75)) /
                             double(d_options.objects));
            break;
        case gpr_layout::ends:
            at_any_depth(d_random.uniform(0, 0.7));
            at_any_depth(d_length - d_random.uniform(0, 0.7));
            break;
        case gpr_layout::stacked:
            objects.push_back({ d_length / 2, d_random.uniform(1.5, 3), sign() });
            objects.push_back(
                { d_length / 2, objects[0].time + d_random.uniform(4, 6), sign() });
            break;
        case gpr_layout::mesh: {
            const double gap = d_random.uniform(1.3, 3.5);
            const double cover = d_random.uniform(1.2, 4);
            const double first = d_random.uniform(0.3, 1);
            const double bars =
                std::min<double>(d_length / gap - 0.3 - first, most_objects);
            for (index bar = 0; double(bar) < bars; ++bar)
                objects.push_back({ (first + double(bar)) * gap,
                                    cover + d_random.uniform(-0.05, 0.05), 1 });
        }
        }
        for (point& object : objects)
            object.amplitude *= std::pow(10, d_options.object_db / 20) *
                                std::hypot(1, d_noise / fading(object.time));
        return objects;
    }

    const gpr_scene_options d_options;
    random_source d_random;
    core::fft d_fft;
    const index d_samples;
    const double d_dt;
    const double d_wavelength_m;
    const double d_dx;
    const double d_length;
    const double d_time_zero;
    const double d_end;
    const double d_nepers_per_period;
    const double d_spreading;
    const double d_limb_fading;
    const double d_noise;
    const Eigen::ArrayXd d_positions;
    const Eigen::ArrayXd d_times;
    const Eigen::ArrayXd d_fading;
    const Eigen::ArrayXcd d_pulse;
};

} // namespace

gpr_layout gpr_layout_named(const std::string& name)
{
    return choice_named<gpr_layout>("layout", name,
                                    { "scattered", "mesh", "ends", "stacked" });
}

gpr_scene simulate_gpr(const gpr_scene_options& options)
{
    constexpr double most_permittivity = 100;
    constexpr double most_db = 100;
    const gpr::gpr_sampling& sampling = options.sampling;
    sampling.check();
    sampling.check_frequency(options.frequency_mhz);
    const double least_mhz =
        least_periods * 1e3 / (double(sampling.samples) * sampling.dt_ns);
    require(options.frequency_mhz >= least_mhz, "frequency_mhz", options.frequency_mhz,
            "at least ", least_mhz, ", for a trace to last ", least_periods, " periods");
    require_between("traces", options.traces, 2, most_values / sampling.samples);
    require_between("objects", options.objects, 0, most_objects);
    require(options.permittivity >= 1 && options.permittivity <= most_permittivity,
            "permittivity", options.permittivity, "from 1 to ", most_permittivity);
    require(std::abs(options.object_db) <= most_db, "object_db", options.object_db,
            "from ", -most_db, " to ", most_db);
    return simulator(options).draw();
}

} // namespace gr::clutter::sim
