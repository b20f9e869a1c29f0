# SPDX-License-Identifier: GPL-3.0-or-later
"""Find the targets in a pulsed radar's recording, in range, Doppler and azimuth."""
import argparse
import math
from pathlib import Path
from typing import Any

import numpy as np
import pmt
from gnuradio import blocks

from .. import burst_framer, range_doppler_detector
from .._native import is_clear_of_chance
from ..results import Array
from ..tables import USUAL_PULSES, Table, strongest_first, target_columns
from . import annotations, array_options, options, outputs, range_doppler_maps
from .annotations import Annotations
from .apertures import Headings
from .flowgraph import Flowgraph, check_samples
from .pictures import Scale
from .pulse_trains import PulseTrain

LISTED_TARGETS = 3


def above_zero(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a number above 0")
    return float(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        type=Path,
        metavar="FILE",
        help="a .npy or .mat array of (pulses, cells[, channels]), or a recording",
    )
    array_options.add_array(parser)
    array_options.add_sector(parser, "all that the array can tell apart")
    count, positive = options.count, options.positive_count
    table: list[tuple[str, Any, str, str]] = [
        ("waveform", Path, "FILE.npy", "the pulse that was sent, to compress with"),
        ("prf", above_zero, "HZ", "the pulse rate"),
        ("sample-rate", above_zero, "HZ", "range cells a second (default: the file's)"),
        ("first-range", float, "M", "the range of cell 0 in metres (default: 0)"),
        (
            "pulses",
            positive,
            "N",
            f"in a burst (default: all; {USUAL_PULSES} of a stream)",
        ),
        (
            "period",
            above_zero,
            "SAMPLES",
            "from pulse to pulse in a stream, if not by --prf",
        ),
        ("delay", count, "SAMPLES", "from the start of a pulse to cell 0 (default: 0)"),
        ("cells", positive, "N", "range cells to search (default: all)"),
        ("training", positive, "K", "training cells (default: chosen from the data)"),
        ("guard", count, "G", "cells left out on each side (default: likewise)"),
        ("band", positive, "B", "Doppler bins adapted together (default: likewise)"),
    ]
    for name, kind, metavar, text in table:
        parser.add_argument(f"--{name}", type=kind, metavar=metavar, help=text)
    parser.set_defaults(delay=0, first_range=0)
    options.add_pfa(parser)
    options.add_out(parser)
    annotations.add_annotate(parser)


def make_detector(settings: argparse.Namespace, train: PulseTrain) -> Any:
    positions = array_options.positions_for(settings, train.recording, train.channels)
    if positions is not None and train.frequency is None:
        raise ValueError("the array needs --frequency, which the file does not give")
    if settings.first_range and not train.sample_rate:
        raise ValueError(
            "--first-range needs --sample-rate, which the file does not give"
        )
    return range_doppler_detector(
        **train.burst,
        pfa=settings.pfa,
        prf=train.prf,
        frequency=train.frequency,
        sample_rate=train.sample_rate,
        first_range_m=settings.first_range,
        array=positions,
        sector=settings.sector,
        num_training=settings.training,
        guard=settings.guard,
        band=settings.band,
        follow_rx_freq=settings.frequency is None,
    )


def run(settings: argparse.Namespace) -> None:
    train = PulseTrain.open(settings)
    recording, headings = train.recording, Headings(train.recording)
    annotations.check(settings, recording)
    try:
        detector = make_detector(settings, train)
    except ValueError as error:
        raise ValueError(f"{error}{train.doubt_on_axes()}") from error
    framer = burst_framer(**train.burst, period=train.period, delay=train.delay)
    outputs.prepare_folder(settings.out)

    maps = range_doppler_maps.MapSink(train.pulses, train.cells)
    graph = Flowgraph()
    graph.chain(train.source(), framer, detector)
    for port in range(3):
        graph.chain((detector, port), (maps, port))
    bursts = keep_burst_tags(graph, framer) if settings.annotate or headings else None
    columns = target_columns(train.prf, train.frequency, train.sample_rate)
    table = graph.collect_detections(
        detector, train.total_pulses // train.pulses * train.cells, columns
    )
    table = strongest_first(table, "statistic")
    if maps.seen == 0:
        raise ValueError(
            f"{train.path}: gaps break every {train.pulses} pulses; see --pulses"
        )
    notes = recording.notes + check_samples(detector, maps.seen, train.path)
    if detector.tests() == 0:
        raise ValueError(
            f"{train.path}: no burst has enough usable cells to train on"
            + train.doubt_on_axes()
        )
    if doubt := train.doubt_on_axes():
        notes.append(f"Note: {train.path} has few range cells{doubt}")
    if headings:
        starts = first_samples(train, table, bursts)
        table["bearing_deg"] = headings.bearings(table["azimuth_deg"], starts)

    found = f"{len(table['cell'])} targets at Pfa {settings.pfa:g}"
    expected = settings.pfa * detector.tests()
    chance = f"chance alone would give {expected:{'.0f' if expected > 10 else '.2g'}}"
    plan = detector.plan()
    summary = [
        f"Bursts: {maps.seen // train.cells} of {train.pulses} pulses"
        f" x {train.cells} cells x {train.channels} channels,"
        f" trained on {plan['num_training']} cells beyond a guard of {plan['guard']}.",
        f"{detector.tests():.0f} tests: {found}; {chance}.",
        *(describe(table, row) for row in range(len(table["cell"]))[:LISTED_TARGETS]),
        *notes,
        *(f"Note: {note}." for note in remarks(settings, train, framer)),
    ]
    step = (train.prf or 1) / train.pulses
    picture = range_doppler_maps.draw(
        f"{train.path.name}: {found}; {chance}",
        table,
        is_clear_of_chance(
            table["statistic"], table["threshold"], settings.pfa, detector.tests()
        ),
        maps,
        Scale("range cell", train.cells),
        Scale(
            "Doppler (Hz)" if train.prf else "Doppler (cycles per pulse)",
            train.pulses,
            -(train.pulses // 2) * step,
            step,
        ),
    )
    annotated = []
    if settings.annotate:
        labels = (f"cell {cell}" for cell in table["cell"])
        starts = first_samples(train, table, bursts)
        samples = round((train.pulses - 1) * train.period) + 1
        annotated = [Annotations.of(recording, table, labels, starts, samples)]
    outputs.write_results(settings.out, table, [picture], summary, annotated)


def keep_burst_tags(graph: Flowgraph, framer: Any) -> Any:
    sink = blocks.tag_debug(framer.output_signature().sizeof_stream_item(0), "", "burst")
    sink.set_display(False)
    sink.set_save_all(True)
    graph.chain(framer, sink)
    return sink


def first_samples(train: PulseTrain, table: Table, bursts: Any) -> Array:
    """Where in the file each target's cell is, in the first pulse of its burst."""
    starts = [pmt.to_python(tag.value)["index"] for tag in bursts.current_tags()]
    played = np.array(starts, int)[table["frame"]] + train.delay + table["cell"]
    return train.recording.stored_sample(played)


def describe(table: Table, row: int) -> str:
    values = {name: column[row] for name, column in table.items() if name != "rx_time"}
    return f"{row + 1}. " + ", ".join(
        f"{name} {value:.4g}" if isinstance(value, float) else f"{name} {value}"
        for name, value in values.items()
        if np.isfinite(value)
    )


def remarks(settings: argparse.Namespace, train: PulseTrain, framer: Any) -> list[str]:
    left, facts = train.total_pulses % train.pulses, train.recording.facts
    is_complex = train.recording.is_complex or (
        train.waveform is not None and np.iscomplexobj(train.waveform)
    )
    cases = {
        "there is no --prf, so doppler_hz is in cycles per pulse": not train.prf,
        "there is no --array, so azimuth_deg is that of a line at half a wavelength": (
            train.channels > 1 and not (settings.array or facts.get("positions"))
        ),
        "the samples are real, so Doppler has no sign": not is_complex,
        f"the last {left} pulses fill no burst and were left out": (
            left and len(train.recording.segments) == 1
        ),
        f"{framer.bad_snapshots()} samples were not finite": framer.bad_snapshots(),
        f"gaps cost {framer.dropped_bursts()} bursts": framer.dropped_bursts(),
        "a capture has no usable time, so it was taken to start with a pulse": (
            framer.blind_restarts()
        ),
    }
    return [text for text, holds in cases.items() if holds]
