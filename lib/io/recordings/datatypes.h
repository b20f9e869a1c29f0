// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "io/sample_formats.h"

#include <filesystem>
#include <string>

namespace gr::clutter::io {

//! Adds the byte order to a SigMF datatype that lacks it, as sigmf-python assumes it.
std::string with_byte_order(const std::string& datatype);

//! That of each real number in a SigMF datatype. \param path For the message.
sample_encoding encoding_named(const std::string& datatype,
                               const std::filesystem::path& path);

} // namespace gr::clutter::io
