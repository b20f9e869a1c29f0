// SPDX-License-Identifier: GPL-3.0-or-later

#include "io/files.h"
#include "io/length_units.h"
#include "io/line_spacing.h"
#include "io/survey_formats.h"
#include "io/survey_header.h"
#include "io/trace_file.h"

#include <boost/math/constants/constants.hpp>
#include <segyio/segy.h>

#include <array>
#include <cmath>
#include <map>

namespace gr::clutter::io {

namespace {

namespace fs = std::filesystem;
using core::index;

constexpr long plain_header_bytes = SEGY_TEXT_HEADER_SIZE + SEGY_BINARY_HEADER_SIZE;
constexpr int measured_in_feet = 2;
constexpr double widest_radar_spacing_m = 10;
constexpr double radians_per_degree = boost::math::double_constants::degree;
constexpr double metres_per_degree = 6371e3 * radians_per_degree;

enum coordinate_unit { arc_seconds = 2, degrees = 3, degrees_minutes_seconds = 4 };

struct segy_encoding {
    //! segyio lacks the unsigned formats, and fetches them as signed ones of their size.
    int fetched_as;
    sample_encoding encoding;
};

//! By format code. segyio delivers big-endian bytes, whatever the file's order.
const std::map<int, segy_encoding>& encodings()
{
    constexpr auto big = byte_order::big;
    static const std::map<int, segy_encoding> known = {
        { 1, { SEGY_IBM_FLOAT_4_BYTE, encoding_of<float, byte_order::native> } },
        { 2, { SEGY_SIGNED_INTEGER_4_BYTE, encoding_of<std::int32_t, big> } },
        { 3, { SEGY_SIGNED_SHORT_2_BYTE, encoding_of<std::int16_t, big> } },
        { 5, { SEGY_IEEE_FLOAT_4_BYTE, encoding_of<float, big> } },
        { 8, { SEGY_SIGNED_CHAR_1_BYTE, encoding_of<std::int8_t, big> } },
        { 10, { SEGY_SIGNED_INTEGER_4_BYTE, encoding_of<std::uint32_t, big> } },
        { 11, { SEGY_SIGNED_SHORT_2_BYTE, encoding_of<std::uint16_t, big> } },
        { 16, { SEGY_SIGNED_CHAR_1_BYTE, encoding_of<std::uint8_t, big> } },
    };
    return known;
}

template <std::size_t Bytes, int (*Get)(const char*, int, std::int32_t*)>
struct header_fields {
    std::array<char, Bytes> bytes{};

    std::int32_t operator[](int field) const
    {
        std::int32_t value = 0;
        Get(bytes.data(), field, &value);
        return value;
    }
    //! segyio takes every field of two bytes for signed.
    int as_unsigned(int field) const
    {
        return static_cast<std::uint16_t>((*this)[field]);
    }
};

using binary_header = header_fields<SEGY_BINARY_HEADER_SIZE, segy_get_bfield>;
using trace_header = header_fields<SEGY_TRACE_HEADER_SIZE, segy_get_field>;

//! Which of a trace's positions to read, and how.
struct coordinates {
    int x_field;
    int y_field;
    bool always_divide;
    double metres_per_length;

    Eigen::Vector2d scaled(const trace_header& header) const
    {
        const double scalar = header[SEGY_TR_SOURCE_GROUP_SCALAR];
        const double size = std::max(1.0, std::abs(scalar));
        const Eigen::Vector2d stored{ double(header[x_field]), double(header[y_field]) };
        return stored * (scalar < 0 || always_divide ? 1 / size : size);
    }

    double metres_between(const trace_header& from, const trace_header& to) const
    {
        const Eigen::Vector2d step = scaled(to) - scaled(from);
        const int unit = from[SEGY_TR_COORD_UNITS];
        if (unit != arc_seconds && unit != degrees)
            return step.norm() * metres_per_length;
        const double to_degrees = unit == degrees ? 1 : 1.0 / 3600;
        const double latitude = scaled(from).y() * to_degrees * radians_per_degree;
        return std::hypot(step.x() * std::cos(latitude), step.y()) * to_degrees *
               metres_per_degree;
    }
};

class segy_reader final : public survey_reader
{
public:
    explicit segy_reader(const fs::path& path)
        : d_path(path),
          d_file(segy_open(path.c_str(), "rb"), segy_close)
    {
        if (!d_file)
            reject(path, "cannot be opened");
        d_metadata.format = "SEG-Y";
        read_binary_header();
        find_traces();
        find_interval();
        find_spacing();
    }

