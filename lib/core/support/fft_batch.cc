// SPDX-License-Identifier: GPL-3.0-or-later

#include "core/support/fft_batch.h"

#include <fftw3.h>

namespace gr::clutter::core {

fft_batch::fft_batch(index size, index count, direction way, series_layout input_layout)
    : d_size(size),
      d_count(count),
      d_layout(input_layout),
      d_input(hwy::AllocateAligned<complex32>(size * count)),
      d_output(hwy::AllocateAligned<complex32>(size * count)),
      d_plan(nullptr, fftwf_destroy_plan)
{
    [[maybe_unused]] static const bool once = (fftwf_make_planner_thread_safe(), true);
    if (!d_input || !d_output)
        throw std::bad_alloc();
    input().setZero();
    const auto axis = [](index length, index input_step, index output_step) {
        return fftwf_iodim64{ std::ptrdiff_t(length), std::ptrdiff_t(input_step),
                              std::ptrdiff_t(output_step) };
    };
    const fftwf_iodim64 along = axis(size, input_layout == columns ? 1 : count, 1);
    const fftwf_iodim64 across = axis(count, input_layout == columns ? size : 1, size);
    // A measured plan would round differently from run to run.
    d_plan.reset(fftwf_plan_guru64_dft(
        1, &along, 1, &across, reinterpret_cast<fftwf_complex*>(d_input.get()),
        reinterpret_cast<fftwf_complex*>(d_output.get()),
        way == forward ? FFTW_FORWARD : FFTW_BACKWARD, FFTW_ESTIMATE));
}

void fft_batch::run() { fftwf_execute(d_plan.get()); }

} // namespace gr::clutter::core
