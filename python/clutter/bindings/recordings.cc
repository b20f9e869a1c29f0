// SPDX-License-Identifier: GPL-3.0-or-later

#include "block_support.h"

#include <gnuradio/clutter/io/recording.h>
#include <gnuradio/clutter/sigmf_source.h>

namespace gr::clutter::python {

namespace {

//! One path, or a list of them.
std::vector<std::string> to_paths(handle value)
{
    if (!py::isinstance<py::list>(value) && !py::isinstance<py::tuple>(value))
        return { to_path(value) };
    std::vector<std::string> paths;
    for (const handle path : value)
        paths.push_back(to_path(path));
    return paths;
}

std::unique_ptr<io::recording_reader> open(handle path, bool iq)
{
    const std::vector<std::string> paths = to_paths(path);
    return io::open_recording({ paths.begin(), paths.end() }, { iq });
}

template <class Sample>
void bind_sigmf_source(py::module_& module, const char* name)
{
    using block = sigmf_source<Sample>;
    source_class<block>(module, name,
                        R"(Plays a recording of any number of channels, with its tags.

path names SigMF, WAV, KrakenSDR's .iqf or bare samples, or lists a file for each antenna.
A snapshot is one sample of every channel, or of the one named by channel; with pulses
above 1 it is that many such samples in a row. iq takes each pair of a WAV file's channels
for I and Q. calibration plays SigMF's calibration segments too, for a calibrator.)")
        .def(py::init([](handle path, bool streams, bool repeat, handle pulses,
                         handle channel, bool iq, bool calibration) {
                 return block::join(to_paths(path),
                                    { streams, repeat, to_count("pulses", pulses),
                                      to_optional_count("channel", channel), iq,
                                      calibration });
             }),
             "path"_a, "streams"_a = false, "repeat"_a = false, "pulses"_a = 1,
             "channel"_a = py::none(), "iq"_a = false, "calibration"_a = false)
        .def("error", &block::error, "Why the stream ended early, if it did.");
}

py::dict facts_of(const io::recording_reader& reader)
{
    const io::recording_metadata& facts = reader.metadata();
    py::list notes;
    // They hold files' names, which need not be UTF-8.
    for (const std::string& note : facts.notes)
        notes.append(py::module_::import("os").attr("fsdecode")(py::bytes(note)));
    py::object positions = py::none();
    if (facts.positions.size() > 0)
        positions = from_matrix<double>(facts.positions.transpose()).attr("tolist")();
    return py::dict(
        "samples"_a = facts.samples, "channels"_a = facts.channels,
        "datatype"_a = facts.datatype, "sample_rate"_a = facts.sample_rate,
        "frequency"_a = facts.segments.front().frequency, "captures"_a = facts.captures,
        "segments"_a = facts.segments.size(), "description"_a = facts.description,
        "partial_bytes"_a = facts.partial_bytes, "format"_a = facts.format,
        "elements"_a = facts.elements, "positions"_a = positions, "notes"_a = notes);
}

//! Rows of the first sample as it is played, and as it is stored.
py::array segments_of(const io::recording_reader& reader)
{
    const auto& segments = reader.metadata().segments;
    py::array_t<std::int64_t> rows({ segments.size(), std::size_t(2) });
    for (std::size_t i = 0; i < segments.size(); ++i) {
        rows.mutable_at(i, 0) = segments[i].first_sample;
        rows.mutable_at(i, 1) = segments[i].stored_sample;
    }
    return rows;
}

//! Rows of the stored sample, azimuth (or NaN), elevation and rotation.
py::array apertures_of(const io::recording_reader& reader)
{
    const auto& apertures = reader.metadata().apertures;
    Eigen::MatrixXd rows(apertures.size(), 4);
    for (index i = 0; i < rows.rows(); ++i) {
        const auto& [sample, azimuth, elevation, rotation] = apertures[i];
        rows.row(i) << double(sample), azimuth.value_or(NAN), elevation, rotation;
    }
    return from_matrix<double>(rows);
}

//! Each box is a tuple of an annotation's fields.
void write_annotated(const io::recording_reader& reader, handle stem_path, handle boxes)
{
    using fields =
        std::tuple<std::int64_t, std::int64_t, double, double, std::string, std::string>;
    std::vector<io::annotation> annotations;
    for (const handle box : boxes)
        annotations.push_back(
            std::apply([](const auto&... values) { return io::annotation{ values... }; },
                       box.cast<fields>()));
    reader.write_annotated(to_path(stem_path), annotations);
}

} // namespace

void bind_recordings(py::module_& module)
{
    bind_sigmf_source<gr_complex>(module, "sigmf_source_c");
    bind_sigmf_source<float>(module, "sigmf_source_f");
    module.def(
        "describe_sigmf", [](handle path, bool iq) { return facts_of(*open(path, iq)); },
        "path"_a, "iq"_a = false, "The sizes and metadata of what sigmf_source plays.");
    py::class_<io::recording_reader>(module, "recording_reader")
        .def(py::init(&open), "paths"_a, "iq"_a = false)
        .def("facts", facts_of)
        .def("segments", segments_of)
        .def("apertures", apertures_of)
        .def("array_elements",
             [](const io::recording_reader& reader) {
                 return reader.metadata().array_elements;
             })
        .def("write_annotated", write_annotated, "stem_path"_a, "boxes"_a);
}

} // namespace gr::clutter::python
