// SPDX-License-Identifier: GPL-3.0-or-later

#include "io/length_units.h"

#include <boost/algorithm/string.hpp>

#include <map>
#include <set>
#include <vector>

namespace gr::clutter::io {

std::optional<double> metres_in(const std::string& word)
{
    constexpr double foot = metres_per_foot;
    static const std::map<std::string, double> units = {
        { "m", 1 },
        { "meter", 1 },
        { "km", 1000 },
        { "cm", 0.01 },
        { "centimeter", 0.01 },
        { "mm", 0.001 },
        { "millimeter", 0.001 },
        { "in", foot / 12 },
        { "inch", foot / 12 },
        { "inche", foot / 12 },
        { "ft", foot },
        { "foot", foot },
        { "feet", foot },
    };
    const auto found = units.find(boost::replace_first_copy(
        word.size() > 3 ? boost::trim_right_copy_if(word, boost::is_any_of("s")) : word,
        "metre", "meter"));
    return found == units.end() ? std::nullopt : std::optional(found->second);
}

bool is_unsupported_unit(const std::string& word)
{
    static const std::set<std::string> units = {
        "um", "nm", "dm", "mil", "mils", "yd", "wl", "wavelength", "wavelengths", "lambda"
    };
    return units.count(word) > 0;
}

std::optional<std::string> stated_unit(std::string text)
{
    boost::to_lower(text);
    for (const char* bracket : { "(", "[" })
        boost::replace_all(text, bracket, " in ");
    boost::trim_if(text, !boost::is_alnum());
    std::vector<std::string> words;
    boost::split(words, text, !boost::is_alnum(), boost::token_compress_on);

    const auto is_number = [&](std::size_t i) {
        return i < words.size() && boost::is_digit()(words[i][0]);
    };
    for (std::size_t i = 0; i < words.size(); ++i) {
        const std::string& word = words[i];
        const bool is_last = i + 1 == words.size();
        const bool is_announced =
            i > 0 && (words[i - 1] == "in" || boost::starts_with(words[i - 1], "unit"));
        if (is_unsupported_unit(word) && is_announced && !is_number(i + 1))
            return word;
        const bool follows_number = i > 0 && is_number(i - 1);
        // These are everyday words as well.
        const bool is_word = (word == "in" && !is_last) ||
                             (word == "foot" && !is_announced) ||
                             (word == "ft" && !is_announced && !is_last);
        if (metres_in(word).value_or(1) != 1 && !follows_number && !is_word)
            return word;
    }
    return std::nullopt;
}

} // namespace gr::clutter::io
