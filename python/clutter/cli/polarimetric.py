# SPDX-License-Identifier: GPL-3.0-or-later
"""Find the range cells that hold a scatterer in a polarimetric radar's pulses."""
import argparse
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from gnuradio import blocks, gr

from .. import Status, compressor_c
from .. import krogager_atoms, polarimetric_detector_c
from ..axes import SWAPPED
from ..results import Array
from ..tables import Table, scatterer_columns, strongest_first
from . import annotations, options, outputs, pictures
from .annotations import Annotations
from .array_files import ArraySource
from .flowgraph import EXPLANATIONS, Flowgraph, PeakSink, check_samples
from .pictures import Scale
from .recordings import Recording
from .vectors import load_values

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CHANNELS = 4
#: With one value, a cell has no contrast and its scatterer no name.
LEAST_CHANNELS = 2
#: The scatterers span three dimensions.
LOSSLESS_CHANNELS = 3
#: The cells of single pulses that the compressor trains on.
LEAST_TRAINING, MOST_TRAINING = 1 << 10, 1 << 16
MOST_LABELS = 8
FEW_REFERENCES = "some cells had few others to learn their clutter from"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        type=Path,
        metavar="FILE",
        help="a .npy or .mat array of (pulses, cells, 4), or a recording;"
        " the channels are HH, HV, VH and VV",
    )
    parser.add_argument(
        "--cells",
        type=options.positive_count,
        metavar="C",
        help="samples to a pulse in a recording of 4 channels (default: 1)",
    )
    parser.add_argument(
        "--pulses",
        type=options.positive_count,
        default=20,
        metavar="D",
        help="pulses in a frame (default: %(default)s)",
    )
    parser.add_argument(
        "--compress",
        type=options.positive_count,
        metavar="L",
        help="list what is found after compression to L values a cell (2 to 4),"
        " or a pulse (more than 4)",
    )
    options.add_pfa(parser, default=1e-6)
    parser.add_argument(
        "--model",
        choices=("local", "shared"),
        default="local",
        help="shared is Pazos et al.'s one clutter covariance for all cells",
    )
    parser.add_argument(
        "--range-response",
        type=Path,
        metavar="FILE.npy",
        help="how an echo spills over the cells: taps, or the echo of cell k in row k",
    )
    parser.add_argument(
        "--cell-m", type=float, default=0, metavar="X", help="the cells' spacing"
    )
    parser.add_argument(
        "--first-range-m", type=float, default=0, metavar="R", help="the range of cell 0"
    )
    options.add_out(parser)
    annotations.add_annotate(parser)


