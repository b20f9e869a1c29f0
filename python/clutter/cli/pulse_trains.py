# SPDX-License-Identifier: GPL-3.0-or-later
"""A radar recording, and where its pulses and range cells lie."""
import argparse
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from gnuradio import gr

from ..results import Array
from ..tables import usual_burst
from .recordings import ArraySource, Recording, describe, load_array

CUBE = "(pulses, cells[, channels])"


def load_waveform(path: Path | None) -> Array | None:
    if path is None:
        return None
    waveform = load_array(path)
    if waveform.size == 0 or waveform.size != max(waveform.shape):
        raise ValueError(f"{path}: its shape is {waveform.shape}, but must be (samples,)")
    return waveform.ravel()


@dataclass(frozen=True)
class PulseTrain:
    path: Path
    facts: dict[str, Any]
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
        path, facts = settings.file, describe(settings.file)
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
            channels = facts["channels"]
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
            )
        if is_stream:
            spare = facts["samples"] - settings.delay - cells - overlap
            total = max(0, int((spare + 0.5) // period) + 1)
            # A receiver that pauses between pulses records one capture of each.
            windows = facts["samples"] // (cells + overlap)
            total = max(total, min(facts.get("captures", 1), windows))
        pulses = settings.pulses or usual_burst(total, cells, channels, is_stream)
        if not 0 < pulses <= total:
            raise ValueError(
                f"{path}: holds {total} pulses, too few for a burst of {max(pulses, 1)}"
            )
        layout = (channels, period, settings.delay, cells, total, pulses)
        frequency = settings.frequency
        if frequency is None:
            frequency = facts.get("frequency") or None
        return cls(path, facts, waveform, *layout, rate, prf, frequency)

    @property
    def burst(self) -> dict[str, Any]:
        """The keywords that the framer and the detector share."""
        names = ("pulses", "cells", "channels", "waveform")
        return {name: getattr(self, name) for name in names}

    def source(self) -> gr.sync_block:
        if "shape" not in self.facts:
            return Recording.open(self.path).source(as_complex=True)
        samples = load_array(self.path).reshape(-1, self.channels)
        return ArraySource(samples, self.channels, np.complex64)