    const survey_metadata& metadata() const override { return d_metadata; }

    void read(index trace, float* values) override
    {
        if (trace < 0 || trace >= d_metadata.traces ||
            segy_readtrace(d_file.get(), int(trace), d_bytes.data(), d_first_trace_byte,
                           int(d_bytes.size())) != SEGY_OK)
            reject(d_path, "cannot be read at trace ", trace);
        if (d_format.fetched_as == SEGY_IBM_FLOAT_4_BYTE)
            segy_to_native(SEGY_IBM_FLOAT_4_BYTE, d_metadata.samples, d_bytes.data());
        d_format.encoding.decode(d_bytes.data(), d_metadata.samples, values);
    }

private:
    //! Format codes are below 256, so the byte that is zero tells the byte order.
    void read_binary_header()
    {
        const file_part headers(d_path, "the header", 0, plain_header_bytes);
        const auto as_little = headers.at<std::uint16_t>(SEGY_BIN_FORMAT - 1);
        const bool is_little = as_little < 256;
        const int code = is_little ? as_little : boost::endian::endian_reverse(as_little);
        const auto found = encodings().find(code);
        if (found == encodings().end())
            reject(d_path, "the sample format code is ", code,
                   ", but must be 1, 2, 3, 5, 8, 10, 11 or 16");
        d_format = found->second;
        if (segy_set_format(d_file.get(),
                            d_format.fetched_as | (is_little ? SEGY_LSB : SEGY_MSB)) !=
                SEGY_OK ||
            segy_binheader(d_file.get(), d_header.bytes.data()) != SEGY_OK)
            reject(d_path, "the header cannot be read");
    }

    std::uint64_t bytes_per_trace(index samples) const
    {
        return SEGY_TRACE_HEADER_SIZE + samples * d_format.encoding.bytes_per_sample;
    }

    bool fills_file(long first_trace_byte, index samples) const
    {
        const std::uint64_t bytes = fs::file_size(d_path);
        return first_trace_byte >= plain_header_bytes &&
               bytes > std::uint64_t(first_trace_byte) &&
               (bytes - first_trace_byte) % bytes_per_trace(samples) == 0;
    }

    long first_trace_byte() const
    {
        const long declared = segy_trace0(d_header.bytes.data());
        // Before revision 1 the count of extended headers was free for any use.
        if (d_header[SEGY_BIN_SEGY_REVISION] == 0 &&
            !fills_file(declared, d_header.as_unsigned(SEGY_BIN_SAMPLES)))
            return plain_header_bytes;
        if (declared < plain_header_bytes)
            reject(d_path, "the number of extended text headers is ",
                   d_header[SEGY_BIN_EXT_HEADERS], ", but must be 0 or more");
        return declared;
    }

    //! Either header may omit the number, or keep it from before traces were cut.
    int samples_in_trace() const
    {
        const int of_file = d_header.as_unsigned(SEGY_BIN_SAMPLES);
        const int of_trace = header_of(0).as_unsigned(SEGY_TR_SAMPLE_COUNT);
        if (of_file == 0 || of_trace == 0 || of_file == of_trace)
            return std::max(of_file, of_trace);
        const bool file_is_right = fills_file(d_first_trace_byte, of_file);
        if (file_is_right == fills_file(d_first_trace_byte, of_trace))
            reject(d_path, "the file's header gives ", of_file,
                   " samples in a trace, but the first trace's gives ", of_trace);
        return file_is_right ? of_file : of_trace;
    }

