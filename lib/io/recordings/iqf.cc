// SPDX-License-Identifier: GPL-3.0-or-later

// The frames of HeIMDALL, the firmware of KrakenSDR and KerberosSDR. Each has a header,
// and then the samples of one channel after the other.

#include "io/files.h"
#include "io/recordings/dataset.h"
#include "io/recordings/datatypes.h"
#include "io/trace_file.h"

namespace gr::clutter::io {

namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t header_bytes = 1024;
constexpr std::uint32_t sync_word = 0x2bf7b95a;
constexpr std::uint32_t most_channels = 32;
constexpr std::size_t most_frames = 1 << 20;

struct frame {
    frame(const fs::path& path, std::uint64_t header_byte)
        : first_byte(header_byte + header_bytes)
    {
        const file_part header(path, "a frame's header", header_byte, header_bytes);
        if (header.at<std::uint32_t>(0) != sync_word)
            reject(path, "has no KrakenSDR frame at byte ", header_byte);
        channels = header.at<std::uint32_t>(28);
        frequency = double(header.at<std::uint64_t>(40));
        sample_rate = double(header.at<std::uint64_t>(56));
        samples = header.at<std::uint32_t>(64);
        end_ms = header.at<std::uint64_t>(72);
        number = header.at<std::uint32_t>(84);
        bits = header.at<std::uint32_t>(100);
        is_data = header.at<std::uint32_t>(4) == 0 && samples > 0;
        is_in_sync =
            header.at<std::uint32_t>(236) != 0 && header.at<std::uint32_t>(240) != 0;
        if (samples > 0 &&
            (channels < 1 || channels > most_channels || (bits != 8 && bits != 32)))
            reject(path, "the frame at byte ", header_byte, " has ", channels,
                   " channels of ", bits, " bits, but must have 1 to ", most_channels,
                   " of 8 or 32");
    }

    std::uint64_t byte_of(std::int64_t channel, std::int64_t sample) const
    {
        return first_byte + (channel * samples + sample) * (bits / 4);
    }
    std::uint64_t end_byte() const { return byte_of(channels, 0); }

    //! The host's clock is read, to a millisecond, when the last sample has come.
    std::optional<core::timestamp> time() const
    {
        constexpr std::uint64_t latest_ms = 1ULL << 48U;
        if (end_ms == 0 || end_ms > latest_ms || sample_rate == 0)
            return std::nullopt;
        return core::timestamp{ std::int64_t(end_ms / 1000), 0 } +
               (double(end_ms % 1000) / 1000 - double(samples) / sample_rate);
    }

    bool follows(const frame& earlier) const
    {
        // Only the decimator counts frames, so those from before it all have one number.
        return earlier.end_byte() + header_bytes == first_byte &&
               number - earlier.number <= 1;
    }

    std::uint64_t first_byte;
    std::int64_t first_sample = 0;
    std::int64_t samples;
    double frequency;
    double sample_rate;
    std::uint64_t end_ms;
    std::uint32_t channels;
    std::uint32_t bits;
    std::uint32_t number;
    bool is_data;
    bool is_in_sync;
};

std::vector<frame> data_frames(const stored_file& file, recording_metadata& facts)
{
    std::vector<frame> frames;
    std::uint64_t byte = 0;
    while (byte == 0 || byte + header_bytes <= file.bytes) {
        const frame next(file.path, byte);
        if (next.end_byte() > file.bytes)
            break;
        if (frames.size() == most_frames)
            reject(file.path, "has more than the limit of ", most_frames, " frames");
        frames.push_back(next);
        byte = next.end_byte();
    }
    facts.partial_bytes = file.bytes - byte;

    const std::size_t all = frames.size();
    const bool is_ever_in_sync =
        std::any_of(frames.begin(), frames.end(),
                    [](auto& each) { return each.is_data && each.is_in_sync; });
    const auto is_unfit = [&](const frame& each) {
        return !each.is_data || each.is_in_sync != is_ever_in_sync;
    };
    frames.erase(std::remove_if(frames.begin(), frames.end(), is_unfit), frames.end());
    if (frames.empty())
        reject(file.path, "holds no whole frame of data, and ", all,
               " of calibration or other kinds");
    if (frames.size() < all)
        facts.notes.push_back(words_of(all - frames.size(), " of its ", all,
                                       " frames are not data in sync, and are left out"));
    if (!is_ever_in_sync)
        facts.notes.emplace_back(
            "the receiver does not say that its channels were in sync");
    return frames;
}

struct frame_reader {
    stored_file place;
    std::shared_ptr<byte_reader> file;
    sample_encoding encoding;
    std::vector<frame> frames;

    void operator()(std::int64_t first, std::int64_t count, float* values) const
    {
        const core::index channels = frames[0].channels;
        auto each = first_after(frames, first) - 1;
        for (const std::int64_t end = first + count; first < end;
             first += count, ++each) {
            count = std::min(end, each->first_sample + each->samples) - first;
            std::vector<unsigned char> bytes(2 * count * encoding.bytes_per_sample);
            Eigen::Matrix2Xf parts(2, count);
            for (core::index channel = 0; channel < channels; ++channel) {
                if (!file->fill(bytes,
                                each->byte_of(channel, first - each->first_sample)))
                    reject(place.name, "cannot be read at sample ", first);
                encoding.decode(bytes.data(), 2 * count, parts.data());
                Eigen::MatrixXf::Map(values, 2 * channels, count)
                    .middleRows<2>(2 * channel) = parts;
            }
            values += 2 * channels * count;
        }
    }
};

} // namespace

dataset open_iqf(const fs::path& path)
{
    const stored_file file = file_on_disk(path);
    dataset set;
    recording_metadata& facts = set.facts;
    std::vector<frame> frames = data_frames(file, facts);
    const frame first = frames.front();
    set.name = path;
    facts.format = "KrakenSDR";
    facts.datatype = first.bits == 8 ? "cu8" : "cf32_le";
    facts.channels = first.channels;
    if (first.sample_rate > 1e15)
        reject(path, "its sample rate is ", first.sample_rate,
               ", but must be at most 1e15");
    if (first.sample_rate > 0)
        facts.sample_rate = first.sample_rate;

    set.captures.clear();
    const frame* earlier = nullptr;
    for (frame& each : frames) {
        if (std::tie(each.channels, each.bits, each.sample_rate) !=
            std::tie(first.channels, first.bits, first.sample_rate))
            reject(path, "its channels, bits or sample rate change at byte ",
                   each.first_byte - header_bytes);
        each.first_sample = std::exchange(facts.samples, facts.samples + each.samples);
        const bool follows = earlier != nullptr && each.follows(*earlier);
        if (!follows || each.frequency != earlier->frequency) {
            capture& next = set.captures.emplace_back();
            next.first_sample = each.first_sample;
            next.follows_loss = !follows;
            next.time = follows ? std::nullopt : each.time();
            if (each.frequency > 0)
                next.frequency = each.frequency;
        }
        earlier = &each;
    }
    facts.captures = set.captures.size();
    set.read = frame_reader{ file, std::make_shared<byte_reader>(file),
                             encoding_named(facts.datatype, path), std::move(frames) };
    return set;
}

} // namespace gr::clutter::io
