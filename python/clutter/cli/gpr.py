# SPDX-License-Identifier: GPL-3.0-or-later
"""Find pipes and bars in ground-penetrating radar surveys."""
import argparse
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gnuradio import blocks, gr

from .. import gpr_detector
from ..axes import SURVEY, read_as
from ..tables import OBJECT_COLUMNS, strongest_first
from . import many_files, options, outputs, radargrams
from .array_files import is_array
from .flowgraph import Flowgraph
from .radargrams import Radargram, TraceSink
from .surveys import Survey
from .text import path_text

#: The detector's keywords that are options too: how each is read, and what it means.
OVERRIDES: dict[str, dict[str, Any]] = {
    "threshold": {
        "type": float,
        "metavar": "S",
        "help": "the score above which an object is reported (default: the method's own)",
    },
    "frequency_mhz": {"type": float, "metavar": "F", "help": "the antenna's frequency"},
    "time_zero_ns": {
        "type": float,
        "metavar": "T",
        "help": "when the pulse enters the ground, from the first sample",
    },
    "dewow_mhz": {
        "type": float,
        "metavar": "F",
        "help": "the corner of the high-pass filter; 0 for none",
    },
    "background": {
        "choices": ["median", "mean", "none"],
        "help": "the trace that is subtracted (default: median)",
    },
    "gain_periods": {
        "type": float,
        "metavar": "P",
        "help": "the time over which the gain evens out the amplitude; 0 for no gain",
    },
    "method": {
        "choices": ["anmf", "paper", "stack"],
        "help": "anmf (default), Hoarau et al.'s set-up, or a stack with no whitening",
    },
    "shrinkage": {
        "type": options.number_or_name,
        "metavar": "A",
        "help": "auto, cwh, shape, shape_full, max_pd or a number from 0 to 1",
    },
    "threads": {"type": options.count, "metavar": "N", "help": "default: every core"},
}


@dataclass(frozen=True)
class Result:
    radargram: Radargram
    findings: str
    notes: list[str]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="+",
        type=Path,
        metavar="FILE",
        help="DZT, RD3, RD7, DT1, SEG-Y, or a .npy or .mat array of (traces, samples)",
    )
    options.add_survey_spacing(parser)
    parser.add_argument(
        "--channel",
        type=options.count,
        default=0,
        metavar="C",
        help="of a file with several (default: %(default)s)",
    )
    options.add_out(parser)
    many_files.add_scheduler(parser)
    group = parser.add_argument_group("found from the data, or preset, unless given")
    for keyword, description in OVERRIDES.items():
        group.add_argument("--" + keyword.replace("_", "-"), **description)


def run(settings: argparse.Namespace) -> None:
    outputs.prepare_folder(settings.out)
    results = many_files.work_on_each(search, settings.files, settings)
    if results:
        write(results, settings.out, len(settings.files))
    if len(results) < len(settings.files):
        sys.exit(1)


def search(path: Path, settings: argparse.Namespace) -> Result:
    survey = Survey.open(path, settings.dt_ns, settings.dx_m, settings.channel)
    given = {key: vars(settings)[key] for key in OVERRIDES}
    doubt = read_as((survey.traces, survey.samples), SURVEY)
    try:
        detector = gpr_detector(
            survey.samples,
            survey.dt_ns,
            survey.dx_m,
            **{key: value for key, value in given.items() if value is not None},
        )
    except ValueError as error:
        is_misread = is_array(path) and str(error).startswith("samples")
        raise ValueError(f"{path}: {error}" + f"; {doubt}" * is_misread) from error

    source, shown = survey.source(), TraceSink(survey.samples, survey.traces)
    graph = Flowgraph()
    graph.chain(source, detector, blocks.null_sink(gr.sizeof_float * survey.samples))
    graph.chain(source, shown)
    objects = strongest_first(
        graph.collect_detections(detector, survey.traces, OBJECT_COLUMNS), "score"
    )
    if detector.obstacle():
        raise ValueError(f"{path}: {detector.obstacle()}")

    found, count = detector.calibration(), len(objects["score"])
    findings = (
        f"{count} object{'' if count == 1 else 's'} in {survey.traces} traces."
        f" Antenna {found['frequency_mhz']:.0f} MHz,"
        f" time zero {found['time_zero_ns']:.3g} ns,"
        f" threshold {detector.threshold():g}."
    )
    notes = [f"Note: {note.rstrip('.')}." for note in survey.notes]
    if count == 0 and is_array(path):
        notes.append(f"Note: {doubt}")
    if detector.bad_snapshots():
        notes.append(
            f"Note: {detector.bad_snapshots()} traces were constant or not finite,"
            " and were left out."
        )
    radargram = Radargram(
        survey, shown.traces, shown.step, found["time_zero_ns"], objects
    )
    return Result(radargram, findings, notes)


def write(results: list[tuple[Path, Result]], folder: Path, files: int) -> None:
    lines = [result.radargram for _, result in results]
    tables = [
        (path, {name: each.radargram.objects[name] for name in OBJECT_COLUMNS})
        for path, each in results
    ]
    table = many_files.joined(tables, files, file_first=True)
    summary = []
    for path, result in results:
        summary += [f"{path_text(path)}: {result.findings}", *result.notes]
    aside, notes = many_files.failures(len(results), files)
    title = f"Buried objects, with their depths{aside}"
    pictures = (radargrams.draw(title, page) for page in radargrams.pages(lines))
    outputs.write_results(
        folder, strongest_first(table, "score"), pictures, summary + notes
    )
