// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/detect/training_window.h"

#include "core/detect/constants.h"

#include <limits>

namespace gr::clutter::core {

template <class T>
training_window<T>::training_window(index dim,
                                    index length,
                                    const training_options& options,
                                    index batch)
    : d_length(length),
      d_options(options),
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
    const index interval =
        d_options.refit_interval > 0 ? d_options.refit_interval : d_length;
    if (d_options.mode == training_mode::guarded)
        return 2 * (d_look_back + interval) + chosen::longest_first_burst;
    return d_options.mode == training_mode::both_sides ? d_look_back + interval + 1 : 0;
}

template <class T>
matrix_out<T> training_window<T>::stream_space(index position)
{
    d_stream.drop_before(d_stream.end() - d_length - d_options.guard);
    return d_stream.space(std::max<index>(0, position + d_options.lead - d_stream.end()));
}

template <class T>
auto training_window<T>::plan_for(index cell,
                                  bool no_more_cells,
                                  bool no_more_training,
                                  index interval) -> plan
{
    if (d_stride > 1)
        return gather(cell);
    if (d_options.mode == training_mode::both_sides ||
        d_options.mode == training_mode::guarded)
        return around(cell, no_more_cells, interval);
    if (d_options.mode != training_mode::stream)
        return latest_before(d_cells, cell, cell, interval);
    if (no_more_training) {
        const index end = d_stream.end();
        d_chosen = d_stream.range(std::max(d_stream.begin(), end - d_length), end);
        return { outcome::refit, std::numeric_limits<index>::max() };
    }
    return latest_before(d_stream, d_stream.end(), cell, interval);
}

template <class T>
auto training_window<T>::latest_before(const snapshot_history<T>& history,
                                       index end,
                                       index cell,
                                       index interval) -> plan
{
    const index first = end - d_options.guard - d_length;
    if (first < history.begin())
        return { outcome::warm_up, cell + history.begin() - first };
    d_chosen = history.range(first, first + d_length);
    return { outcome::refit, cell + interval };
}

template <class T>
auto training_window<T>::around(index cell, bool no_more_cells, index interval) -> plan
{
    const two_sided_window window({ d_cells.begin(), d_cells.end() },
                                  { cell, cell + interval }, d_length, d_options.guard,
                                  d_options.mode == training_mode::guarded);
    if (window.wants_later_cells && !no_more_cells)
        return { outcome::wait };

    const auto [before, after] = std::pair(window.before, window.after);
    d_chosen.resize(d_cells.all().rows(), before.size() + after.size());
    d_chosen.leftCols(before.size()) = d_cells.range(before.begin, before.end);
    if (after.size() > 0)
        d_chosen.rightCols(after.size()) = d_cells.range(after.begin, after.end);
    return { outcome::refit, cell + interval };
}

template <class T>
void training_window<T>::thin()
{
    d_stride *= 2;
    d_gathered = 0;
    for (index k = (d_length - 1) % 2; k < d_length; k += 2)
        d_chosen.col(d_gathered++) = d_chosen.col(k);
}

template <class T>
auto training_window<T>::gather(index cell) -> plan
{
    d_chosen.col(d_gathered++) = d_cells.range(cell - 1, cell);
    return { d_gathered < d_length ? outcome::warm_up : outcome::refit, cell + d_stride };
}

template class training_window<double>;
template class training_window<complex>;

} // namespace gr::clutter::core
