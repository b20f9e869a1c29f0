// SPDX-License-Identifier: GPL-3.0-or-later

#include "io/recordings/sigmf.h"

namespace gr::clutter::io {

namespace {

namespace fs = std::filesystem;

constexpr int most_metadata_mib = 256;
constexpr int most_collection_mib = 1;

//! An archive's members, or null for the files on disk.
using folder = std::shared_ptr<const std::vector<stored_file>>;

stored_file file_in(const folder& members, const fs::path& name, const char* purpose = "")
{
    if (!members) {
        if (const auto path = find_file(name))
            return file_on_disk(*path);
    } else {
        // A collection is at the top of its archive, and its recordings in any folder.
        for (const bool whole_name : { true, false }) {
            const auto spelling = [&](const fs::path& path) {
                return (whole_name ? path : path.filename()).string();
            };
            for (const stored_file& member : *members) {
                if (boost::iequals(spelling(member.name), spelling(name)))
                    return member;
            }
        }
    }
    reject(name, "no such file", purpose);
}

json document_in(const stored_file& file, int most_mib)
{
    if (!file.member)
        return read_json(file.path, most_mib);
    std::istringstream text(file.text);
    return parse_json(text, file.name);
}

dataset open_pair(const folder& members, const fs::path& meta_name)
{
    const stored_file meta = file_in(members, meta_name);
    sigmf_description found =
        read_sigmf_metadata(document_in(meta, most_metadata_mib), meta.name);
    const stored_file data =
        file_in(members, found.data_name, "; it should hold the samples");
    attach_samples(found.set, data, std::move(found.headers), found.trailing_bytes);
    found.set.write_annotated = [meta, data](const auto& stem, const auto& annotations) {
        write_annotated_sigmf(document_in(meta, most_metadata_mib), meta.name, data, stem,
                              annotations);
    };
    return std::move(found.set);
}

std::vector<dataset> open_collection(const folder& members, const stored_file& file)
{
    const json document = document_in(file, most_collection_mib);
    const json& collection = field(document, "collection");
    const json& streams = field(collection, "core:streams");
    if (!streams.is_array() || streams.empty())
        reject(file.name, "has no list core:streams in its section \"collection\"");
    if (core::index(streams.size()) > core::limits::dim)
        reject(file.name, "lists more than the limit of ", core::limits::dim, " streams");
    const sigmf_section section(collection, file.name, "collection");
    require_known_extensions(section);
    const element_geometry geometry = geometry_in(section);

    std::vector<dataset> sets;
    for (const json& stream : streams) {
        // Before SigMF 1.1, a stream was the pair of its name and its hash.
        const json& name =
            stream.is_array() && !stream.empty() ? stream[0] : field(stream, "name");
        if (!name.is_string())
            reject(file.name, "entry ", sets.size() + 1, " of core:streams has no name");
        sets.push_back(open_pair(members, file.name.parent_path() /
                                              (name.get<std::string>() + ".sigmf-meta")));
    }
    sets.front().nominal_geometry = geometry;
    return sets;
}

} // namespace

std::vector<dataset> open_sigmf_pair(const fs::path& path)
{
    const std::string extension = lower_extension(path);
    const bool has_extension = extension == ".sigmf-meta" || extension == ".sigmf-data";
    const fs::path stem = has_extension ? fs::path(path).replace_extension() : path;
    return { open_pair(nullptr, stem.string() + ".sigmf-meta") };
}

std::vector<dataset> open_sigmf_collection(const fs::path& path)
{
    return open_collection(nullptr, file_on_disk(path));
}

std::vector<dataset> open_sigmf_archive(const fs::path& path)
{
    const auto members = std::make_shared<const std::vector<stored_file>>(
        archive_members(path, most_metadata_mib));
    const auto named = [&](const char* extension) {
        std::vector<const stored_file*> files;
        for (const stored_file& member : *members) {
            if (lower_extension(member.name) == extension)
                files.push_back(&member);
        }
        return files;
    };
    const auto collections = named(".sigmf-collection");
    if (collections.size() == 1)
        return open_collection(members, *collections[0]);

    const auto recordings = named(".sigmf-meta");
    if (recordings.empty())
        reject(path, "holds no .sigmf-meta file");
    std::vector<dataset> sets;
    for (const stored_file* meta : recordings) {
        sets.push_back(open_pair(members, meta->name));
        if (recordings.size() > 1 && !sets.back().first_element)
            reject(path, "holds ", recordings.size(), " recordings, such as ",
                   meta->name.stem().string(),
                   ", and no single collection that joins them; unpack it and name one");
    }
    return sets;
}

} // namespace gr::clutter::io
