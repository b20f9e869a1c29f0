// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/types.h>

namespace gr::clutter::core {

/*!
 * A breaking wave lifts a run of Doppler bins for several cells, faster than any fit can
 * follow. A target lifts one or two bins. So where the scores around one are high, they
 * set its level, as in an ordered-statistic CFAR.
 */
class spike_guard
{
public:
    //! \param steering Columns of unit length, in the order of their Doppler or angle.
    template <class T>
    explicit spike_guard(const matrix<T>& steering);

    void forget() { d_recent.setOnes(); }
    /*!
     * \param scores    One cell's, with a mean of 1 in clutter.
     * \param uses_past Whether the cells before it may set its levels too.
     */
    void apply(Eigen::ArrayXd& scores, bool uses_past);

private:
    //! From a vector to the next that is resolved from it; 0 if the bank has too few.
    index d_step = 0;
    Eigen::ArrayXd d_recent;
    Eigen::ArrayXd d_raw;
};

} // namespace gr::clutter::core
