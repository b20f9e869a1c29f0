// SPDX-License-Identifier: GPL-3.0-or-later

#include "io/recordings/stored_file.h"

#include "io/files.h"

#include <archive.h>
#include <archive_entry.h>

namespace gr::clutter::io {

namespace {

namespace fs = std::filesystem;

constexpr int most_members = 1 << 16;
constexpr std::size_t block_bytes = 1 << 16;

[[noreturn]] void reject_archive(const fs::path& path, archive* reader)
{
    const char* cause = archive_error_string(reader);
    reject(path, "not a whole tar or zip archive: ",
           cause != nullptr ? cause : "it is cut short");
}

std::shared_ptr<archive> open_archive(const fs::path& path)
{
    std::shared_ptr<archive> reader(archive_read_new(), archive_read_free);
    for (const auto support :
         { archive_read_support_format_tar, archive_read_support_format_zip_seekable,
           archive_read_support_filter_gzip, archive_read_support_filter_xz,
           archive_read_support_filter_bzip2 })
        support(reader.get());
    if (archive_read_open_filename(reader.get(), path.c_str(), block_bytes) != ARCHIVE_OK)
        reject_archive(path, reader.get());
    return reader;
}

//! Null after the last.
archive_entry* next_member(const fs::path& path, archive* reader)
{
    archive_entry* entry = nullptr;
    const int outcome = archive_read_next_header(reader, &entry);
    if (outcome == ARCHIVE_EOF)
        return nullptr;
    // A warning is about a name that the locale cannot spell.
    if (outcome != ARCHIVE_OK && outcome != ARCHIVE_WARN)
        reject_archive(path, reader);
    return entry;
}

} // namespace

stored_file file_on_disk(const fs::path& path)
{
    if (!fs::is_regular_file(path))
        reject(path, "no such file");
    return { path, path, fs::file_size(path), std::nullopt, {} };
}

std::vector<stored_file> archive_members(const fs::path& path, int most_text_mib)
{
    const auto reader = open_archive(file_on_disk(path).path);
    std::uint64_t text_room = std::uint64_t(most_text_mib) << 20U;
    std::vector<stored_file> members;
    for (int number = 0; archive_entry* entry = next_member(path, reader.get());
         ++number) {
        if (number == most_members)
            reject(path, "holds more than the limit of ", most_members, " files");
        const char* spelled = archive_entry_pathname(entry);
        const fs::path name = spelled != nullptr ? spelled : "";
        // macOS adds a namesake with this prefix for each file's attributes.
        if (archive_entry_filetype(entry) != AE_IFREG ||
            boost::starts_with(name.filename().string(), "._"))
            continue;
        stored_file& member = members.emplace_back(
            stored_file{ path, path / name.relative_path().lexically_normal(),
                         std::uint64_t(archive_entry_size(entry)), number, "" });
        const std::string extension = lower_extension(name);
        if (extension != ".sigmf-meta" && extension != ".sigmf-collection")
            continue;
        if (member.bytes > text_room)
            reject(path, "its metadata is larger than the limit of ", most_text_mib,
                   " MiB");
        text_room -= member.bytes;
        member.text.resize(member.bytes);
        if (archive_read_data(reader.get(), member.text.data(), member.bytes) !=
            la_ssize_t(member.bytes))
            reject_archive(path, reader.get());
    }
    return members;
}

byte_reader::byte_reader(stored_file file)
    : d_file(std::move(file)),
      d_stream(open_file(d_file.path))
{
}

bool byte_reader::fill(std::vector<unsigned char>& bytes, std::uint64_t first_byte)
{
    if (!d_file.member)
        return io::fill(bytes, d_stream, first_byte);
    if (!d_archive || first_byte < d_next_byte) {
        d_archive = open_archive(d_file.path);
        d_next_byte = 0;
        for (int number = 0; number <= *d_file.member; ++number) {
            if (next_member(d_file.path, d_archive.get()) == nullptr)
                return false;
        }
    }
    std::vector<unsigned char> skipped;
    while (d_next_byte < first_byte) {
        skipped.resize(std::min<std::uint64_t>(first_byte - d_next_byte, block_bytes));
        if (!unpack(skipped.data(), skipped.size()))
            return false;
    }
    return unpack(bytes.data(), bytes.size());
}

bool byte_reader::unpack(unsigned char* bytes, std::size_t count)
{
    d_next_byte += count;
    return archive_read_data(d_archive.get(), bytes, count) == la_ssize_t(count);
}

} // namespace gr::clutter::io
