# SPDX-License-Identifier: GPL-3.0-or-later
"""Ground-penetrating radar surveys on disk, as sources of traces."""
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from gnuradio import gr

from .. import describe_survey, survey_source
from .._native import is_survey, survey_sample_limits
from ..axes import SURVEY, SWAPPED, require_traces_as_rows
from .array_files import ArraySource, is_array, load_array

MEANINGS = {"dt_ns": "sample interval in ns", "dx_m": "trace spacing in metres"}


def option_for(key: str) -> str:
    return "--" + key.replace("_", "-")


def describe_array(path: Path, channel: int) -> dict[str, Any]:
    array = load_array(path)
    least, most = survey_sample_limits
    if array.dtype.kind == "c":
        raise ValueError(f"{path}: holds {array.dtype}, but a survey must be real")
    if len(array.shape) != 2 or 0 in array.shape or not least <= array.shape[1] <= most:
        raise ValueError(
            f"{path}: its shape is {array.shape}, but must be {SURVEY},"
            f" with a trace or more of {least} to {most} samples"
            + f": {SWAPPED}" * (len(array.shape) == 2 and least <= array.shape[0] <= most)
        )
    require_traces_as_rows(path, array)
    if channel != 0:
        raise ValueError(f"{path}: channel is {channel}, but must be 0 for an array")
    return {
        "traces": array.shape[0],
        "samples": array.shape[1],
        "dt_ns": None,
        "dx_m": None,
        "channels": 1,
        "format": "npy" if path.suffix.lower() == ".npy" else "mat",
        "notes": [],
    }


def describe(
    path: Path, dt_ns: float | None = None, dx_m: float | None = None, channel: int = 0
) -> dict[str, Any]:
    """As describe_survey(), also for an array. The arguments override the file."""
    overrides = {"dt_ns": dt_ns, "dx_m": dx_m}
    given = {key: value for key, value in overrides.items() if value is not None}
    for key, value in given.items():
        if not 0 < value < math.inf:
            raise ValueError(
                f"{option_for(key)} is {value}, but must be above 0 and finite"
            )
    if is_array(path):
        return describe_array(path, channel) | given
    if not is_survey(path):
        path.stat()
        raise ValueError(
            f"{path}: not a survey: it must be DZT, RD3, RD7, DT1, SEG-Y, .npy or .mat"
        )
    facts: dict[str, Any] = describe_survey(path, channel)
    return facts | given


@dataclass(frozen=True)
class Survey:
    """One channel of a survey whose sample interval and trace spacing are known."""

    path: Path
    traces: int
    samples: int
    dt_ns: float
    dx_m: float
    notes: list[str]
    channel: int = 0

    @classmethod
    def open(
        cls,
        path: Path | str,
        dt_ns: float | None = None,
        dx_m: float | None = None,
        channel: int = 0,
    ) -> "Survey":
        path = Path(path)
        facts = describe(path, dt_ns, dx_m, channel)
        unknown = [key for key in MEANINGS if facts[key] is None]
        if unknown:
            meanings = " or the ".join(MEANINGS[key] for key in unknown)
            options = " and ".join(map(option_for, unknown))
            notes = "".join(f" ({note})" for note in facts["notes"])
            raise ValueError(
                f"{path}: does not tell the {meanings}; give {options}{notes}"
            )
        return cls(
            path,
            facts["traces"],
            facts["samples"],
            facts["dt_ns"],
            facts["dx_m"],
            facts["notes"],
            channel,
        )

    def source(self) -> gr.sync_block:
        """A new block that plays the traces once, each as a vector of floats."""
        if is_array(self.path):
            return ArraySource(
                load_array(self.path), self.samples, np.float32, centres=False
            )
        return survey_source(self.path, self.channel)
