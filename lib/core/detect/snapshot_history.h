// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/types.h>

#include <algorithm>

namespace gr::clutter::core {

//! The latest snapshots of a stream, side by side in memory and addressed by position.
template <class T>
class snapshot_history
{
public:
    //! \param capacity The most snapshots that are kept at once, plus room for new ones.
    snapshot_history(index dim, index capacity) : d_values(dim, capacity) {}

    index begin() const { return d_begin; }
    index end() const { return d_end; }
    index size() const { return d_end - d_begin; }

    //! The snapshots from position `first` up to `last`, which is left out.
    auto range(index first, index last) const
    {
        return d_values.middleCols(first - d_origin, last - first);
    }
    auto all() const { return range(d_begin, d_end); }

    //! Room for up to `most` new snapshots, of which grow() then keeps some.
    matrix_out<T> space(index most)
    {
        if (d_end - d_origin == d_values.cols() || size() == 0) {
            if (d_begin > d_origin)
                std::copy_n(all().data(), all().size(), d_values.data());
            d_origin = d_begin;
        }
        const index used = d_end - d_origin;
        return d_values.middleCols(used, std::min(most, d_values.cols() - used));
    }
    void grow(index count) { d_end += count; }

    void drop_before(index position) { d_begin = std::clamp(position, d_begin, d_end); }
    void clear() { d_begin = d_end; }

private:
    matrix<T> d_values;
    index d_origin = 0; //!< The position of column 0.
    index d_begin = 0;
    index d_end = 0;
};

} // namespace gr::clutter::core
