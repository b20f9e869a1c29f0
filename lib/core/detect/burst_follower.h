// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/anmf.h>

#include <vector>

namespace gr::clutter::core {

/*!
 * Keeps a target that lasts from training itself away.
 *
 * After a clear hit, its steering vector is also tested against the training from before
 * it, for as long as that mostly gives hits: its guard grows with the burst. The other
 * vectors go on adapting, so a jammer that comes on hides nothing.
 */
template <class T>
class burst_follower
{
public:
    struct hit {
        index cell;
        index id;
        double margin; //!< As margin() gives it.
    };

    burst_follower(matrix_in<T> steering, const anmf_options& options);

    /*!
     * Adds the hits of the bursts that are under way, and looks for new ones.
     * \param training What gave the statistics and thresholds of these cells.
     */
    void follow(index first,
                matrix_in<T> cells,
                matrix_in<double> statistics,
                const Eigen::ArrayXd& thresholds,
                matrix_in<T> training,
                std::vector<hit>& hits);

private:
    struct burst {
        index id;
        anmf<T> detector;
        index start;
        index credit; //!< Hits add to it, and misses take from it.
    };

    matrix<T> d_steering;
    anmf_options d_options;
    std::vector<burst> d_bursts;
};

} // namespace gr::clutter::core
