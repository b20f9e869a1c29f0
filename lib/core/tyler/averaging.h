// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/types.h>

//! Averages of a covariance that part coherent sources, such as a signal and its echo.
namespace gr::clutter::core {

//! Spatial smoothing: the mean of the diagonal blocks that have the size of `mean`.
template <class T>
void average_subarrays(matrix_in<T> whole, matrix_out<T> mean)
{
    const index size = mean.rows();
    const index subarrays = whole.rows() - size + 1;
    mean.setZero();
    for (index first = 0; first < subarrays; ++first)
        mean += whole.block(first, first, size, size) / double(subarrays);
}

//! Forward-backward averaging.
template <class T>
void average_with_reversal(matrix_out<T> covariance)
{
    const index last = covariance.rows() - 1;
    for (index col = 0; 2 * col <= last; ++col) {
        for (index row = 0; row <= last; ++row) {
            T& mirrored = covariance(last - row, last - col);
            covariance(row, col) =
                (covariance(row, col) + Eigen::numext::conj(mirrored)) / 2.0;
            mirrored = Eigen::numext::conj(covariance(row, col));
        }
    }
}

//! Both, as far as they are asked for. Without smoothing, `whole` may be `covariance`.
template <class T>
void apply_averages(matrix_in<T> whole, bool forward_backward, matrix_out<T> covariance)
{
    if (whole.data() != covariance.data())
        average_subarrays<T>(whole, covariance);
    if (forward_backward)
        average_with_reversal<T>(covariance);
}

} // namespace gr::clutter::core
