// SPDX-License-Identifier: GPL-3.0-or-later

#include "io/recordings/datatypes.h"

#include "io/files.h"

#include <map>

namespace gr::clutter::io {

namespace {

using encoding_table = std::map<std::string, sample_encoding>;

//! The converter of an RTL-SDR has no code for zero, which lies between 127 and 128.
void decode_unsigned_bytes(const unsigned char* bytes, std::size_t count, float* values)
{
    for (std::size_t i = 0; i < count; ++i)
        values[i] = (float(bytes[i]) - 127.5F) / 128;
}

template <class Stored>
void add(const std::string& name, encoding_table& encodings)
{
    encodings[name + "_le"] = encoding_of<Stored, byte_order::little>;
    encodings[name + "_be"] = encoding_of<Stored, byte_order::big>;
}

} // namespace

std::string with_byte_order(const std::string& datatype)
{
    const bool lacks_it =
        !boost::contains(datatype, "_") && !boost::ends_with(datatype, "8");
    return lacks_it ? datatype + "_le" : datatype;
}

sample_encoding encoding_named(const std::string& datatype,
                               const std::filesystem::path& path)
{
    encoding_table encodings;
    add<float>("f32", encodings);
    add<double>("f64", encodings);
    add<std::int16_t>("i16", encodings);
    add<std::int32_t>("i32", encodings);
    add<std::uint16_t>("u16", encodings);
    add<std::uint32_t>("u32", encodings);
    for (const std::string order : { "", "_le", "_be" }) {
        encodings["i8" + order] = encoding_of<std::int8_t>;
        encodings["u8" + order] = { 1, decode_unsigned_bytes };
    }
    const auto found = encodings.find(with_byte_order(datatype).substr(1));
    if ((datatype[0] != 'c' && datatype[0] != 'r') || found == encodings.end())
        reject(path, "core:datatype is \"", datatype,
               "\", but must be a SigMF format, such as cf32_le or ri8");
    return found->second;
}

} // namespace gr::clutter::io