    void find_traces()
    {
        d_first_trace_byte = first_trace_byte();
        d_metadata.samples = checked_samples(d_path, "the number of samples in a trace",
                                             samples_in_trace());
        count_traces(d_metadata, d_path, d_first_trace_byte,
                     bytes_per_trace(d_metadata.samples));
        checked_count(d_path, "the number of traces", double(d_metadata.traces), 1,
                      std::numeric_limits<int>::max());
        d_bytes.resize(d_metadata.samples * d_format.encoding.bytes_per_sample);
        const int first_length = header_of(0)[SEGY_TR_SAMPLE_COUNT];
        if (first_length != 0 &&
            header_of(d_metadata.traces - 1)[SEGY_TR_SAMPLE_COUNT] != first_length)
            reject(d_path, "the traces differ in their number of samples, but must all "
                           "have the same");
    }

    //! The standard's microseconds are too coarse, so radars export picoseconds.
    void find_interval()
    {
        const int of_file = d_header.as_unsigned(SEGY_BIN_INTERVAL);
        const int of_trace = header_of(0).as_unsigned(SEGY_TR_SAMPLE_INTER);
        // RGPR gives the file's header the whole window, in nanoseconds.
        d_metadata.dt_ns = checked_interval(
            d_path, "the header", (of_trace != 0 ? of_trace : of_file) / 1000.0);
        if (of_file != 0 && of_trace != 0 && of_file != of_trace)
            add_note(d_metadata, "the first trace's header gives a sample interval of ",
                     of_trace, " ps, which is used, but the file's gives ", of_file);
    }

    trace_header header_of(index trace) const
    {
        trace_header header;
        if (segy_traceheader(d_file.get(), int(trace), header.bytes.data(),
                             d_first_trace_byte, int(d_bytes.size())) != SEGY_OK)
            reject(d_path, "has only ", fs::file_size(d_path),
                   " bytes, and ends before the samples of trace ", trace);
        return header;
    }

    line_spacing spacing_by(const coordinates& positions) const
    {
        return measure_spacing(d_metadata.traces, [&](index from, index to) {
            return positions.metres_between(header_of(from), header_of(to));
        });
    }

    void find_spacing()
    {
        const trace_header first = header_of(0);
        if (first[SEGY_TR_COORD_UNITS] == degrees_minutes_seconds) {
            add_note(d_metadata,
                     "coordinates in degrees, minutes and seconds are not read");
            return;
        }
        const int scalar = first[SEGY_TR_SOURCE_GROUP_SCALAR];
        const double metres = d_header[SEGY_BIN_MEASUREMENT_SYSTEM] == measured_in_feet
                                  ? metres_per_foot
                                  : 1;
        for (coordinates positions :
             { coordinates{ SEGY_TR_SOURCE_X, SEGY_TR_SOURCE_Y, false, metres },
               coordinates{ SEGY_TR_GROUP_X, SEGY_TR_GROUP_Y, false, metres },
               coordinates{ SEGY_TR_CDP_X, SEGY_TR_CDP_Y, false, metres } }) {
            line_spacing spacing = spacing_by(positions);
            if (spacing.mean == 0)
                continue;
            // Some exports leave out the minus sign that makes the scalar a divisor.
            if (scalar > 1 && spacing.mean > widest_radar_spacing_m) {
                add_note(d_metadata, "the coordinate scalar ", scalar,
                         " is taken as a divisor; as a factor it would put the traces ",
                         spacing.mean, " m apart");
                positions.always_divide = true;
                spacing = spacing_by(positions);
            }
            set_spacing(d_metadata, "the coordinates", spacing.mean);
            if (d_metadata.dx_m && !spacing.is_even)
                add_note(d_metadata,
                         "the traces are not evenly spaced; dx_m is their mean spacing");
            return;
        }
    }

    const fs::path d_path;
    const std::unique_ptr<segy_file, int (*)(segy_file*)> d_file;
    survey_metadata d_metadata;
    binary_header d_header;
    segy_encoding d_format{};
    long d_first_trace_byte = 0;
    std::vector<unsigned char> d_bytes;
};

} // namespace

std::unique_ptr<survey_reader> open_segy(const fs::path& path, index /*channel*/)
{
    return std::make_unique<segy_reader>(path);
}

} // namespace gr::clutter::io
