// SPDX-License-Identifier: GPL-3.0-or-later

#include "tables.h"

#include <gnuradio/clutter/polarimetric_detector.h>
#include <gnuradio/clutter/polarimetric_scene_source.h>

namespace gr::clutter::python {

namespace {

auto to_search(handle cells,
               handle num_pulses,
               handle pfa,
               const std::string& model,
               handle range_response,
               handle channels,
               handle cell_m,
               handle first_range_m,
               handle snapshot_rate)
{
    return std::tuple<index, index, polarimetric::polarimetric_options,
                      polarimetric_input>(
        to_count("cells", cells), to_count("num_pulses", num_pulses),
        { to_number("pfa", pfa), polarimetric::clutter_model_named(model),
          to_vectors<core::complex>("range_response", range_response) },
        { to_count("channels", channels), to_number("cell_m", cell_m),
          to_number("first_range_m", first_range_m),
          to_number("snapshot_rate", snapshot_rate) });
}

py::tuple find_scatterers(handle pulses,
                          const std::vector<std::string>& columns,
                          index /*cells*/,
                          index num_pulses,
                          const polarimetric::polarimetric_options& options,
                          const polarimetric_input& input)
{
    const auto samples = to_dense<core::complex>(
        "pulses", to_array("pulses", pulses, 2, 2, "(pulses, values)"));
    const polarimetric::range_scale ranges(input.cell_m, input.first_range_m);
    return run_job(columns, [&, values = columns_of(samples)] {
        return polarimetric::find_scatterers(values, num_pulses, options, ranges);
    });
}

void bind_detector(py::module_& module)
{
    using block = polarimetric_detector_c;
    block_class<block> bound(
        module, "polarimetric_detector_c",
        R"(Finds the range cells that hold one of Krogager's scatterers, in frames of num_pulses.

An input item is one pulse: HH, HV, VH and VV of each of the cells in turn. Output 0 is the
reconstructed image, a float power for each cell of each pulse. The optional output 1 is the
raw power, and 2 the complex amplitudes. The message port "detections" reports each target
in each frame, with range_m if cell_m is given.

pfa is for one scatterer in one cell of one frame. model is "local", which gives each cell
its own clutter, or "shared", Pazos et al.'s one covariance for all cells. range_response is
how an echo spills over the cells: a list of taps, or (cells, cells) with the echo of cell k
in row k. Behind a compressor of krogager_atoms(), set channels to its dim_out.)");
    bind_job(module, bound, "find_scatterers", to_search, find_scatterers, "cells"_a,
             "num_pulses"_a = 20, "pfa"_a = polarimetric::polarimetric_options().pfa,
             "model"_a = "local", "range_response"_a = py::none(),
             "channels"_a = polarimetric::polarisations, "cell_m"_a = 0,
             "first_range_m"_a = 0, "snapshot_rate"_a = 0);
    bound.def(
        "set_pfa",
        setter(&block::set_pfa, [](handle value) { return to_number("pfa", value); }),
        "pfa"_a);
}

std::vector<index> to_counts(const char* name, handle value)
{
    std::vector<index> counts;
    for (const double number : to_numbers(name, value))
        counts.push_back(to_count(name, py::float_(number)));
    return counts;
}

std::vector<std::string> to_names(handle value)
{
    if (py::isinstance<py::str>(value) || !py::isinstance<py::iterable>(value))
        return { py::str(value) };
    std::vector<std::string> names;
    for (const handle name : value)
        names.push_back(py::str(name));
    return names;
}

void bind_scene(py::module_& module)
{
    using block = polarimetric_scene_source_c;
    const sim::polarimetric_scene_options usual;
    source_class<block>(
        module, "polarimetric_scene_source_c",
        R"(An endless, seeded stream of a polarimetric radar's pulses: scatterers in sea clutter.

target_scatterers and target_db hold one value for each of target_cells, or one for all.
Powers are in dB over the clutter's mean in one cell. Each cell's clutter keeps its power
for texture_pulses; clutter_shape is that of the power's Gamma distribution: small is spiky,
and 0 is Gaussian. clutter_correlation is from one pulse to the next. range_response is as
in polarimetric_detector_c.)")
        .def(py::init([](handle cells, handle target_cells, handle target_scatterers,
                         handle target_db, handle clutter_shape, handle texture_pulses,
                         handle clutter_correlation, handle noise_db,
                         handle range_response, handle seed) {
                 return block::make(
                     to_count("cells", cells),
                     { to_counts("target_cells", target_cells),
                       to_names(target_scatterers), to_numbers("target_db", target_db),
                       to_number("clutter_shape", clutter_shape),
                       to_count("texture_pulses", texture_pulses),
                       to_number("clutter_correlation", clutter_correlation),
                       to_number("noise_db", noise_db),
                       to_vectors<core::complex>("range_response", range_response),
                       static_cast<std::uint64_t>(to_count("seed", seed)) });
             }),
             "cells"_a = 54, "target_cells"_a = usual.target_cells,
             "target_scatterers"_a = usual.target_scatterers,
             "target_db"_a = usual.target_db, "clutter_shape"_a = usual.clutter_shape,
             "texture_pulses"_a = usual.texture_pulses,
             "clutter_correlation"_a = usual.clutter_correlation,
             "noise_db"_a = usual.noise_db, "range_response"_a = py::none(),
             "seed"_a = usual.seed);
}

} // namespace

void bind_polarimetric(py::module_& module)
{
    bind_detector(module);
    bind_scene(module);
    module.attr("SCATTERERS") = py::tuple(py::cast(polarimetric::scatterer_names));
    module.def(
        "krogager_atoms",
        [] {
            return from_matrix<core::complex>(polarimetric::krogager_atoms().transpose());
        },
        "The (9, 4) unit scatterers, in the order of SCATTERERS, over HH, HV, VH and "
        "VV.");
}

} // namespace gr::clutter::python
