// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "block_support.h"

#include <gnuradio/clutter/core/detection.h>

namespace gr::clutter::python {

//! Some fields of detections, packed as the records of a NumPy array. One that is empty
//! is NaN, 0, or no text.
class detection_table
{
public:
    explicit detection_table(const std::vector<std::string>& columns);

    void append(const core::detection& found);
    py::array records() const;

private:
    //! For each field that is a column, in the order of the fields: where it lies.
    std::vector<std::optional<std::size_t>> d_offsets;
    std::vector<std::pair<std::string, std::string>> d_types;
    std::size_t d_row_bytes = 0;
    std::vector<char> d_rows;
};

//! Runs a job without the GIL, and gives its records, its status and its frames.
template <class Job>
py::tuple run_job(const std::vector<std::string>& columns, const Job& job)
{
    detection_table table(columns);
    core::job_result result;
    {
        const py::gil_scoped_release release;
        result = job();
    }
    for (const core::detection& found : result.detections)
        table.append(found);
    return py::make_tuple(table.records(), result.status, result.frames);
}

/*!
 * Gives a block's keywords to its constructor and to the job's function, which takes
 * samples and the names of columns first.
 * \param convert Turns the keywords into the arguments of Block::make() and `search`.
 */
template <class Block,
          class Settings,
          class... Arguments,
          class Search,
          class... Keywords>
void bind_job(py::module_& module,
              block_class<Block>& block,
              const char* function,
              Settings (*convert)(Arguments...),
              Search search,
              const Keywords&... keywords)
{
    block.def(py::init([=](Arguments... given) {
                  return std::apply(Block::make, convert(given...));
              }),
              keywords...);
    module.def(
        function,
        [=](handle samples, const std::vector<std::string>& columns, Arguments... given) {
            return std::apply(
                [&](const auto&... settings) {
                    return search(samples, columns, settings...);
                },
                convert(given...));
        },
        "values"_a, "columns"_a, keywords...);
}

} // namespace gr::clutter::python
