// SPDX-License-Identifier: GPL-3.0-or-later

#include "io/files.h"
#include "io/recordings/dataset.h"
#include "io/recordings/datatypes.h"

namespace gr::clutter::io {

namespace {

constexpr std::uint64_t most_bytes = 1ULL << 52U;

//! Samples of all channels in turn, with perhaps a header before each capture.
struct interleaved_reader {
    std::filesystem::path name;
    std::shared_ptr<byte_reader> file;
    sample_encoding encoding;
    core::index values_per_sample;
    //! From sample 0 on, each with the bytes of those before it added.
    std::vector<capture_header> headers;
    std::vector<unsigned char> bytes;

    void operator()(std::int64_t first, std::int64_t count, float* values)
    {
        const std::uint64_t sample_bytes = values_per_sample * encoding.bytes_per_sample;
        for (const std::int64_t end = first + count; first < end; first += count) {
            const auto next = first_after(headers, first);
            count =
                std::min(end, next == headers.end() ? end : next->first_sample) - first;
            bytes.resize(count * sample_bytes);
            if (!file->fill(bytes, (next - 1)->bytes + first * sample_bytes))
                reject(name, "cannot be read at sample ", first);
            encoding.decode(bytes.data(), count * values_per_sample, values);
            values += count * values_per_sample;
        }
    }
};

} // namespace

void attach_samples(dataset& set,
                    const stored_file& file,
                    std::vector<capture_header> headers,
                    std::uint64_t trailing_bytes)
{
    const sample_encoding encoding = encoding_named(set.facts.datatype, set.name);
    set.facts.datatype = with_byte_order(set.facts.datatype);
    const std::uint64_t sample_bytes =
        set.values_per_sample() * encoding.bytes_per_sample;
    if (file.bytes > most_bytes)
        reject(file.name, "is larger than the limit of ", most_bytes, " bytes");

    // The headers are walked because a file that was cut short lacks the later ones too.
    std::uint64_t bytes = file.bytes - std::min(file.bytes, trailing_bytes);
    std::uint64_t so_far = 0;
    headers.insert(headers.begin(), { 0, 0 });
    for (capture_header& header : headers) {
        if (std::uint64_t(header.first_sample) <= bytes / sample_bytes)
            bytes -= std::min(bytes - header.first_sample * sample_bytes, header.bytes);
        header.bytes = so_far += header.bytes;
    }
    set.facts.samples = std::int64_t(bytes / sample_bytes);
    set.facts.partial_bytes = bytes % sample_bytes;
    set.read =
        interleaved_reader{ file.name,          std::make_shared<byte_reader>(file),
                            encoding,           set.values_per_sample(),
                            std::move(headers), {} };
}

} // namespace gr::clutter::io
