// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/types.h>

namespace gr::clutter::core {

/*!
 * Replaces each statistic t by 1 - the geometric mean of 1 - t over the latest cells.
 * That is the likelihood ratio when each cell has its own power and its own target
 * amplitude. Cells before the first count as 0.
 */
class integrator
{
public:
    integrator(index tests, index length)
        : d_terms(Eigen::ArrayXXd::Zero(tests, length)),
          d_sums(Eigen::ArrayXd::Zero(tests))
    {
    }

    void restart()
    {
        if (std::exchange(d_cells, 0) > 0) {
            d_terms.setZero();
            d_sums.setZero();
        }
    }

    //! A bad cell, whose statistics are all 0, keeps them.
    void apply(matrix_out<double> statistics)
    {
        for (auto cell : statistics.colwise()) {
            auto term = d_terms.col(d_cells++ % d_terms.cols());
            d_sums -= term;
            term = (1 - cell.array()).max(1e-15).log();
            d_sums += term;
            if (!cell.isZero(0))
                cell = 1 - (d_sums.min(0) / double(d_terms.cols())).exp();
        }
    }

private:
    Eigen::ArrayXXd d_terms;
    Eigen::ArrayXd d_sums;
    index d_cells = 0;
};

} // namespace gr::clutter::core
