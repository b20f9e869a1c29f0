// SPDX-License-Identifier: GPL-3.0-or-later

#include "block_support.h"

#include <gnuradio/clutter/io/survey.h>
#include <gnuradio/clutter/survey_source.h>

namespace gr::clutter::python {

namespace {

py::dict describe_survey(handle path, handle channel)
{
    const auto reader = io::open_survey(to_path(path), to_count("channel", channel));
    const io::survey_metadata& metadata = reader->metadata();
    return py::dict("traces"_a = metadata.traces, "samples"_a = metadata.samples,
                    "dt_ns"_a = metadata.dt_ns, "dx_m"_a = metadata.dx_m,
                    "channels"_a = metadata.channels, "format"_a = metadata.format,
                    "notes"_a = metadata.notes);
}

} // namespace

void bind_surveys(py::module_& module)
{
    source_class<survey_source>(
        module, "survey_source",
        R"(Plays one channel of a ground-penetrating radar survey, a vector of floats per trace.

path is a DZT, RD3, RD7, DT1 or SEG-Y file, or its side file.)")
        .def(py::init([](handle path, handle channel, bool repeat) {
                 return survey_source::make(to_path(path), to_count("channel", channel),
                                            repeat);
             }),
             "path"_a, "channel"_a = 0, "repeat"_a = false)
        .def("error", &survey_source::error, "Why the stream ended early, if it did.");

    module.def("describe_survey", describe_survey, "path"_a, "channel"_a = 0,
               R"(A survey's traces, samples, dt_ns, dx_m, channels, format and notes.

dt_ns and dx_m are None where the file does not give them.)");
    module.def(
        "is_survey", [](handle path) { return io::is_survey(to_path(path)); }, "path"_a,
        "Whether the extension is that of a survey or of its side file.");
    module.attr("survey_sample_limits") =
        py::make_tuple(io::survey_limits::least_samples, io::survey_limits::most_samples);
}

} // namespace gr::clutter::python
