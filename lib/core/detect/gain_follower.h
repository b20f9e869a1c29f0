// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "core/anmf/constants.h"
#include "core/detect/constants.h"

#include <gnuradio/clutter/core/anmf.h>

#include <utility>

namespace gr::clutter::core {

//! How far apart to sample cells, of which `redundancy` count as an independent one.
inline index sampling_stride(double redundancy)
{
    return std::max<index>(1, index(redundancy / chosen::calibration_redundancy));
}

/*!
 * Scales cells to the level of training that they never enter, so that another receiver
 * gain does not change the false-alarm rate. It measures a sample of the cells, which
 * thins out while nothing changes. See docs/detector.md.
 */
template <class T>
class gain_follower
{
public:
    explicit gain_follower(index dim) : d_sample(dim, chosen::gain_cells) {}

    //! The cells that may pass before the gain can change.
    index cells_until_due() const
    {
        return d_skip + (d_sample.cols() - d_filled - 1) * d_stride + 1;
    }

    Eigen::Ref<const matrix<T>> scaled(matrix_in<T> cells)
    {
        if (d_gain == 1)
            return cells;
        d_scaled.resize(cells.rows(), std::max(d_scaled.cols(), cells.cols()));
        d_scaled.leftCols(cells.cols()) = cells * (1 / std::sqrt(d_gain));
        return d_scaled.leftCols(cells.cols());
    }

    /*!
     * Returns whether the gain has changed.
     * \param cells      From scaled(), and no more than cells_until_due().
     * \param redundancy How many cells count as an independent one.
     */
    bool
    observe(matrix_in<T> cells, anmf<T>& detector, double redundancy, double least_gain)
    {
        for (; d_skip < cells.cols(); d_skip += d_stride)
            d_sample.col(d_filled++) = cells.col(d_skip);
        d_skip -= cells.cols();
        if (d_filled < d_sample.cols())
            return false;

        const std::optional<double> excess = detector.gain_of(
            d_sample, double(d_filled) * std::min(1.0, double(d_stride) / redundancy));
        const double gain = std::max(d_gain * excess.value_or(1), least_gain);
        const bool differs = gain != d_gain;
        const index densest = sampling_stride(redundancy);
        d_stride = differs ? densest
                           : std::clamp(2 * d_stride, densest,
                                        chosen::most_gain_stride * densest);
        d_filled = d_skip = 0;
        // The first sample that differs may straddle the step, or hold a passing burst.
        if (!std::exchange(d_has_differed, differs) || !differs)
            return false;
        d_gain = gain;
        return true;
    }

private:
    matrix<T> d_sample;
    matrix<T> d_scaled;
    index d_filled = 0;
    index d_stride = 1;
    index d_skip = 0; //!< The cells before the next one that is sampled.
    bool d_has_differed = false;
    double d_gain = 1;
};

} // namespace gr::clutter::core
