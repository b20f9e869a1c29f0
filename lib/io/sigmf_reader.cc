// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/io/sigmf.h>

#include "io/files.h"
#include "io/sample_formats.h"

#include <algorithm>
#include <map>

namespace gr::clutter::io {

namespace {

template <class Stored>
void add_format(const std::string& name, std::map<std::string, sample_encoding>& formats)
{
    formats[name + "_le"] = encoding_of<Stored, byte_order::little>;
    formats[name + "_be"] = encoding_of<Stored, byte_order::big>;
    if (sizeof(Stored) == 1)
        formats[name] = formats[name + "_le"];
}

sample_encoding format_of(const sigmf_metadata& metadata)
{
    std::map<std::string, sample_encoding> formats;
    add_format<float>("f32", formats);
    add_format<double>("f64", formats);
    add_format<std::int8_t>("i8", formats);
    add_format<std::int16_t>("i16", formats);
    add_format<std::int32_t>("i32", formats);
    add_format<std::uint8_t>("u8", formats);
    add_format<std::uint16_t>("u16", formats);
    add_format<std::uint32_t>("u32", formats);
    const std::string& name = metadata.datatype;
    const auto found = formats.find(name.substr(1));
    if ((name[0] != 'c' && name[0] != 'r') || found == formats.end())
        reject(
            metadata.data_path, "core:datatype is \"", name,
            "\", but must be a SigMF format with its byte order, such as cf32_le or ri8");
    return found->second;
}

} // namespace

sigmf_reader::sigmf_reader(const std::filesystem::path& path)
    : d_metadata(read_sigmf_metadata(path)),
      d_file(open_file(d_metadata.data_path))
{
    const sample_encoding format = format_of(d_metadata);
    d_decode = format.decode;
    d_values_per_sample = d_metadata.channels * (is_complex() ? 2 : 1);
    d_bytes_per_sample = d_values_per_sample * format.bytes_per_sample;

    // The captures are walked because a file that was cut short lacks later headers too.
    std::uint64_t bytes = std::filesystem::file_size(d_metadata.data_path);
    bytes -= std::min(bytes, d_metadata.trailing_bytes);
    std::uint64_t headers = 0;
    for (const sigmf_capture& capture : d_metadata.captures) {
        d_header_bytes.push_back(headers += capture.header_bytes);
        if (capture.first_sample <= bytes / d_bytes_per_sample)
            bytes -= std::min(bytes - capture.first_sample * d_bytes_per_sample,
                              capture.header_bytes);
    }
    d_samples = bytes / d_bytes_per_sample;
    d_partial_bytes = bytes % d_bytes_per_sample;
}

void sigmf_reader::read(std::uint64_t first, std::uint64_t count, float* values)
{
    if (first > d_samples || count > d_samples - first)
        reject(d_metadata.data_path, "has only ", d_samples, " samples");
    const auto& captures = d_metadata.captures;
    const std::uint64_t end = first + count;
    const auto later = std::partition_point(
        captures.begin(), captures.end(),
        [&](const sigmf_capture& capture) { return capture.first_sample <= first; });
    for (auto capture = later - 1; capture != captures.end() && first < end; ++capture) {
        const std::uint64_t headers = d_header_bytes[capture - captures.begin()];
        const std::uint64_t stop = capture + 1 == captures.end()
                                       ? end
                                       : std::min(end, (capture + 1)->first_sample);
        if (stop <= first)
            continue;
        d_bytes.resize((stop - first) * d_bytes_per_sample);
        if (!fill(d_bytes, d_file, headers + first * d_bytes_per_sample))
            reject(d_metadata.data_path, "cannot be read at sample ", first);
        d_decode(d_bytes.data(), (stop - first) * d_values_per_sample, values);
        values += (stop - first) * d_values_per_sample;
        first = stop;
    }
}

} // namespace gr::clutter::io
