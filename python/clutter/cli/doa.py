# SPDX-License-Identifier: GPL-3.0-or-later
"""Find the directions of the sources in an antenna array's recording."""
import argparse
import sys
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from gnuradio import blocks

from .. import _native, arrays, calibrator_c, covariance_estimator_c, direction_spectrum_c
from ..results import Array, Status
from ..tables import BEARING_COLUMNS, Table, sources_in, strongest_first, whole_windows
from . import annotations, array_options, many_files, options, outputs, pictures
from .annotations import Annotations
from .apertures import Headings, sources_by_bearing
from .flowgraph import Flowgraph, PeakSink, check_samples
from .pictures import Scale
from .recordings import Recording, may_be_iq
from .text import path_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SHOWN_DB = 30
#: What --compass holds without a heading.
FROM_RECORDING = ...


@dataclass(frozen=True)
class Result:
    sources: Table
    #: The sources' azimuths in the picture's frame.
    shown_azimuths: Array
    detections: Table
    spectra: Array
    across: Scale
    up: Scale
    seconds_per_snapshot: float
    notes: list[str]
    annotated: list[Annotations]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    array_options.add_antenna_files(parser)
    array_options.add_array(parser)
    array_options.add_sector(parser, "all, or those in front of a line")
    parser.add_argument(
        "--elevation",
        type=float,
        nargs=2,
        metavar=("MIN", "MAX"),
        help="the elevations to search (default: 0)",
    )
    parser.add_argument(
        "--compass",
        type=float,
        nargs="?",
        const=FROM_RECORDING,
        metavar="HEADING",
        help="give compass bearings; HEADING is that of the array's +x"
        " (default: the recording's, or 0)",
    )
    parser.add_argument(
        "--snapshots",
        type=options.positive_count,
        default=1024,
        metavar="K",
        help="samples in a window (default: %(default)s)",
    )
    parser.add_argument(
        "--sources",
        type=options.positive_count,
        metavar="S",
        help="the number of sources (default: estimated in each window)",
    )
    parser.add_argument("--method", choices=["music", "capon", "beam"], default="music")
    parser.add_argument(
        "--estimator",
        choices=["tyler", "sample"],
        default="tyler",
        help="tyler plays down bursts that are short against a window; sample does not",
    )
    parser.add_argument(
        "--subarray",
        type=options.positive_count,
        metavar="L",
        help="part echoes on a uniform line, by smoothing over runs of L elements",
    )
    parser.add_argument(
        "--calibration",
        type=many_files.path_for_workers,
        metavar="FILE",
        help="a calibrator's file to apply",
    )
    many_files.add_scheduler(parser)
    options.add_out(parser)
    annotations.add_annotate(parser)


def run(settings: argparse.Namespace) -> None:
    paths = settings.files
    if settings.array is not None:
        # Workers then need no table of positions.
        settings.array = arrays.array_positions(settings.array)
    outputs.prepare_folder(settings.out)
    if len(paths) == 1 or are_antennas(paths, settings):
        results = [(paths[0], search(paths, settings))]
        paths = paths[:1]
    else:
        results = many_files.work_on_each(search_file, paths, settings)
    if results:
        write(results, settings.out, len(paths))
    if len(results) < len(paths):
        sys.exit(1)


def are_antennas(paths: list[Path], settings: argparse.Namespace) -> bool:
    """By the first that can be read: a bad one among recordings spoils only itself."""
    for path in paths:
        try:
            first = Recording.open(path)
        except (ValueError, OSError):
            continue
        whole = first.reader.array_elements() if first.reader else 0
        given = array_options.given_elements(settings)
        is_part = first.dim < whole and first.dim != given
        return first.dim == 1 or is_part or may_be_iq(first.facts, 1)
    return False


def search_file(path: Path, settings: argparse.Namespace) -> Result:
    return search([path], settings)


def heading_for(settings: argparse.Namespace, headings: Headings) -> float | None:
    """None to search in the array's own frame, as one that turns has to be."""
    if settings.compass is not FROM_RECORDING:
        return None if settings.compass is None else float(settings.compass)
    return None if headings.turns else float(headings.degrees[0]) if headings else 0.0


