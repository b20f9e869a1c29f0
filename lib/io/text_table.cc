// SPDX-License-Identifier: GPL-3.0-or-later

#include "io/text_table.h"

#include "io/files.h"
#include "io/length_units.h"

#include <boost/tokenizer.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace gr::clutter::io {

namespace {

//! Not a spreadsheet's error, such as #N/A, nor an element's name, such as #1.
bool is_comment(const std::string& line)
{
    const std::string start = boost::trim_left_copy(line).substr(0, 4);
    const auto errors = { "#DIV", "#N/A", "#NAM", "#NUL", "#NUM", "#REF", "#VAL" };
    return start[0] == '#' && !boost::is_digit()(start[1]) &&
           std::find(errors.begin(), errors.end(), start) == errors.end();
}

//! As in "x (mm)", which spaces would cut in two.
bool is_unit_of_last(const std::string& text, const table_row& row)
{
    const std::string word =
        boost::to_lower_copy(boost::trim_copy_if(text, boost::is_any_of("([])")));
    return boost::is_any_of("([")(text[0]) &&
           (metres_in(word) || is_unsupported_unit(word)) && !row.cells.empty() &&
           !row.cells.back().number && boost::is_alpha()(row.cells.back().text.back());
}

text_table split(const std::vector<std::string>& lines, char separator)
{
    const boost::escaped_list_separator<char> rule("", { separator }, "\"");
    text_table table{ separator, {} };
    for (std::size_t line = 0; line < lines.size(); ++line) {
        table_row row{ line + 1, is_comment(lines[line]), {} };
        for (std::string text : boost::tokenizer(lines[line], rule)) {
            boost::trim(text);
            if (separator == ' ' && is_unit_of_last(text, row))
                row.cells.back().text += ' ' + text;
            else if (separator != ' ' || !(text.empty() || text == "#"))
                row.cells.push_back({ text, plain_number(text) });
        }
        while (!row.cells.empty() && row.cells.back().text.empty())
            row.cells.pop_back();
        // A comment may be the header, as numpy.savetxt writes it, but is never data.
        if (row.is_comment) {
            for (table_cell& cell : row.cells)
                cell.number.reset();
        }
        if (!row.cells.empty())
            table.rows.push_back(std::move(row));
    }
    return table;
}

//! A wrong separator leaves numbers joined, or cuts them at their decimal commas.
std::ptrdiff_t merit(const text_table& table)
{
    std::ptrdiff_t sum = 0;
    for (const table_row& row : table.rows) {
        const auto words =
            std::count_if(row.cells.begin(), row.cells.end(), [](const table_cell& cell) {
                return !cell.number && !cell.text.empty();
            });
        sum += std::max<std::ptrdiff_t>(0, 2 * row.numbers() - words);
    }
    return sum;
}

} // namespace

std::optional<double> plain_number(std::string text)
{
    boost::replace_first(text, "\u2212", "-");
    boost::replace_first(text, ",", ".");
    const char* const end = text.data() + text.size();
    double value = 0;
    const auto [rest, error] =
        std::from_chars(text.data() + (text[0] == '+' ? 1 : 0), end, value);
    if (error != std::errc() || rest != end || !std::isfinite(value))
        return std::nullopt;
    return value;
}

std::ptrdiff_t table_row::numbers() const
{
    return std::count_if(cells.begin(), cells.end(),
                         [](const table_cell& cell) { return cell.number.has_value(); });
}

text_table read_text_table(const std::filesystem::path& path)
{
    std::string contents = read_small_file(path);
    boost::erase_all(contents, "\uFEFF");
    boost::replace_all(contents, "\u00A0", " ");
    boost::replace_all(contents, "\r\n", "\n");
    std::vector<std::string> lines;
    boost::split(lines, contents, boost::is_any_of("\r\n"));

    text_table best = split(lines, ';');
    for (const char separator : { '\t', '|', ',', ' ' }) {
        text_table table = split(lines, separator);
        if (merit(table) > merit(best))
            best = std::move(table);
    }
    return best;
}

} // namespace gr::clutter::io
