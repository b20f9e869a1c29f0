# SPDX-License-Identifier: GPL-3.0-or-later
"""What the benchmarks share: clocks, checks, test data and table rows."""
import time
from dataclasses import dataclass
from typing import Any, Callable

import numpy as np
from numpy.random import default_rng
from scipy import linalg
from simulation import SPIKY, Array


@dataclass(frozen=True)
class Ratio:
    """Two times for the same work, and how many times faster ours should be."""

    case: str
    ours: float
    theirs: float
    goal: float

    @property
    def value(self) -> float:
        return self.theirs / self.ours


def seconds(
    run: Callable[[], object], clock: Callable[[], float] = time.process_time
) -> float:
    start = clock()
    run()
    return clock() - start


def cpu_seconds(run: Callable[[], object], repeats: int = 5) -> float:
    return min(seconds(run) for _ in range(repeats))


def side_by_side(*timers: Callable[[], float], repeats: int = 5) -> list[float]:
    """Each timer's least result. They take turns, so that all meet the same load."""
    return list(np.min([[timer() for timer in timers] for _ in range(repeats)], axis=0))


def check(holds: Any, what: str) -> None:
    if not holds:
        raise SystemExit(f"The benchmark timed a wrong result: {what}.")


def same_shape(actual: Array, expected: Array, tolerance: float) -> bool:
    return np.allclose(
        actual / np.trace(actual), expected / np.trace(expected), atol=tolerance
    )


def clutter_batch(sets: int, count: int, dim: int, real: bool = False) -> Array:
    covariance = linalg.toeplitz((0.7 if real else 0.7 * np.exp(0.9j)) ** np.arange(dim))
    return SPIKY.coloured(default_rng([dim, count]), (sets, count), covariance, real)
