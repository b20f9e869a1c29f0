// SPDX-License-Identifier: GPL-3.0-or-later

#include "io/recordings/sigmf.h"

namespace gr::clutter::io {

namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t copied_at_once = 1 << 20;

json to_json(const annotation& box, const sigmf_description& recording)
{
    const dataset& set = recording.set;
    json fields = {
        { "core:sample_start", box.stored_sample + recording.offset },
        { "core:sample_count",
          std::min(box.samples, set.facts.samples - box.stored_sample) },
        { "core:label", box.label },
        { "core:comment", box.comment },
        { "core:generator", "gr-clutter" },
    };
    if (const auto rate = set.facts.sample_rate) {
        const auto next = first_after(set.captures, box.stored_sample);
        const double centre = (next - 1)->frequency.value_or(0);
        fields["core:freq_lower_edge"] = centre + box.lower_edge * *rate;
        fields["core:freq_upper_edge"] = centre + box.upper_edge * *rate;
    }
    return fields;
}

double start_of(const json& box)
{
    const auto start = box.find("core:sample_start");
    return start != box.end() && start->is_number() ? start->get<double>() : 0;
}

template <class Write>
void write_file(const fs::path& path, const Write& write)
{
    std::ofstream file(path, std::ios::binary);
    write(file);
    if (!file.flush())
        reject(path, "cannot be written: ", std::generic_category().message(errno));
}

void place_samples(const stored_file& samples, const fs::path& path)
{
    if (!samples.member) {
        fs::create_symlink(fs::canonical(samples.path), path);
        return;
    }
    write_file(path, [&](std::ofstream& file) {
        byte_reader reader(samples);
        std::vector<unsigned char> bytes;
        for (std::uint64_t done = 0; done < samples.bytes && file; done += bytes.size()) {
            bytes.resize(std::min(samples.bytes - done, copied_at_once));
            if (!reader.fill(bytes, done))
                reject(samples.name, "cannot be read at byte ", done);
            file.write(reinterpret_cast<const char*>(bytes.data()),
                       std::streamsize(bytes.size()));
        }
    });
}

} // namespace

void write_annotated_sigmf(const json& document,
                           const fs::path& name,
                           const stored_file& samples,
                           const fs::path& stem,
                           const std::vector<annotation>& annotations)
{
    const fs::path meta_path = stem.string() + ".sigmf-meta";
    const fs::path data_path = stem.string() + ".sigmf-data";
    for (const fs::path& path : { meta_path, data_path }) {
        if (fs::exists(path))
            reject(path, "exists already");
    }
    sigmf_description recording = read_sigmf_metadata(document, name);
    dataset& set = recording.set;
    attach_samples(set, samples, recording.headers, recording.trailing_bytes);

    const auto list = [&](const char* key) {
        return field(document, key).is_array() ? field(document, key) : json::array();
    };
    json::array_t boxes = list("annotations");
    for (const annotation& box : annotations) {
        if (box.stored_sample < 0 || box.stored_sample >= set.facts.samples)
            reject(name, "has no sample ", box.stored_sample, " to annotate");
        boxes.push_back(to_json(box, recording));
    }
    std::stable_sort(boxes.begin(), boxes.end(), [](const json& a, const json& b) {
        return start_of(a) < start_of(b);
    });

    json global = field(document, "global");
    global["core:datatype"] = set.facts.datatype;
    global.erase("core:collection");
    if (global.contains("core:dataset"))
        global["core:dataset"] = data_path.filename().string();
    const json copy = { { "global", global },
                        { "captures", list("captures") },
                        { "annotations", std::move(boxes) } };
    write_file(meta_path, [&](std::ofstream& file) {
        file << copy.dump(2, ' ', false, json::error_handler_t::replace) << '\n';
    });
    place_samples(samples, data_path);
}

} // namespace gr::clutter::io
