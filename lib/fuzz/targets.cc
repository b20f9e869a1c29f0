// SPDX-License-Identifier: GPL-3.0-or-later

// libFuzzer's entry to the parser that CLUTTER_FUZZ_TARGET names. A parser may refuse its
// input with std::invalid_argument. What it accepts must keep the promises of its header.

#include <gnuradio/clutter/io/array_positions.h>
#include <gnuradio/clutter/io/calibration_file.h>
#include <gnuradio/clutter/io/sigmf.h>
#include <gnuradio/clutter/io/survey.h>

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <map>
#include <string_view>

namespace {

using namespace gr::clutter;
using bytes = std::string_view;

//! Not std::invalid_argument, so it ends the run.
void expect(bool holds, const char* promise)
{
    if (!holds)
        throw std::logic_error(promise);
}

//! Into the working folder.
std::string save(const char* name, bytes contents)
{
    std::ofstream(name, std::ios::binary) << contents;
    return name;
}

//! An input holds the text, a zero byte, and the samples.
std::string save_pair(const char* text_name, const char* samples_name, bytes input)
{
    const std::size_t end = std::min(input.find('\0'), input.size());
    save(samples_name, input.substr(std::min(end + 1, input.size())));
    return save(text_name, input.substr(0, end));
}

template <class Use>
void expect_accepted(const Use& use)
{
    try {
        use();
    } catch (const std::invalid_argument& refusal) {
        expect(false, refusal.what());
    }
}

bool is_within(const std::optional<double>& value, double least, double most)
{
    return !value || (*value >= least && *value <= most);
}

void read_survey(const std::string& path, core::index channel = 0)
{
    using namespace io::survey_limits;
    const auto reader = io::open_survey(path, channel);
    const io::survey_metadata& facts = reader->metadata();
    expect(facts.samples >= least_samples && facts.samples <= most_samples, "samples");
    expect(is_within(facts.dt_ns, least_dt_ns, most_dt_ns), "dt_ns");
    expect(is_within(facts.dx_m, least_dx_m, most_dx_m), "dx_m");
    std::vector<float> trace(facts.samples);
    expect_accepted([&] {
        reader->read(0, trace.data());
        reader->read(facts.traces - 1, trace.data());
    });
    if (channel + 1 < facts.channels)
        read_survey(path, facts.channels - 1);
}

void read_sigmf(bytes input)
{
    io::sigmf_reader reader(save_pair("a.sigmf-meta", "a.sigmf-data", input));
    const io::sigmf_metadata& facts = reader.metadata();
    expect(facts.captures.front().first_sample == 0, "the first capture");
    for (const io::sigmf_capture& capture : facts.captures) {
        if (capture.time)
            expect(capture.time->seconds >= 0, "a time that rx_time can hold");
    }
    expect(is_within(facts.sample_rate, 1e-6, 1e15), "sample_rate");
    std::vector<float> values(reader.samples() * facts.channels *
                              (reader.is_complex() ? 2 : 1));
    expect_accepted([&] {
        reader.read(0, reader.samples(), values.data());
        reader.read(reader.samples() / 2, reader.samples() / 2, values.data());
    });
}

void read_positions(const std::string& description)
{
    const core::element_positions positions = io::read_array_positions(description);
    expect(positions.cols() >= 1 && positions.cols() <= core::limits::dim, "elements");
    expect(positions.allFinite(), "finite positions");
}

void read_calibration(bytes input)
{
    const array::channel_calibration read = io::read_calibration(save("a.json", input));
    expect(read.gains.allFinite() && read.gains.cwiseInverse().allFinite(),
           "usable gains");
    expect_accepted(
        [&] { read.check(read.gains.size(), array::channel_calibration::most_delay); });
}

const std::map<std::string, std::function<void(bytes)>>& targets()
{
    static const std::map<std::string, std::function<void(bytes)>> by_name = {
        { "dzt", [](bytes input) { read_survey(save("a.dzt", input)); } },
        { "segy", [](bytes input) { read_survey(save("a.sgy", input)); } },
        { "rd3", [](bytes input) { read_survey(save_pair("a.rad", "a.rd3", input)); } },
        { "dt1", [](bytes input) { read_survey(save_pair("a.hd", "a.dt1", input)); } },
        { "sigmf", read_sigmf },
        { "collection",
          [](bytes input) {
              expect(
                  !io::read_sigmf_collection(save("a.sigmf-collection", input)).empty(),
                  "members");
          } },
        { "calibration", read_calibration },
        { "positions", [](bytes input) { read_positions(save("a.csv", input)); } },
        { "array",
          [](bytes input) {
              // Anything else would be taken for a path.
              if (input.substr(0, 4) == "ula:" || input.substr(0, 4) == "uca:")
                  read_positions(std::string(input));
          } },
    };
    return by_name;
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size)
{
    static const char* const name = std::getenv("CLUTTER_FUZZ_TARGET");
    static const auto& target = targets().at(name != nullptr ? name : "");
    try {
        target({ data, size });
    } catch (const std::invalid_argument&) {
        return 0;
    }
    return 0;
}
