// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace gr::clutter::io {

//! A finite number with a decimal point or a decimal comma, and nothing else.
std::optional<double> plain_number(std::string text);

struct table_cell {
    std::string text;
    std::optional<double> number;
};

struct table_row {
    std::size_t line;
    bool is_comment;
    std::vector<table_cell> cells; //!< Up to the last that is not empty.

    std::ptrdiff_t numbers() const;
};

struct text_table {
    char separator;
    std::vector<table_row> rows; //!< Those that are not empty.
};

//! Reads a small table of numbers with the separator that gives the most of them.
text_table read_text_table(const std::filesystem::path& path);

} // namespace gr::clutter::io
