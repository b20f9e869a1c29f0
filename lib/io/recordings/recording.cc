// SPDX-License-Identifier: GPL-3.0-or-later

#include "io/files.h"
#include "io/recordings/joined_reader.h"

#include <map>
#include <set>

namespace gr::clutter::io {

namespace {

namespace fs = std::filesystem;

//! The datatype of one channel's bare samples, by the names that recorders give them.
std::optional<std::string> bare_datatype(const std::string& extension)
{
    const std::map<std::string, std::set<std::string>> extensions = {
        { "cf32_le", { ".cfile", ".cf32", ".fc32", ".c64" } },
        { "ci16_le", { ".cs16", ".sc16", ".ci16" } },
        { "ci8", { ".cs8", ".sc8", ".ci8" } },
        { "cu8", { ".cu8" } },
    };
    for (const auto& [datatype, names] : extensions) {
        if (names.count(extension) > 0)
            return datatype;
    }
    return std::nullopt;
}

dataset open_bare(const fs::path& path, const std::string& datatype)
{
    dataset set;
    set.name = path;
    set.facts.format = "bare";
    set.facts.datatype = datatype;
    attach_samples(set, file_on_disk(path));
    return set;
}

std::vector<dataset> open_datasets(const fs::path& path, const recording_options& options)
{
    const std::set<std::string> archives = { ".sigmf", ".tar", ".zip", ".gz",
                                             ".tgz",   ".xz",  ".bz2" };
    const std::string extension = lower_extension(path);
    if (extension == ".sigmf-meta" || extension == ".sigmf-data" ||
        find_file(path.string() + ".sigmf-meta"))
        return open_sigmf_pair(path);
    if (extension == ".sigmf-collection")
        return open_sigmf_collection(path);
    if (archives.count(extension) > 0)
        return open_sigmf_archive(path);
    if (extension == ".wav" || extension == ".rf64" || extension == ".w64")
        return { open_wav(path, options.iq) };
    if (extension == ".iqf")
        return { open_iqf(path) };
    if (const auto datatype = bare_datatype(extension))
        return { open_bare(path, *datatype) };
    reject(
        file_on_disk(path).path,
        "not a known kind of recording; bare I/Q samples must be named for their type, "
        "as .cfile (32-bit floats), .cs16, .cs8 or .cu8");
}

} // namespace

std::unique_ptr<recording_reader> open_recording(const std::vector<fs::path>& paths,
                                                 const recording_options& options)
{
    if (paths.empty())
        throw std::invalid_argument("path is an empty list, but must name a recording");
    std::vector<dataset> sets;
    std::set<fs::path> names;
    for (const fs::path& path : paths) {
        for (dataset& set : open_datasets(path, options)) {
            std::error_code unresolved;
            if (!names.insert(fs::weakly_canonical(set.name, unresolved)).second &&
                !unresolved)
                reject(set.name, "is named twice among the antennas' files");
            sets.push_back(std::move(set));
        }
    }
    return join_antennas(align_antennas(std::move(sets)), options.calibration);
}

} // namespace gr::clutter::io
