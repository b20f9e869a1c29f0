# SPDX-License-Identifier: GPL-3.0-or-later
"""Tells when an array's axes are likely to be swapped."""
from typing import Any

import numpy as np

from .results import Array

SWAPPED = "are its axes swapped?"
SURVEY = "(traces, samples)"
CUBE = "(pulses, cells[, channels])"
#: Of an array's start, which is enough to judge by.
MOST_ROWS, MOST_COLUMNS = 2048, 1024


def read_as(shape: tuple[int, ...], axes: str) -> str:
    return f"its shape is {shape}, which is read as {axes}: {SWAPPED}"


def is_pulse(profile: Array) -> bool:
    """Whether it is smooth and swings both ways, unlike noise, a drift or a step."""
    slope = np.diff(profile.astype(float))
    likeness = np.fft.irfft(np.abs(np.fft.rfft(slope, 2 * len(slope))) ** 2)
    return bool(
        likeness[1] > 0.3 * likeness[0] > 0
        and likeness[: len(slope) // 4].min() < -0.2 * likeness[0]
    )


def require_traces_as_rows(name: object, survey: Any) -> None:
    """Every trace has the direct wave, so it stays in the median over the traces."""
    if min(survey.shape) < 16 or survey.dtype.kind == "c":
        return
    # The first samples of a trace may be counters.
    values = np.ma.filled(survey[2 : 2 + MOST_ROWS], 0)[:, 2 : 2 + MOST_COLUMNS]
    values = np.where(np.isfinite(values), values, 0.0)
    of_rows, of_columns = (np.median(values, axis) for axis in (0, 1))
    swing = np.ptp(of_columns)
    if swing > 20 * np.ptp(of_rows) and is_pulse(of_columns / swing):
        raise ValueError(
            f"{name}: has a direct wave in every column, not in every row;"
            f" {read_as(survey.shape, SURVEY)} If not, take each trace's median from it"
        )
