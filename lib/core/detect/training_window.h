// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/detect/snapshot_history.h"
#include "core/detect/training_span.h"

#include <gnuradio/clutter/core/detector_stream.h>

namespace gr::clutter::core {

//! Holds a detector's cells, and picks the snapshots that train each group of them.
template <class T>
class training_window
{
public:
    training_window(index dim,
                    index length,
                    const training_options& options,
                    index batch);

    //! The most cells that have to be held before the first of them is tested.
    index most_lag() const;

    snapshot_history<T>& cells() { return d_cells; }

    //! Room for the training stream to catch up with the cell at `position`.
    matrix_out<T> stream_space(index position);
    bool stream_lags(index position) const
    {
        return d_stream.end() < position + d_options.lead;
    }
    snapshot_history<T>& stream() { return d_stream; }

    enum class outcome {
        wait,    //!< Later cells have to come first.
        warm_up, //!< There are not enough snapshots yet.
        refit,   //!< snapshots() has changed.
    };
    struct plan {
        outcome action;
        index until = 0; //!< The first cell that needs a new plan.
    };

    /*!
     * \param no_more_cells    Nothing follows the cells that are held.
     * \param no_more_training The training stream has ended.
     * \param interval         The cells that are to share the fit, at most a window.
     */
    plan plan_for(index cell, bool no_more_cells, bool no_more_training, index interval);

    //! Drops every other one of snapshots(), and fills up from later cells at their
    //! spacing.
    void thin();
    void stop_thinning() { d_stride = 1; }
    //! The cells from one of snapshots() to the next.
    index stride() const { return d_stride; }

    //! In the order of their arrival.
    const matrix<T>& snapshots() const { return d_chosen; }

    //! Lets go of what no cell from `cell` on will need.
    void release(index cell) { d_cells.drop_before(cell - d_look_back); }

private:
    plan latest_before(const snapshot_history<T>& history,
                       index end,
                       index cell,
                       index interval);
    plan around(index cell, bool no_more_cells, index interval);
    plan gather(index cell);

    const index d_length;
    const training_options d_options;
    const index d_look_back;
    snapshot_history<T> d_cells;
    snapshot_history<T> d_stream;
    matrix<T> d_chosen;
    index d_stride = 1;
    index d_gathered = 0;
};

} // namespace gr::clutter::core
