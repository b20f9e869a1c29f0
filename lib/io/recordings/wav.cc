// SPDX-License-Identifier: GPL-3.0-or-later

#include "io/files.h"
#include "io/recordings/dataset.h"

#include <boost/endian/conversion.hpp>
#include <sndfile.h>

#include <array>
#include <map>

namespace gr::clutter::io {

namespace {

//! The start of the chunk that SDR programs add: two dates of 16 bytes, and the
//! frequency.
using radio_chunk = std::array<unsigned char, 36>;

std::optional<radio_chunk> radio_chunk_of(SNDFILE* file)
{
    radio_chunk bytes{};
    SF_CHUNK_INFO chunk{ "auxi", 4, bytes.size(), bytes.data() };
    const SF_CHUNK_ITERATOR* place = sf_get_chunk_iterator(file, &chunk);
    if (place == nullptr || sf_get_chunk_data(place, &chunk) != SF_ERR_NO_ERROR)
        return std::nullopt;
    return bytes;
}

std::optional<double> frequency_in(const radio_chunk& chunk)
{
    // SDR Console writes XML there instead, whose second letter is no month.
    const auto month = boost::endian::load_little_u16(&chunk[2]);
    const auto hertz = boost::endian::load_little_u32(&chunk[32]);
    return month <= 12 && hertz > 0 ? std::optional<double>(hertz) : std::nullopt;
}

std::string number_type(int encoding)
{
    const std::map<int, const char*> types = {
        { SF_FORMAT_PCM_U8, "u8" },     { SF_FORMAT_PCM_16, "i16_le" },
        { SF_FORMAT_PCM_24, "i24_le" }, { SF_FORMAT_PCM_32, "i32_le" },
        { SF_FORMAT_DOUBLE, "f64_le" },
    };
    return types.count(encoding) > 0 ? types.at(encoding) : "f32_le";
}

} // namespace

dataset open_wav(const std::filesystem::path& path, bool iq)
{
    SF_INFO header{};
    SNDFILE* opened = sf_open(file_on_disk(path).path.c_str(), SFM_READ, &header);
    if (opened == nullptr)
        reject(path, "not a WAV file that can be read: ", sf_strerror(nullptr));
    const std::shared_ptr<SNDFILE> file(opened, sf_close);
    const int container = header.format & SF_FORMAT_TYPEMASK;
    const int encoding = header.format & SF_FORMAT_SUBMASK;
    if (container != SF_FORMAT_WAV && container != SF_FORMAT_WAVEX &&
        container != SF_FORMAT_RF64 && container != SF_FORMAT_W64)
        reject(path, "is a sound file, but not WAV");

    const std::optional<radio_chunk> radio = radio_chunk_of(opened);
    if (iq && header.channels % 2 != 0)
        reject(path, "has ", header.channels,
               " channels, which are not pairs of I and Q");
    iq = iq || (radio && header.channels % 2 == 0);

    dataset set;
    set.name = path;
    set.facts.format = "WAV";
    set.facts.datatype = (iq ? "c" : "r") + number_type(encoding);
    set.facts.channels = header.channels / (iq ? 2 : 1);
    set.facts.samples = header.frames;
    set.facts.sample_rate = header.samplerate;
    set.captures[0].frequency = radio ? frequency_in(*radio) : std::nullopt;
    // Sound has its zero at 128, but a radio's bytes are its converter's, as in cu8.
    const float half_step = iq && encoding == SF_FORMAT_PCM_U8 ? 0.5F / 128 : 0;
    set.read = [=](std::int64_t first, std::int64_t count, float* values) {
        if (sf_seek(file.get(), first, SEEK_SET) != first ||
            sf_readf_float(file.get(), values, count) != count)
            reject(path, "cannot be read at sample ", first);
        Eigen::ArrayXf::Map(values, count * header.channels) += half_step;
    };
    return set;
}

} // namespace gr::clutter::io
