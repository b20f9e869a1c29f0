# SPDX-License-Identifier: GPL-3.0-or-later
"""A radar recording, and where its pulses and range cells lie."""
import argparse
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from gnuradio import gr

from ..axes import CUBE, read_as
from ..results import Array
from ..tables import usual_burst
from .array_files import ArraySource
from .array_options import given_elements
from .recordings import Recording
from .vectors import load_values

#: An axis of range cells is seldom this short, unless it is the longest.
FEW_CELLS = 32


def load_waveform(path: Path | None) -> Array | None:
    if path is None:
        return None
    waveform = load_values(path)
    if waveform.size == 0 or waveform.size != max(waveform.shape):
        raise ValueError(f"{path}: its shape is {waveform.shape}, but must be (samples,)")
    return waveform.ravel()


@dataclass(frozen=True)
class PulseTrain:
    recording: Recording
    waveform: Array | None
    channels: int
    #: Samples from one pulse to the next.
    period: float
    delay: int
    cells: int
    #: In the whole recording, and in one burst.
    total_pulses: int
    pulses: int
    sample_rate: float | None
    prf: float | None
    frequency: float | None

    @classmethod
    def open(cls, settings: argparse.Namespace) -> "PulseTrain":
        path = settings.file
        recording = Recording.open(path, channels=given_elements(settings) or 1)
        facts = recording.facts
        waveform = load_waveform(settings.waveform)
        rate, prf = settings.sample_rate or facts.get("sample_rate"), settings.prf
        shape = facts.get("shape", ())
        is_stream = len(shape) < 2
        if not is_stream:
            if len(shape) > 3 or 0 in shape:
                raise ValueError(f"{path}: its shape is {shape}, but must be {CUBE}")
            if settings.period:
                raise ValueError(f"--period goes with a stream, not with {CUBE}")
            total, period, channels = (*shape, 1)[:3]
            recorded = period
        else:
            recording, channels = recording.cut(), facts["channels"]
            period = settings.period or (rate and prf and rate / prf)
            if not period:
                raise ValueError(
                    f"{path}: is a stream, not {CUBE}, so its pulses need --period,"
                    " or --prf and a sample rate"
                )
            prf = prf or (rate and rate / period)
            recorded = int(period)

        overlap = 0 if waveform is None else len(waveform) - 1
        most = recorded - overlap - (0 if is_stream else settings.delay)
        cells = settings.cells or most
        if not 3 <= cells <= most:
            raise ValueError(
                f"{path}: needs {max(cells, 3)} range cells, but has {max(most, 0)}"
                + (" after compression" if overlap else "")
                + (" (for one cell, see detect --pulses)" if most == 1 else "")
                + (f"; {read_as(shape, CUBE)}" if shape[:1] > shape[1:2] > () else "")
            )
        if is_stream:
            spare = facts["samples"] - settings.delay - cells - overlap
            total = max(0, int((spare + 0.5) // period) + 1)
            # A receiver that pauses between pulses records one segment of each.
            windows = facts["samples"] // (cells + overlap)
            total = max(total, min(len(recording.segments), windows))
        pulses = settings.pulses or usual_burst(total, cells, channels, is_stream)
        if not 0 < pulses <= total:
            raise ValueError(
                f"{path}: holds {total} pulses, too few for a burst of {max(pulses, 1)}"
            )
        layout = (channels, period, settings.delay, cells, total, pulses)
        frequency = settings.frequency
        if frequency is None:
            frequency = facts.get("frequency") or None
        return cls(recording, waveform, *layout, rate, prf, frequency)

    @property
    def burst(self) -> dict[str, Any]:
        """The keywords that the framer and the detector share."""
        names = ("pulses", "cells", "channels", "waveform")
        return {name: getattr(self, name) for name in names}

    @property
    def path(self) -> Path:
        return self.recording.path

    def doubt_on_axes(self) -> str:
        """For the end of a message, if a cube's cells look like pulses or channels."""
        shape = self.recording.facts.get("shape", ())
        if len(shape) < 2 or shape[1] == max(shape):
            return ""
        is_odd = shape[1] <= FEW_CELLS or shape[1] < self.channels
        return f"; {read_as(shape, CUBE)}" if is_odd else ""

    def source(self) -> gr.sync_block:
        if self.recording.reader:
            return self.recording.source(as_complex=True)
        return ArraySource(self.recording.arrays[0], self.channels, np.complex64)
