# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds the sources in one covariance for each window, as if the band were narrow."""
import argparse
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from gnuradio import blocks

from .. import Status, covariance_estimator_c, direction_spectrum_c
from ..results import Array
from ..tables import BEARING_COLUMNS, Table, sources_in, strongest_first, whole_windows
from . import bearing_setup, calibrate, pictures
from .apertures import sources_by_bearing
from .bearing_setup import Finding
from .flowgraph import Flowgraph, PeakSink, check_samples
from .pictures import Scale
from .recordings import Recording

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SHOWN_DB = 30
USUAL_WINDOW = 1024


@dataclass(frozen=True)
class BearingHistory:
    sources: Table
    detections: Table
    spectra: Array
    across: Scale
    up: Scale
    seconds_per_snapshot: float

    def __call__(self, title: str) -> "Figure":
        figure = pictures.new_figure(title)
        axes, side = figure.subplots(1, 2, sharey=True, width_ratios=(5, 1))
        pictures.draw_map(
            axes,
            self.spectra,
            self.across,
            self.up,
            "spectrum (dB under each window's peak)",
            cmap="Greys",
            vmin=max(-SHOWN_DB, min(self.spectra.min(), -3)),
            vmax=0,
        )
        found = strongest_first(self.detections, "power_db")
        shown = slice(None, None, 1 + len(found["index"]) // pictures.MOST_MARKS)
        times = found["index"][shown] * self.seconds_per_snapshot
        pictures.mark(axes, times, found["azimuth_deg"][shown])
        pictures.legend_above(axes)

        has_direction = np.isfinite(self.sources["azimuth_deg"])
        azimuths = self.sources["azimuth_deg"][has_direction]
        levels = self.sources["snr_db"][has_direction]
        floor = min(0, levels.min(initial=0) - 3)
        side.hlines(azimuths, floor, levels, color=pictures.MARK)
        for azimuth in azimuths[np.argsort(-levels)[:10]]:
            side.annotate(
                f"{azimuth:.1f}°", (floor, azimuth), (3, 3), textcoords="offset points"
            )
        side.set(xlabel="dB over the noise", title="sources", ylim=self.up.edges)
        side.set_xlim(left=floor)
        return figure


def search(recording: Recording, settings: argparse.Namespace) -> Finding:
    headings = bearing_setup.headings_for(settings, recording)
    heading = bearing_setup.frame_for(settings, headings)
    positions, carrier = bearing_setup.radio_array(recording, settings)
    if settings.subarray:
        steps = np.diff(positions, axis=0)
        if not np.allclose(steps, steps[0], atol=0.01 * np.abs(steps[0]).max()):
            raise ValueError("--subarray needs a uniform line of elements")
        positions = positions[: settings.subarray]
    steering, azimuths, notes = bearing_setup.steering_for(
        positions, carrier, settings, heading
    )
    length = min(settings.snapshots or USUAL_WINDOW, recording.snapshots)
    estimator = covariance_estimator_c(
        recording.dim,
        length,
        estimator=settings.estimator or "tyler",
        forward_backward=bool(settings.subarray),
        subarray=settings.subarray or 0,
    )
    finder = direction_spectrum_c(steering, settings.method or "music", settings.sources)
    most_windows = recording.snapshots // length + len(recording.segments) + 1
    spectra = PeakSink(
        len(steering), most_windows, width=min(1000, 10**7 // len(steering))
    )

    correction = calibrate.calibrators(settings.calibration, recording.dim)
    graph = Flowgraph()
    graph.chain(
        recording.source(as_complex=True),
        *correction,
        estimator,
        finder,
        blocks.add_const_vff([SHOWN_DB] * len(steering)),  # The sink's floor is 0.
        spectra,
    )
    columns = BEARING_COLUMNS + ["elevation_deg"] * bool(settings.elevation)
    found = graph.collect_detections(finder, most_windows, columns)
    notes += recording.notes
    notes += check_samples(estimator, recording.snapshots, recording.path)
    notes += calibrate.calibration_notes(settings.calibration, correction)
    if finder.status() & Status.UNEXPLAINED_POWER:
        notes.append("a constant that fits no direction was taken for DC offsets")
    is_unbroken = len(recording.segments) == 1
    windows = spectra.live - finder.bad_snapshots()
    if windows == 0:
        raise ValueError(f"{recording.path}: fewer than two channels carry a signal")
    if is_unbroken:
        windows = whole_windows(windows, recording.snapshots, length)

    if headings and heading is None:
        sources = sources_by_bearing(
            found, azimuths[0], windows, headings, recording, length
        )
    else:
        sources = sources_in(found, azimuths[0], windows, length)
    sources = strongest_first(recording.renumbered(sources), "power_db")
    sources["length"] = sources["last_index"] + length - sources["index"]

    rate = recording.sample_rate or 1
    rows = spectra.peaks[: -(-spectra.live // spectra.step)]
    # Each further segment cuts a window short, so the rows are then spread evenly.
    row_samples = (
        spectra.step * length if is_unbroken else recording.snapshots / len(rows)
    )
    row_length = row_samples / rate
    label = "time (s)" if recording.sample_rate else "sample"
    picture = BearingHistory(
        sources,
        found | {"index": found["index"] + length / 2},
        rows.reshape(len(rows), -1, len(azimuths)).max(axis=1) - SHOWN_DB,
        Scale(label, len(rows), row_length / 2, row_length),
        Scale(
            bearing_setup.angle_label(heading),
            len(azimuths),
            azimuths[0],
            azimuths[1] - azimuths[0],
        ),
        1 / rate,
    )
    return Finding(sources, picture, notes)
