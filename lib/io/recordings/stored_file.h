// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <filesystem>
#include <fstream>
#include <memory>
#include <optional>
#include <vector>

struct archive;

namespace gr::clutter::io {

//! A file on disk, or in an archive there.
struct stored_file {
    std::filesystem::path path; //!< On disk.
    std::filesystem::path name; //!< For a member, the archive's path and its own in it.
    std::uint64_t bytes = 0;
    std::optional<int> member; //!< Its number in the archive.
    std::string text;          //!< Of a member that holds SigMF's metadata.
};

stored_file file_on_disk(const std::filesystem::path& path);

//! The files in a tar or zip archive, compressed or not.
std::vector<stored_file> archive_members(const std::filesystem::path& path,
                                         int most_text_mib);

//! An archive is never unpacked, so going back in one starts from its beginning.
class byte_reader
{
public:
    explicit byte_reader(stored_file file);

    //! False if the file ends first.
    bool fill(std::vector<unsigned char>& bytes, std::uint64_t first_byte);

private:
    bool unpack(unsigned char* bytes, std::size_t count);

    stored_file d_file;
    std::ifstream d_stream;
    std::shared_ptr<archive> d_archive;
    std::uint64_t d_next_byte = 0;
};

} // namespace gr::clutter::io
