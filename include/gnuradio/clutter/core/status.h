// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

namespace gr::clutter::core {

//! What was wrong with the samples: a set of flags, 0 when all is well.
using status_flags = unsigned;

namespace status {
enum : status_flags {
    ok = 0,
    //! Snapshots that were zero or not finite were left out.
    dropped_snapshots = 1U << 0U,
    //! Snapshots that repeat another, up to a factor, were left out.
    repeated_snapshots = 1U << 1U,
    //! Dead or twin channels, or data without noise. See the reported rank.
    rank_deficient = 1U << 2U,
    //! Too few usable snapshots: the output is zero and nothing is detected.
    no_estimate = 1U << 3U,
    //! The fit stopped short of the tolerance.
    not_converged = 1U << 4U,
    //! No estimate exists at the shrinkage asked for, so a larger one was used.
    shrinkage_raised = 1U << 5U,
    //! The false-alarm rate is outside the range in which it has been verified.
    uncalibrated = 1U << 6U,
    //! Cells under test were zero or not finite, and got a statistic of 0.
    bad_cells = 1U << 7U,
    //! A receiver's calibration failed, or may not be that of this start and frequency.
    stale_calibration = 1U << 8U,
    //! Strong power that no atom or direction explains, such as DC offsets, was left out.
    unexplained_power = 1U << 9U,
    //! The receiver's converters clipped.
    clipped = 1U << 10U,
};
} // namespace status

} // namespace gr::clutter::core