@dataclass(frozen=True)
class Pulses:
    """A file as a source of pulses."""

    recording: Recording
    count: int
    cells: int
    source: gr.sync_block

    @classmethod
    def open(cls, path: Path, cells: int | None) -> "Pulses":
        recording = Recording.open(path, channels=CHANNELS)
        facts = recording.facts
        shape = facts.get("shape", (facts["samples"], facts["channels"]))
        is_swapped = "shape" in facts and shape[-1] != CHANNELS and CHANNELS in shape
        if len(shape) == 2 and shape[1] % CHANNELS == 0 and not is_swapped:
            recording = recording.cut((cells or 1) if shape[1] == CHANNELS else 1)
            for played, stored in recording.segments:
                if played % recording.pulses:
                    raise ValueError(
                        f"{path}: the capture at sample {stored} starts within a pulse of"
                        f" {recording.pulses} cells, so the later ranges are not known"
                    )
            source = recording.source(as_complex=True)
            found = cls(recording, recording.snapshots, recording.dim // CHANNELS, source)
        elif len(shape) == 3 and shape[2] == CHANNELS and min(shape) > 0:
            source = ArraySource(recording.arrays[0], shape[1] * CHANNELS, np.complex64)
            found = cls(recording, shape[0], shape[1], source)
        else:
            raise ValueError(
                f"{path}: its shape is {shape}, but must be (pulses, cells, 4) or"
                " (samples, 4), for HH, HV, VH and VV" + f": {SWAPPED}" * is_swapped
            )
        if cells not in (None, found.cells):
            raise ValueError(f"--cells is {cells}, but {path} has {found.cells}")
        return found


def values_per_cell(compress: int | None, cells: int) -> int:
    if compress is None:
        return LOSSLESS_CHANNELS
    if not LEAST_CHANNELS <= compress <= CHANNELS * cells:
        raise ValueError(
            f"--compress is {compress}, but must be from {LEAST_CHANNELS} to {CHANNELS}"
            f" values a cell, or up to {CHANNELS * cells} a pulse"
        )
    return compress if compress <= CHANNELS else max(LEAST_CHANNELS, compress // cells)


def compression_stages(cells: int, num_pulses: int, channels: int) -> list[Any]:
    """Blocks that compress each cell. They train on whole frames, unless too large."""
    frame = cells * num_pulses
    training = min(-(-LEAST_TRAINING // frame) * frame, MOST_TRAINING // cells * cells)
    return [
        blocks.vector_to_stream(CHANNELS * gr.sizeof_gr_complex, cells),
        compressor_c(krogager_atoms(), channels, num_training=training),
        blocks.stream_to_vector(channels * gr.sizeof_gr_complex, cells),
    ]


def run(settings: argparse.Namespace) -> None:
    pulses = Pulses.open(settings.file, settings.cells)
    annotations.check(settings, pulses.recording)
    cells, length = pulses.cells, min(settings.pulses, pulses.count)
    kept = values_per_cell(settings.compress, cells)
    response = load_values(settings.range_response) if settings.range_response else None
    whole, compressed = (
        polarimetric_detector_c(
            cells,
            length,
            pfa=settings.pfa,
            model=settings.model,
            range_response=response,
            channels=channels,
            cell_m=settings.cell_m,
            first_range_m=settings.first_range_m,
        )
        for channels in (CHANNELS, kept)
    )
    stages = compression_stages(cells, length, kept)
    outputs.prepare_folder(settings.out)

    raw, image, compressed_image = (PeakSink(cells, pulses.count) for _ in range(3))
    graph = Flowgraph()
    graph.chain(pulses.source, whole, image)
    graph.chain((whole, 1), raw)
    graph.chain(pulses.source, *stages, compressed, compressed_image)
    listed = compressed if settings.compress else whole
    columns = scatterer_columns(settings.cell_m)
    table = strongest_first(
        graph.collect_detections(listed, pulses.count, columns), "power_db"
    )
    notes = pulses.recording.notes + [
        note.replace(EXPLANATIONS[Status.UNCALIBRATED], FEW_REFERENCES)
        for note in check_samples(listed, pulses.count * cells, settings.file)
    ]
    if settings.compress:
        notes.append(
            f"Compressed each cell's {CHANNELS} values to {kept}, which is {kept * cells}"
            f" a pulse: the worst scatterer loses {stages[1].worst_loss_db():.1f} dB."
        )
    if settings.compress and kept == LEAST_CHANNELS:
        notes.append(
            "Note: from 2 values, an imperfect scatterer may get another's name."
        )

    frames = max(-(-pulses.count // length), table["frame"].max(initial=0) + 1)
    found = f"{len(table['cell'])} detections at Pfa {settings.pfa:g}"
    summary = [f"{frames} frames of {length} pulses and {cells} cells: {found}."]
    if len(table["cell"]):
        cell = table["cell"][0]
        summary.append(
            f"Strongest: {table['scatterer'][0]} in cell {cell} at"
            f" {table['power_db'][0]:.1f} dB, found in {np.sum(table['cell'] == cell)}"
            " frames."
        )
    images = {
        "raw": raw.peaks,
        "reconstructed": image.peaks,
        f"reconstructed from {kept} of {CHANNELS} values": compressed_image.peaks,
    }
    across = (
        Scale("range (m)", cells, settings.first_range_m, settings.cell_m)
        if settings.cell_m > 0
        else Scale("range cell", cells)
    )
    figure, panels = draw(
        f"{settings.file.name}: {found}", images, across, Scale("pulse", pulses.count)
    )
    label_targets(panels[2 if settings.compress else 1], table, across, length)
    annotated = [annotations_of(pulses, table, length)] if settings.annotate else []
    table = pulses.recording.renumbered(table)
    outputs.write_results(settings.out, table, [figure], summary + notes, annotated)


def annotations_of(pulses: Pulses, table: Table, length: int) -> Annotations:
    recording = pulses.recording
    labels = map("{}, cell {}".format, table["scatterer"], table["cell"])
    # Where each cell has channels of its own, a pulse is one sample.
    starts = recording.stored_sample(table["index"]) + table["cell"] % recording.pulses
    samples = (length - 1) * recording.pulses + 1
    return Annotations.of(recording, recording.renumbered(table), labels, starts, samples)


def draw(
    title: str, images: dict[str, Array], across: Scale, up: Scale
) -> tuple["Figure", list[Any]]:
    """The (pulses, cells) powers side by side, on the first one's scale."""
    figure = pictures.new_figure(title)
    panels = list(figure.subplots(1, len(images), sharey=True))
    raw = next(iter(images.values()))
    median, peak = 10 * np.log10(
        np.percentile(raw[raw > 0] if raw.any() else 1, [50, 100])
    )
    for axes, (name, powers) in zip(panels, images.items()):
        # Where cells outnumber pixels, their peaks are kept.
        starts = np.arange(0, across.size, -(-across.size // 150))
        with np.errstate(divide="ignore"):
            levels = 10 * np.log10(np.maximum.reduceat(powers, starts, axis=1))
        floor = min(median - 10, peak - 25)
        shown = axes.imshow(
            levels.clip(floor),
            origin="lower",
            aspect="auto",
            interpolation="nearest",
            extent=(*across.edges, *up.edges),
            vmin=floor,
            vmax=peak,
        )
        axes.set_title(name, fontsize="medium")
        across.apply(axes.xaxis)
    up.apply(panels[0].yaxis)
    figure.colorbar(shown, ax=panels, label="power (dB)", pad=0.01, aspect=30)
    return figure, panels


def label_targets(axes: Any, table: Table, across: Scale, length: int) -> None:
    """Name the strongest cells, each once and at its strongest frame."""
    rows = np.sort(np.unique(table["cell"], return_index=True)[1])[:MOST_LABELS]
    span = axes.get_ylim()[1]
    taken: list[float] = []
    for row in rows:
        cell, pulse = table["cell"][row], min(table["index"][row] + length / 2, span)
        heights = np.setdiff1d(np.linspace(0.06, 0.94, 2 * MOST_LABELS), taken)
        taken.append(heights[np.abs(heights - pulse / span).argmin()])
        side = 1 if cell < across.size / 2 else -1
        axes.annotate(
            f"{table['scatterer'][row]}, cell {cell}",
            (across.at(cell), pulse),
            ((cell + 0.5) / across.size + 0.08 * side, taken[-1]),
            textcoords="axes fraction",
            ha="left" if side > 0 else "right",
            va="center",
            color="white",
            fontsize="small",
            bbox={"facecolor": "black", "alpha": 0.5, "linewidth": 0, "pad": 2},
            arrowprops={"arrowstyle": "-", "color": "white", "linewidth": 0.6},
        )