def steering_for(
    recording: Recording, settings: argparse.Namespace, heading: float | None
) -> tuple[arrays.Steering, Array, list[str]]:
    """The vectors, their azimuths, and a note if the array is ambiguous."""
    known = array_options.positions_for(settings, recording, recording.dim)
    if known is None:
        raise ValueError(
            f"{recording.path}: gives no antenna positions; state them with --array"
        )
    positions, frequency = known, settings.frequency
    if frequency is None:
        frequency = recording.facts.get("frequency")
    if frequency is None:
        raise ValueError(
            f"{recording.path}: gives no frequency; state it with --frequency"
        )
    if not 0 < frequency < np.inf:
        raise ValueError(f"--frequency is {frequency}, but must be above 0")
    if settings.subarray:
        steps = np.diff(positions, axis=0)
        if not np.allclose(steps, steps[0], atol=0.01 * np.abs(steps[0]).max()):
            raise ValueError("--subarray needs a uniform line of elements")
        positions = positions[: settings.subarray]

    broadside = _native.broadside_of(positions)
    usual = (-180.0, 180.0) if broadside is None else (broadside - 90, broadside + 90)
    if heading is not None:
        usual = (
            (0, 360) if usual == (-180, 180) else (heading - usual[1], heading - usual[0])
        )
    wavelengths = (
        np.linalg.norm(np.ptp(positions, axis=0)) * frequency / _native.speed_of_light
    )
    step = np.clip(3 / max(wavelengths, 1), 0.02, 0.5)

    def steer(sector: Any, elevations: Array, step: float) -> Any:
        azimuths = spread("--sector", sector, 360, step)
        with warnings.catch_warnings(record=True) as doubts:
            warnings.simplefilter("always", arrays.AmbiguityWarning)
            vectors = arrays.array_steering(
                positions,
                azimuths,
                frequency,
                elevations,
                compass=heading is not None,
                heading_deg=heading or 0,
                follow_rx_freq=settings.frequency is None,
            )
        return vectors, azimuths, [f"Note: {doubt.message}." for doubt in doubts]

    elevations = np.zeros(1)
    if settings.elevation:
        step *= 4
        elevations = spread("--elevation", settings.elevation, 180, step)
    vectors, azimuths, notes = steer(settings.sector or usual, elevations, step)
    # A source outside the sector is seen inside it through a grating lobe.
    return vectors, azimuths, notes or steer(usual, elevations[:1], 5)[2]


def spread(option: str, limits: Any, widest: float, step: float) -> Array:
    least, most = limits
    if not 0 < most - least <= widest:
        raise ValueError(
            f"{option} is {least:g} to {most:g}, but MAX must be above MIN,"
            f" by at most {widest}; across 0, start below it, as in -30 30"
        )
    count = max(3, round((most - least) / step) + 1)
    return np.array(np.linspace(least, most, count))


