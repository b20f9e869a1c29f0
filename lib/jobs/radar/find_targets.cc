// SPDX-License-Identifier: GPL-3.0-or-later

#include <gnuradio/clutter/jobs/radar/front_ends.h>

#include "core/support/require.h"

namespace gr::clutter::radar {

job_result find_targets(const Eigen::Ref<const matrix<sample>>& samples,
                        front_end& front,
                        const radar_options& options,
                        const radar_units& units)
{
    target_finder finder = front.finder(options, units);
    const frame_layout& layout = front.layout();
    require(samples.rows() == layout.channels, "the number of channels", samples.rows(),
            layout.channels);

    job_result result;
    matrix<sample> frame;
    const auto formed = [&](const sample* stored) {
        const bool is_dense = samples.outerStride() == samples.rows();
        if (const auto as_it_is = is_dense ? front.view(stored) : std::nullopt)
            return *as_it_is;
        // One copy of it all is several times quicker than one for each short column.
        if (is_dense)
            frame = matrix<sample>::Map(stored, layout.channels, layout.samples());
        else
            frame = matrix<sample>::Map(stored, layout.channels, layout.samples(),
                                        Eigen::OuterStride<>(samples.outerStride()));
        return front.form(frame);
    };
    for (index number = 0; number < samples.cols() / layout.samples(); ++number) {
        const auto [burst, bad_samples, flags] =
            formed(samples.col(number * layout.samples()).data());
        for (const detection& found : finder.search(burst))
            result.add(found, number * burst.shape.cells + found.cell.value_or(0));
        result.status |= flags | finder.picture().status;
        result.status |= bad_samples > 0 ? status::dropped_snapshots : status::ok;
        result.frames += finder.picture().tests > 0 ? 1 : 0;
    }
    return result;
}

} // namespace gr::clutter::radar
