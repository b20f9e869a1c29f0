// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/detect/training_window.h"

#include "core/detect/constants.h"

#include <limits>

namespace gr::clutter::core {

namespace {

// A short window is chosen for clutter that changes fast, a long one for a fast stream.
index interval_for(index length, const training_options& options)
{
    if (options.refit_interval > 0)
        return options.refit_interval;
    return length <= 64 || options.mode == training_mode::both_sides ? 1 : length / 8;
}

} // namespace

template <class T>
training_window<T>::training_window(index dim,
                                    index length,
                                    const training_options& options,
                                    index batch)
    : d_length(length),
      d_options(options),
      d_interval(interval_for(length, options)),
      d_look_back(options.mode == training_mode::stream ? 0 : length + options.guard),
      d_cells(dim, 2 * d_look_back + batch + most_lag()),
      d_stream(dim,
               options.mode == training_mode::stream
                   ? 2 * (length + options.guard) + batch
                   : 0)
{
}

template <class T>
index training_window<T>::most_lag() const
{
    if (d_options.mode == training_mode::guarded)
        return 2 * (d_look_back + d_interval) + chosen::longest_first_burst;
    return d_options.mode == training_mode::both_sides ? d_look_back + d_interval + 1 : 0;
}

template <class T>
matrix_out<T> training_window<T>::stream_space(index position)
{
    d_stream.drop_before(d_stream.end() - d_length - d_options.guard);
    return d_stream.space(std::max<index>(0, position + d_options.lead - d_stream.end()));
}

template <class T>
auto training_window<T>::plan_for(index cell, bool no_more_cells, bool no_more_training)
    -> plan
{
    if (d_options.mode == training_mode::both_sides ||
        d_options.mode == training_mode::guarded)
        return around(cell, no_more_cells);
    if (d_options.mode != training_mode::stream)
        return latest_before(d_cells, cell, cell);
    if (no_more_training) {
        const index end = d_stream.end();
        d_chosen = d_stream.range(std::max(d_stream.begin(), end - d_length), end);
        return { outcome::refit, std::numeric_limits<index>::max() };
    }
    return latest_before(d_stream, d_stream.end(), cell);
}

template <class T>
auto training_window<T>::latest_before(const snapshot_history<T>& history,
                                       index end,
                                       index cell) -> plan
{
    const index first = end - d_options.guard - d_length;
    if (first < history.begin())
        return { outcome::warm_up, cell + history.begin() - first };
    d_chosen = history.range(first, first + d_length);
    return { outcome::refit, cell + d_interval };
}

template <class T>
auto training_window<T>::around(index cell, bool no_more_cells) -> plan
{
    const two_sided_window window({ d_cells.begin(), d_cells.end() },
                                  { cell, cell + d_interval }, d_length, d_options.guard,
                                  d_options.mode == training_mode::guarded);
    if (window.wants_later_cells && !no_more_cells)
        return { outcome::wait };

    const auto [before, after] = std::pair(window.before, window.after);
    d_chosen.resize(d_cells.all().rows(), before.size() + after.size());
    d_chosen.leftCols(before.size()) = d_cells.range(before.begin, before.end);
    if (after.size() > 0)
        d_chosen.rightCols(after.size()) = d_cells.range(after.begin, after.end);
    return { outcome::refit, cell + d_interval };
}

template class training_window<double>;
template class training_window<complex>;

} // namespace gr::clutter::core