def search(paths: list[Path], settings: argparse.Namespace) -> Result:
    elements = array_options.given_elements(settings)
    recording = Recording.open(*paths, channels=elements).cut()
    annotations.check(settings, recording)
    if not recording.is_complex:
        raise ValueError(f"{recording.path}: is real, but directions need I/Q samples")
    headings = Headings(recording)
    heading = heading_for(settings, headings)
    steering, azimuths, notes = steering_for(recording, settings, heading)
    length = min(settings.snapshots, recording.snapshots)
    estimator = covariance_estimator_c(
        recording.dim,
        length,
        estimator=settings.estimator,
        forward_backward=bool(settings.subarray),
        subarray=settings.subarray or 0,
    )
    finder = direction_spectrum_c(steering, settings.method, settings.sources)
    most_windows = recording.snapshots // length + len(recording.segments) + 1
    spectra = PeakSink(
        len(steering), most_windows, width=min(1000, 10**7 // len(steering))
    )

    correction = calibrators(settings.calibration, recording.dim)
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
    if any(block.status() & Status.STALE_CALIBRATION for block in correction):
        notes.append(f"Note: {settings.calibration} was measured at another frequency.")
    is_unbroken = len(recording.segments) == 1
    windows = spectra.live - finder.bad_snapshots()
    if windows == 0:
        raise ValueError(f"{recording.path}: fewer than two channels carry a signal")

    if is_unbroken:
        windows = whole_windows(windows, recording.snapshots, length)

    rate = recording.sample_rate or 1
    rows = spectra.peaks[: -(-spectra.live // spectra.step)]
    # Each further segment cuts a window short, so the rows are then spread evenly.
    row_samples = (
        spectra.step * length if is_unbroken else recording.snapshots / len(rows)
    )
    row_length = row_samples / rate
    label = "time (s)" if recording.sample_rate else "sample"
    angle = "azimuth" if heading is None else "compass bearing"
    if headings and heading is None:
        sources = sources_by_bearing(found, steering, windows, recording, length)
    else:
        sources = sources_in(found, steering, np.asarray(steering.angles), windows)
    sources = strongest_first(recording.renumbered(sources), "power_db")
    shown_azimuths = sources["azimuth_deg"]
    if settings.compass is not None and "bearing_deg" in sources:
        sources["azimuth_deg"] = sources.pop("bearing_deg")
    return Result(
        sources,
        shown_azimuths,
        {name: found[name] + length / 2 * (name == "index") for name in BEARING_COLUMNS},
        rows.reshape(len(rows), -1, len(azimuths)).max(axis=1) - SHOWN_DB,
        Scale(label, len(rows), row_length / 2, row_length),
        Scale(
            f"{angle} (degrees)", len(azimuths), azimuths[0], azimuths[1] - azimuths[0]
        ),
        1 / rate,
        notes,
        [annotations_of(recording, sources, length)] if settings.annotate else [],
    )


def annotations_of(recording: Recording, sources: Table, length: int) -> Annotations:
    labels = (f"{azimuth:.1f} degrees" for azimuth in sources["azimuth_deg"])
    starts, ends = sources["index"], sources["last_index"] + length
    return Annotations.of(recording, sources, labels, starts, ends - starts)


def calibrators(path: Path | None, channels: int) -> list[Any]:
    if path is None:
        return []
    reach = int(np.abs(_native.read_calibration(path)["delays"]).max())
    calibrator = calibrator_c(
        channels,
        num_snapshots=_native.least_calibration_snapshots(channels, reach),
        max_delay=reach,
    )
    calibrator.load(path)
    return [calibrator]


def write(results: list[tuple[Path, Result]], folder: Path, named: int) -> None:
    summary = []
    for path, result in results:
        rows = result.sources
        count = len(rows["power_db"])
        summary.append(f"{path_text(path)}: {count} source{'s' * (count != 1)}.")
        summary += [
            f"  {azimuth:7.1f} degrees, {snr:5.1f} dB over the noise,"
            f" in {share:.0%} of the windows"
            for azimuth, snr, share in zip(
                rows["azimuth_deg"][:10], rows["snr_db"], rows["share_of_windows"]
            )
        ]
        summary += result.notes
    table = many_files.joined([(path, each.sources) for path, each in results], named)
    aside, notes = many_files.failures(len(results), named)
    figures = (
        draw(f"{path.name}: bearing against time{aside}", result)
        for path, result in results
    )
    outputs.write_results(
        folder,
        strongest_first(table, "power_db"),
        figures,
        summary + notes,
        [each for _, result in results for each in result.annotated],
    )


def draw(title: str, result: Result) -> "Figure":
    figure = pictures.new_figure(title)
    axes, side = figure.subplots(1, 2, sharey=True, width_ratios=(5, 1))
    least = max(-SHOWN_DB, min(result.spectra.min(), -3))
    pictures.draw_map(
        axes,
        result.spectra,
        result.across,
        result.up,
        "spectrum (dB under each window's peak)",
        cmap="Greys",
        vmin=least,
        vmax=0,
    )
    found = strongest_first(result.detections, "power_db")
    shown = slice(None, None, 1 + len(found["index"]) // pictures.MOST_MARKS)
    times = found["index"][shown] * result.seconds_per_snapshot
    pictures.mark(axes, times, found["azimuth_deg"][shown])
    pictures.legend_above(axes)

    azimuths, levels = result.shown_azimuths, result.sources["snr_db"]
    floor = min(0, levels.min(initial=0) - 3)
    side.hlines(azimuths, floor, levels, color=pictures.MARK)
    for azimuth in azimuths[np.argsort(-levels)[:10]]:
        side.annotate(
            f"{azimuth:.1f}°", (floor, azimuth), (3, 3), textcoords="offset points"
        )
    side.set(xlabel="dB over the noise", title="sources", ylim=result.up.edges)
    side.set_xlim(left=floor)
    return figure
