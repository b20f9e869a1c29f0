// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/clutter/core/types.h>

#include <hwy/aligned_allocator.h>

struct fftwf_plan_s;

namespace gr::clutter::core {

using complex32 = std::complex<float>;

/*!
 * Some 32-bit Fourier transforms of one size, by FFTW, on buffers of their own. Neither
 * direction is scaled. The input starts as zeros, and run() leaves it as it is.
 */
class CLUTTER_API fft_batch
{
public:
    enum direction { forward, backward };
    //! Whether each series is a column of the input, or a row, as channels in a stream.
    enum series_layout { columns, rows };
    using buffer = Eigen::Map<matrix<complex32>, Eigen::Aligned64>;

    fft_batch(index size,
              index count,
              direction way = forward,
              series_layout input_layout = columns);

    //! size x count, or count x size if the series are rows.
    buffer input()
    {
        return d_layout == columns ? buffer(d_input.get(), d_size, d_count)
                                   : buffer(d_input.get(), d_count, d_size);
    }
    //! size x count.
    buffer output() { return { d_output.get(), d_size, d_count }; }
    void run();

    index size() const { return d_size; }

private:
    index d_size;
    index d_count;
    series_layout d_layout;
    hwy::AlignedFreeUniquePtr<complex32[]> d_input;
    hwy::AlignedFreeUniquePtr<complex32[]> d_output;
    std::unique_ptr<fftwf_plan_s, void (*)(fftwf_plan_s*)> d_plan;
};

} // namespace gr::clutter::core
