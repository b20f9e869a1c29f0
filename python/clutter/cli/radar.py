# SPDX-License-Identifier: GPL-3.0-or-later
"""Find and track a pulsed or an FMCW radar's targets, in range, Doppler and azimuth."""
import argparse
from pathlib import Path
from typing import Any

import numpy as np

from .. import _native, fmcw_radar
from ..tables import USUAL_PULSES, target_columns
from . import array_options, options, radar_results
from .pulse_trains import PulseTrain, source_of
from .radar_results import above_zero


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        type=Path,
        metavar="FILE",
        help="a .npy or .mat array of (pulses, cells[, channels]), a recording, a DCA1000"
        " .bin, or a WAV with a sync channel",
    )
    count, positive = options.count, options.positive_count
    radar_results.add_options(
        parser,
        ("prf", above_zero, "HZ", "the rate of pulses, or of all chirps"),
        ("sample-rate", above_zero, "HZ", "samples a second (default: the file's)"),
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
        ("axes", str, "NAMES", "an array's, from frames, pulses, samples and channels"),
        ("delay", count, "SAMPLES", "to skip at the start of each pulse (default: 0)"),
        ("cells", positive, "N", "range cells to search (default: all)"),
        ("first-range", float, "M", "the range of cell 0 in metres (default: 0)"),
    )
    parser.add_argument(
        "--moving-only", action="store_true", help="drop echoes that stand still"
    )
    pulsed = parser.add_argument_group("a pulsed radar")
    radar_results.add_options(
        pulsed,
        ("waveform", Path, "FILE.npy", "the pulse that was sent, to compress with"),
        (
            "hardware-delay",
            count,
            "SAMPLES",
            "from a pulse's start to cell 0 (default: 0)",
        ),
    )
    pulsed.add_argument(
        "--find-leakage",
        action="store_true",
        help="start pulses at the transmitter's leakage",
    )
    fmcw = parser.add_argument_group("an FMCW radar")
    radar_results.add_options(
        fmcw,
        ("chirp-slope", above_zero, "HZ_PER_S", "says that the samples are dechirped"),
        ("transmitters", positive, "T", "that take turns (default: 1)"),
        ("samples", positive, "N", "of a chirp, in a stream or a .bin"),
        ("receivers", positive, "N", "of a .bin (default: by --array, or 4)"),
    )
    fmcw.add_argument(
        "--lanes",
        type=int,
        choices=(2, 4),
        default=2,
        help="of a .bin: 4 from an xWR12xx, xWR14xx or AWR2243 (default: 2)",
    )
    fmcw.add_argument("--real", action="store_true", help="a .bin holds real samples")
    parser.set_defaults(delay=0, first_range=0, hardware_delay=0, transmitters=1)
    radar_results.add_search(parser)


def check_kind(settings: argparse.Namespace) -> None:
    of_fmcw = {"samples": None, "receivers": None, "transmitters": 1, "real": False}
    of_pulses = {"waveform": None, "find_leakage": False, "hardware_delay": 0}
    for name, unset in (of_pulses if settings.chirp_slope else of_fmcw).items():
        if getattr(settings, name) != unset:
            verb = "does not go with" if settings.chirp_slope else "needs"
            raise ValueError(f"--{name.replace('_', '-')} {verb} --chirp-slope")


def make_receiver(settings: argparse.Namespace, train: PulseTrain) -> Any:
    elements = train.channels * settings.transmitters
    positions = array_options.positions_for(settings, train.recording, elements)
    search = radar_results.search_keywords(settings, positions, train.frequency)
    search |= {"prf": train.prf, "first_range_m": settings.first_range}
    search |= {"moving_only": settings.moving_only}
    for name in ("chirp_slope", "first_range"):
        if getattr(settings, name) and not train.sample_rate:
            option = name.replace("_", "-")
            raise ValueError(
                f"--{option} needs --sample-rate, which the file does not give"
            )
    if settings.chirp_slope:
        return fmcw_radar(
            train.pulses,
            train.length,
            settings.chirp_slope,
            train.sample_rate or 0,
            train.channels,
            settings.transmitters,
            not train.recording.is_complex,
            settings.cells,
            settings.delay,
            period=train.period,
            **search,
        )
    return _native.radar_receiver(
        _native.pulsed_front_end(
            train.pulses, train.length, train.channels, train.waveform
        ),
        _native.radar_search(sample_rate=train.sample_rate, **search),
        period=train.period,
        delay=settings.delay,
        hardware_delay=train.start,
    )


def run(settings: argparse.Namespace) -> None:
    check_kind(settings)
    train = PulseTrain.open(settings)
    try:
        receiver = make_receiver(settings, train)
    except ValueError as error:
        raise ValueError(f"{error}{train.doubt_on_axes()}") from error
    job = radar_results.RadarJob(
        settings, train.recording, receiver, train.doubt_on_axes()
    )
    table = job.search(
        source_of(train.recording, train.channels),
        int(train.total_pulses * train.period),
        target_columns(train.prf, train.frequency, train.sample_rate),
        round(train.pulses * train.period),
    )
    is_pulsed = not settings.chirp_slope
    job.write(
        table,
        remarks(settings, train, receiver),
        starts=job.starts + (train.start + table["cell"] if is_pulsed else 0),
        samples=round((train.pulses - 1) * train.period)
        + (1 if is_pulsed else train.length),
        first_cell=settings.delay * is_pulsed,
    )


def remarks(settings: argparse.Namespace, train: PulseTrain, receiver: Any) -> list[str]:
    left, facts = train.total_pulses % train.pulses, train.recording.facts
    has_sign = (
        settings.chirp_slope
        or train.recording.is_complex
        or (train.waveform is not None and np.iscomplexobj(train.waveform))
    )
    cases = {
        f"{train.path} has few range cells{train.doubt_on_axes()}": train.doubt_on_axes(),
        f"the leakage puts cell 0 at sample {train.start}": settings.find_leakage,
        "there is no --prf, so doppler_hz is in cycles per pulse": not train.prf,
        "there is no --array, so azimuth_deg is that of a line at half a wavelength": (
            receiver.shape()[2] > 1 and not (settings.array or facts.get("positions"))
        ),
        "the samples are real, so Doppler has no sign": not has_sign,
        f"the last {left} pulses fill no burst and were left out": (
            left and len(train.recording.segments) == 1
        ),
        "a capture has no usable time, so it was taken to start with a pulse": (
            receiver.blind_restarts()
        ),
    }
    return [text for text, holds in cases.items() if holds]
