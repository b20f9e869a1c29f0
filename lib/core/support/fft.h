// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/types.h>

#define EIGEN_FFTW_DEFAULT
#include <unsupported/Eigen/FFT>

namespace gr::clutter::core {

//! FFTW behind Eigen's interface. It keeps a plan for each size that it has met.
class fft : public Eigen::FFT<double>
{
public:
    fft()
    {
        [[maybe_unused]] static const bool once = (fftw_make_planner_thread_safe(), true);
    }
    //! A plan has one owner, so a copy makes its own.
    fft(const fft& /*other*/) : fft() {}
    fft& operator=(const fft& /*other*/) { return *this; }
};

//! The least size from `size` on that has no large prime factor, which would slow an FFT.
inline index fast_fft_size(index size)
{
    for (size = std::max<index>(size, 1);; ++size) {
        index rest = size;
        for (const index prime : { 2, 3, 5, 7, 11, 13 }) {
            while (rest % prime == 0)
                rest /= prime;
        }
        if (rest == 1)
            return size;
    }
}

} // namespace gr::clutter::core
