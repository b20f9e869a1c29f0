// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/timestamp.h>
#include <gnuradio/clutter/core/types.h>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <vector>

namespace gr::clutter::io {

struct sigmf_capture {
    std::uint64_t first_sample = 0;
    std::uint64_t header_bytes = 0;
    std::optional<double> frequency;
    std::optional<core::timestamp> time;
};

struct sigmf_metadata {
    std::filesystem::path data_path;
    std::string datatype;
    std::string description;
    core::index channels = 1;
    std::optional<double> sample_rate;
    std::vector<sigmf_capture> captures; //!< At least one, the first at sample 0.
    std::uint64_t trailing_bytes = 0;
};

//! \param path Either file of the pair, or their name without the extension.
CLUTTER_API sigmf_metadata read_sigmf_metadata(const std::filesystem::path& path);

//! The metadata files of the recordings in a `.sigmf-collection`, in its order.
CLUTTER_API std::vector<std::filesystem::path>
read_sigmf_collection(const std::filesystem::path& path);

//! Reads a SigMF recording. A file that cannot be read throws std::invalid_argument.
class CLUTTER_API sigmf_reader
{
public:
    explicit sigmf_reader(const std::filesystem::path& path);

    const sigmf_metadata& metadata() const { return d_metadata; }
    bool is_complex() const { return d_metadata.datatype[0] == 'c'; }
    //! Whole samples of every channel.
    std::uint64_t samples() const { return d_samples; }
    //! What a file that was cut short holds of one more sample.
    std::uint64_t partial_bytes() const { return d_partial_bytes; }

    /*!
     * Reads `count` samples of every channel; a complex value is two floats. Integers are
     * scaled to the range from -1 to 1.
     */
    void read(std::uint64_t first, std::uint64_t count, float* values);

    using decoder = void (*)(const unsigned char* bytes,
                             std::size_t count,
                             float* values);

private:
    sigmf_metadata d_metadata;
    std::ifstream d_file;
    decoder d_decode = nullptr;
    std::size_t d_values_per_sample = 0;
    std::size_t d_bytes_per_sample = 0;
    std::uint64_t d_samples = 0;
    std::uint64_t d_partial_bytes = 0;
    //! For each capture, its own header's bytes and those of all before it.
    std::vector<std::uint64_t> d_header_bytes;
    std::vector<unsigned char> d_bytes;
};

} // namespace gr::clutter::io
