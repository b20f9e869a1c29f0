# SPDX-License-Identifier: GPL-3.0-or-later
"""What the radar and passive jobs share: options, the run, and the results."""
import argparse
import math
from typing import Any

import numpy as np

from .. import Status
from ..results import Array
from ..tables import Table, movers_first, target_order
from . import annotations, array_options, options, outputs, range_doppler_maps
from .annotations import Annotations
from .apertures import Headings
from .array_files import ArraySource
from .flowgraph import EXPLANATIONS, Flowgraph
from .pictures import Scale
from .recordings import Recording

LISTED_TARGETS = 3
LISTED_COLUMNS = ("frame", "cell", "range_m", "doppler_hz", "velocity_mps", "azimuth_deg")
#: Each call of a block then passes enough samples to be worth its thread's wake-up.
BUFFER_BYTES = 1 << 21


def above_zero(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a number above 0")
    return float(text)


def add_options(
    parser: argparse._ActionsContainer, *rows: tuple[str, Any, str, str]
) -> None:
    for name, kind, metavar, text in rows:
        parser.add_argument(f"--{name}", type=kind, metavar=metavar, help=text)


def add_search(parser: argparse.ArgumentParser) -> None:
    array_options.add_array(parser)
    array_options.add_sector(parser, "all that the array can tell apart")
    add_options(
        parser,
        ("pfa", float, "P", "false targets per test (default: one in a hundred bursts)"),
        (
            "training",
            options.positive_count,
            "K",
            "training cells (default: from the data)",
        ),
        ("guard", options.count, "G", "cells left out on each side (default: likewise)"),
        ("band", options.positive_count, "B", "Doppler bins adapted together (likewise)"),
    )
    options.add_out(parser)
    annotations.add_annotate(parser)


def search_keywords(
    settings: argparse.Namespace, positions: Array | None, frequency: float | None
) -> dict[str, Any]:
    if positions is not None and frequency is None:
        raise ValueError("the array needs --frequency, which the file does not give")
    return {
        "pfa": settings.pfa,
        "frequency": frequency,
        "array": positions,
        "sector": settings.sector,
        "num_training": settings.training,
        "guard": settings.guard,
        "band": settings.band,
        "follow_rx_freq": settings.frequency is None,
    }


def describe(table: Table, row: int) -> str:
    values = {
        name: table[name][row]
        for name in (*LISTED_COLUMNS, "significance")
        if name in table
    }
    return f"{row + 1}. " + ", ".join(
        f"{name} {value:.4g}" if isinstance(value, float) else f"{name} {value}"
        for name, value in values.items()
        if np.isfinite(value)
    )


class RadarJob:
    def __init__(
        self,
        settings: argparse.Namespace,
        recording: Recording,
        receiver: Any,
        doubt: str,
    ) -> None:
        """`doubt` ends the message if nothing can be searched."""
        self.settings, self.recording, self.receiver = settings, recording, receiver
        self.doubt = doubt
        #: The first sample of each row's frame.
        self.starts = np.zeros(0, int)

    def search(
        self, source: Any, samples: int, columns: list[str], frame: int = 1
    ) -> Table:
        """An array is played in whole frames of so many samples, which saves a copy."""
        receiver, path = self.receiver, self.recording.path
        annotations.check(self.settings, self.recording)
        outputs.prepare_folder(self.settings.out)
        graph = Flowgraph()
        item_bytes = receiver.input_signature().sizeof_stream_item(0)
        source.set_log_level("off")  # It would announce its new buffer.
        items = BUFFER_BYTES // item_bytes
        if isinstance(source, ArraySource):
            source.set_min_noutput_items(items // 4)
            if frame <= 2 * items:
                source.set_output_multiple(frame)
                items = max(items, 2 * frame + 1)
        source.set_min_output_buffer(items)
        graph.chain(source, receiver)
        table = graph.collect_detections(receiver, samples, [*columns, "index"])
        if receiver.bursts() == 0:
            raise ValueError(f"{path}: gaps break every burst; try a shorter one")
        if receiver.tests() == 0:
            raise ValueError(
                f"{path}: nearly every cell is zero or not finite{self.doubt}"
            )
        self.starts = table.pop("index")[target_order(table)].astype(int)
        return movers_first(table)

    def notes(self) -> list[str]:
        receiver = self.receiver
        bad = receiver.bad_snapshots()
        cases = {
            f"{bad} samples were lost or not finite": bad,
            "cells that were zero or not finite were not searched": (
                receiver.status() & Status.BAD_CELLS
            ),
            f"gaps cost {receiver.dropped_bursts()} bursts": receiver.dropped_bursts(),
            f"{receiver.unusable_bursts()} bursts could not be searched{self.doubt}": (
                receiver.unusable_bursts()
            ),
            "with so few cells, the false-alarm rate is not verified": (
                receiver.status() & Status.UNCALIBRATED
            ),
        }
        for flag in (Status.RANK_DEFICIENT, Status.NOT_CONVERGED):
            cases[EXPLANATIONS[flag]] = receiver.status() & flag
        return [text for text, holds in cases.items() if holds]

    def write(
        self,
        table: Table,
        remarks: list[str],
        starts: Array,
        samples: int,
        first_cell: int = 0,
        max_doppler: float = math.inf,
    ) -> None:
        """Each row's echo lies in so many `samples`, from its start as it was played."""
        receiver, recording = self.receiver, self.recording
        starts = recording.stored_sample(starts)
        if headings := Headings(recording):
            table["bearing_deg"] = headings.bearings(table["azimuth_deg"], starts)

        pulses, cells, channels = receiver.shape()
        moving = int(table["moving"].sum())
        still = len(table["moving"]) - moving
        found = f"{moving} moving targets" + f" and {still} steady echoes" * (still > 0)
        expected = receiver.pfa() * receiver.tests()
        chance = f"chance alone would give {expected:{'.0f' if expected > 10 else '.2g'}}"
        tracks = len(np.unique(table["track"][table["confirmed"] > 0]))
        summary = [
            f"Bursts: {receiver.bursts()} of {pulses} pulses x {cells} cells"
            f" x {channels} channels.",
            f"{receiver.tests():.0f} tests at Pfa {receiver.pfa():.2g}: {found};"
            + f" {chance}."
            + f" Confirmed tracks: {tracks}." * (receiver.bursts() > 2),
            *(describe(table, row) for row in range(len(table["cell"]))[:LISTED_TARGETS]),
            *recording.notes,
            *(
                f"Note: {note.rstrip('.')}{'.' * (note[-1] != '?')}"
                for note in self.notes() + remarks
            ),
        ]
        step = (receiver.prf() or 1) / pulses
        first_hz = -(pulses // 2) * step
        rows = np.flatnonzero(
            np.abs(first_hz + step * np.arange(pulses)) <= max_doppler + step
        )
        label = "Doppler (Hz)" if receiver.prf() else "Doppler (cycles per pulse)"
        picture = range_doppler_maps.draw(
            f"{recording.path.name}: {found}; {chance}",
            table,
            receiver.peak_powers()[:, rows],
            Scale("range cell", cells, first_cell),
            Scale(label, len(rows), first_hz + step * rows[0], step),
            receiver.bursts(),
        )
        annotated = []
        if self.settings.annotate:
            labels = (f"cell {cell}" for cell in table["cell"])
            annotated = [Annotations.of(recording, table, labels, starts, samples)]
        outputs.write_results(self.settings.out, table, [picture], summary, annotated)
