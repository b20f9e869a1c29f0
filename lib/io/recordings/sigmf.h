// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "io/recordings/dataset.h"
#include "io/recordings/sigmf_section.h"

namespace gr::clutter::io {

//! A recording's metadata, and what it says about the bytes of its file of samples.
struct sigmf_description {
    dataset set; //!< Still without its samples.
    std::filesystem::path data_name;
    std::vector<capture_header> headers;
    std::uint64_t trailing_bytes = 0;
    //! The number that the metadata gives to the file's first sample.
    std::int64_t offset = 0;
};

sigmf_description read_sigmf_metadata(const json& document,
                                      const std::filesystem::path& name);

//! \param section The global object, or a collection's.
void require_known_extensions(const sigmf_section& section);

//! The extension `spatial`, from each of the sorted captures.
void read_spatial(const sigmf_section& global,
                  const std::vector<sigmf_section>& captures,
                  dataset& set);
element_geometry geometry_in(const sigmf_section& section);

void write_annotated_sigmf(const json& document,
                           const std::filesystem::path& name,
                           const stored_file& samples,
                           const std::filesystem::path& stem,
                           const std::vector<annotation>& annotations);

} // namespace gr::clutter::io
