// SPDX-License-Identifier: GPL-3.0-or-later

#include "geometry.h"
#include "tables.h"

#include <gnuradio/clutter/burst_framer.h>
#include <gnuradio/clutter/radar_scene_source.h>
#include <gnuradio/clutter/range_doppler_detector.h>

#include "core/support/require.h"

namespace gr::clutter::python {

namespace {

radar::burst_shape to_shape(handle pulses, handle cells, handle channels)
{
    return { to_count("pulses", pulses), to_count("cells", cells),
             to_count("channels", channels) };
}

Eigen::VectorXcd to_waveform(handle value)
{
    if (value.is_none())
        return {};
    const py::array array = to_array("waveform", value, 1, 1, "(samples,)");
    core::require(array.size() > 0, "waveform", "empty", "some samples, or None");
    return columns_of(to_dense<core::complex>("waveform", array));
}

radar::radar_array to_radar_array(handle array, handle sector)
{
    radar::radar_array result;
    if (!array.is_none())
        result.positions = to_positions(array);
    if (!sector.is_none()) {
        const std::vector<double> ends = to_numbers("sector", sector);
        core::require(ends.size() == 2, "the length of sector", ends.size(), 2);
        result.sector_deg = { ends[0], ends[1] };
    }
    return result;
}

void bind_burst_framer(py::module_& module)
{
    block_class<burst_framer>(
        module, "burst_framer",
        R"(Cuts a radar's samples into pulses, compresses each, and turns the corner.

An input item is one sample of every channel. An output item is one range cell of a burst:
item.reshape(pulses, channels) in NumPy. With a waveform, each pulse takes
cells + len(waveform) - 1 samples and is correlated with it.

A pulse starts every period samples (0: none are skipped), or at each tag whose key is
pulse_tag. With burst_tag, a burst starts only at such a tag. The first cell lies delay
samples after the start. A burst that lacks samples is dropped, and after an overflow
rx_time tells where the next pulse starts.)")
        .def(py::init([](handle pulses, handle cells, handle channels, handle waveform,
                         handle period, handle delay, const std::string& pulse_tag,
                         const std::string& burst_tag, bool streams,
                         handle snapshot_rate) {
                 return burst_framer::make(
                     to_shape(pulses, cells, channels), to_waveform(waveform),
                     { to_number("period", period), to_count("delay", delay), pulse_tag,
                       burst_tag },
                     to_input_options(streams, snapshot_rate));
             }),
             "pulses"_a, "cells"_a, "channels"_a = 1, "waveform"_a = py::none(),
             "period"_a = 0, "delay"_a = 0, "pulse_tag"_a = "", "burst_tag"_a = "",
             "streams"_a = false, "snapshot_rate"_a = 0)
        .def("dropped_bursts", &burst_framer::dropped_bursts, without_gil(),
             "How many bursts were begun, and then given up.")
        .def("blind_restarts", &burst_framer::blind_restarts, without_gil(),
             "How many gaps had an unknown length, so that ranges may be off since.");
}

py::dict from_plan(const radar::radar_plan& plan)
{
    return py::dict("num_training"_a = plan.num_training, "guard"_a = plan.guard,
                    "refit_interval"_a = plan.refit_interval, "band"_a = plan.band);
}

auto to_search(handle pulses,
               handle cells,
               handle channels,
               handle pfa,
               handle prf,
               handle frequency,
               handle sample_rate,
               handle first_range_m,
               handle array,
               handle sector,
               handle waveform,
               handle num_training,
               handle guard,
               handle refit_interval,
               handle band,
               handle shrinkage,
               handle tolerance,
               bool calibrate,
               bool follow_rx_freq)
{
    return std::tuple<radar::burst_shape, radar::radar_options, radar::radar_units, bool>(
        to_shape(pulses, cells, channels),
        { { to_tyler_options(shrinkage, tolerance), to_number("pfa", pfa) },
          { to_optional_count("num_training", num_training),
            to_optional_count("guard", guard),
            to_optional_count("refit_interval", refit_interval),
            to_optional_count("band", band) },
          to_radar_array(array, sector),
          to_waveform(waveform),
          calibrate },
        { to_optional_number("prf", prf), to_optional_number("frequency", frequency),
          to_optional_number("sample_rate", sample_rate),
          to_number("first_range_m", first_range_m) },
        follow_rx_freq);
}

py::tuple find_targets(handle cube,
                       const std::vector<std::string>& columns,
                       const radar::burst_shape& shape,
                       const radar::radar_options& options,
                       const radar::radar_units& units,
                       bool /*follow_rx_freq*/)
{
    const auto samples = to_dense<core::complex>(
        "cube", to_array("cube", cube, 3, 3, "(pulses, cells, channels)"));
    return run_job(columns, [&, values = columns_of(samples)] {
        return radar::find_targets(values, shape, options, units);
    });
}

void bind_range_doppler_detector(py::module_& module)
{
    using block = range_doppler_detector;
    const auto to_pfa = [](handle value) { return to_number("pfa", value); };
    block_class<block> bound(
        module, "range_doppler_detector",
        R"(Finds the targets in each burst of range cells that a burst_framer delivers.

For each cell, output 0 is the ANMF's statistic in each Doppler bin, in the order of
numpy.fft.fftshift. The optional outputs 1 and 2 are the thresholds, and a plain spectrum in
dB. The message port "detections" reports each target once. pfa is the probability of a
false target in one cell, Doppler bin and beam.

prf, frequency, sample_rate and first_range_m give physical units. array is as in
array_positions; without it, the channels are taken for a line at half a wavelength. sector
is the least and greatest azimuth. waveform is what the cells were compressed with.

num_training cells train each fit, beyond guard cells on each side; refit_interval cells
share it, and it spans band Doppler bins. None chooses these from the burst.)");
    bind_job(module, bound, "find_targets", to_search, find_targets, "pulses"_a,
             "cells"_a, "channels"_a = 1, "pfa"_a = core::anmf_options().pfa,
             "prf"_a = py::none(), "frequency"_a = py::none(),
             "sample_rate"_a = py::none(), "first_range_m"_a = 0, "array"_a = py::none(),
             "sector"_a = py::none(), "waveform"_a = py::none(),
             "num_training"_a = py::none(), "guard"_a = py::none(),
             "refit_interval"_a = py::none(), "band"_a = py::none(),
             "shrinkage"_a = "auto", "tolerance"_a = core::tyler_options().tolerance,
             "calibrate"_a = true, "follow_rx_freq"_a = true);
    bound.def("set_pfa", setter(&block::set_pfa, to_pfa), "pfa"_a)
        .def("tests", &block::tests, without_gil(),
             "The tests so far. Chance alone gives pfa times as many targets.")
        .def("plan", getter(&block::plan, from_plan),
             "The num_training, guard, refit_interval and band of the latest burst.");
}

void bind_radar_scene_source(py::module_& module)
{
    const sim::radar_scene_options usual;
    source_class<radar_scene_source>(
        module, "radar_scene_source",
        R"(An endless, seeded stream of a pulsed radar's samples, for a burst_framer.

The channels are a line at half a wavelength. Doppler is in cycles per pulse, and powers are
in dB over the noise, in one sample after compression. clutter_shape is that of the clutter's
Gamma texture: small is spiky, and 0 is Gaussian.)")
        .def(py::init([](handle pulses, handle cells, handle channels, handle waveform,
                         handle target_cells, handle target_dopplers,
                         handle target_azimuths_deg, handle target_db, double clutter_db,
                         double clutter_doppler, double clutter_correlation,
                         double clutter_shape, handle seed) {
                 return radar_scene_source::make(
                     to_shape(pulses, cells, channels),
                     { to_numbers("target_cells", target_cells),
                       to_numbers("target_dopplers", target_dopplers),
                       to_numbers("target_azimuths_deg", target_azimuths_deg),
                       to_numbers("target_db", target_db), clutter_db, clutter_doppler,
                       clutter_correlation, clutter_shape, to_waveform(waveform),
                       static_cast<std::uint64_t>(to_count("seed", seed)) });
             }),
             "pulses"_a, "cells"_a, "channels"_a = 1, "waveform"_a = py::none(),
             "target_cells"_a = usual.target_cells,
             "target_dopplers"_a = usual.target_dopplers,
             "target_azimuths_deg"_a = usual.target_azimuths_deg,
             "target_db"_a = usual.target_db, "clutter_db"_a = usual.clutter_db,
             "clutter_doppler"_a = usual.clutter_doppler,
             "clutter_correlation"_a = usual.clutter_correlation,
             "clutter_shape"_a = usual.clutter_shape, "seed"_a = usual.seed);
}

} // namespace

void bind_radar(py::module_& module)
{
    bind_burst_framer(module);
    bind_range_doppler_detector(module);
    bind_radar_scene_source(module);
    module.def("radar_margin", py::vectorize(core::margin));
    module.def("is_clear_of_chance", py::vectorize(radar::is_clear_of_chance));
    module.def("radar_pulse_limit", [](core::index cells, core::index channels) {
        return radar::burst_shape{ 1, cells, channels }.pulse_limit();
    });
}

} // namespace gr::clutter::python
