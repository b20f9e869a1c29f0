// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/io/calibration_file.h>

#include "io/files.h"
#include "io/json_file.h"

#include <boost/math/constants/constants.hpp>

#include <cstring>
#include <fstream>
#include <iomanip>

namespace gr::clutter::io {

namespace {

namespace fs = std::filesystem;
using boost::math::double_constants::degree;

constexpr const char* format_name = "gr-clutter calibration";
constexpr int format_version = 1;

} // namespace

array::channel_calibration read_calibration(const fs::path& path)
{
    const json file = read_json(path, 1);
    const json& name = field(file, "format");
    if (!name.is_string() || !boost::iequals(name.get<std::string>(), format_name))
        reject(path, "is not a calibration: its format must be ",
               std::quoted(format_name));
    if (field(file, "version") != format_version)
        reject(path, "is not of version ", format_version,
               " (a number, without quotes), the latest that this release reads");
    const json& channels = field(file, "channels");
    if (!channels.is_array() || channels.empty())
        reject(path, "has no list of channels");

    auto calibration = array::channel_calibration::ideal(core::index(channels.size()));
    for (core::index i = 0; i < calibration.gains.size(); ++i) {
        const auto number = [&](const char* key, double most) {
            const json& value = field(channels[i], key);
            if (!value.is_number() || std::abs(value.get<double>()) > most)
                reject(path, "channel ", i, " needs a number within ", most, " for ",
                       key);
            return value.get<double>();
        };
        calibration.gains[i] = std::polar(std::pow(10, number("gain_db", 290) / 20),
                                          number("phase_deg", 1e6) * degree);
        const double delay = number("delay", array::channel_calibration::most_delay);
        if (delay != std::floor(delay))
            reject(path, "the delay of channel ", i,
                   " must be a whole number of samples");
        calibration.delays[i] = static_cast<core::index>(delay);
    }
    if (const json& frequency = field(file, "frequency_hz"); !frequency.is_null()) {
        if (!frequency.is_number())
            reject(path, "frequency_hz must be a number or null");
        calibration.frequency = frequency.get<double>();
    }
    return calibration;
}

void write_calibration(const fs::path& path,
                       const array::channel_calibration& calibration)
{
    nlohmann::ordered_json file = { { "format", format_name },
                                    { "version", format_version },
                                    { "frequency_hz",
                                      calibration.frequency
                                          ? nlohmann::ordered_json(*calibration.frequency)
                                          : nullptr } };
    for (core::index i = 0; i < calibration.gains.size(); ++i)
        file["channels"].push_back(
            { { "gain_db", 20 * std::log10(std::abs(calibration.gains[i])) },
              { "phase_deg", std::arg(calibration.gains[i]) / degree },
              { "delay", calibration.delays[i] } });

    if (fs::exists(path) && !fs::is_regular_file(path))
        reject(path, "is not a plain file");
    const fs::path target = fs::weakly_canonical(path);
    const fs::path unfinished = fs::path(target) += ".unfinished";
    std::ofstream stream(unfinished);
    stream << file.dump(2) << '\n';
    stream.close();
    std::error_code error(stream ? 0 : errno, std::generic_category());
    if (stream)
        fs::rename(unfinished, target, error);
    if (!stream || error) {
        const std::string cause = error.message();
        fs::remove(unfinished, error);
        reject(path, "cannot be written: ", cause);
    }
}

} // namespace gr::clutter::io
