# SPDX-License-Identifier: GPL-3.0-or-later
"""Time estimate_covariance beside NumPy, on batches and in single calls."""
import time
from functools import partial
from typing import Any, Iterator

import baselines
import numpy as np
import reference
from gnuradio import clutter
from simulation import Array
from timing import Ratio, check, clutter_batch, same_shape, seconds, side_by_side

#: N, K, whether the data is real, and the goal.
HEADLINES = [
    (4, 64, False, 40),
    (8, 32, False, 30),
    (16, 32, False, 15),
    (64, 128, False, 3),
    (153, 40, True, 40),
    (256, 64, False, 40),
]
SMALL = [
    (dim, count) for dim in (2, 3, 5, 9, 13, 16) for count in (3, 8, 15, 19, 33, 47, 64)
]
WIDE = [(80, 4), (80, 26), (100, 33), (128, 16), (200, 66)]


def batch_for(dim: int, count: int, real: bool, values: int = 400_000) -> Array:
    return clutter_batch(max(10, values // (dim * max(dim, count))), count, dim, real)


def timer(batch: Array, *arguments: Any, **keywords: Any) -> Any:
    run = partial(clutter.estimate_covariance, batch, *arguments, threads=1, **keywords)
    return lambda: seconds(run) / len(batch)


def against_numpy(
    dim: int, count: int, real: bool, goal: float, repeats: int = 5
) -> Ratio:
    batch = batch_for(dim, count, real, 80_000 * repeats)
    alpha = 1 - 0.9 * min(count / dim, 1)
    found = clutter.estimate_covariance(batch[:1], 0.1, tolerance=1e-6)
    expected = reference.paper_iteration(batch[0], alpha, 200)
    check(same_shape(found.matrix[0], expected, 1e-6), f"the estimate at {dim}, {count}")
    few = batch[: 4 if dim > 60 else 20]
    ours, theirs = side_by_side(
        timer(batch, 0.1, tolerance=1e-6),
        lambda: seconds(lambda: [baselines.tyler(x, alpha, 1e-6) for x in few])
        / len(few),
        repeats=repeats,
    )
    return Ratio(f"N {dim}, K {count}{', real' * real}", ours, theirs, goal)


def numpy_rows() -> Iterator[Ratio]:
    for headline in HEADLINES:
        yield against_numpy(*headline)
    for name, sizes, goal in (("N ≤ 16", SMALL, 15), ("N ≥ 80", WIDE, 20)):
        rows = [
            against_numpy(*size, real, goal, 2)
            for size in sizes
            for real in (False, True)
        ]
        worst = min(rows, key=lambda row: row.value)
        case = f"Worst of {len(rows)} others with {name}: {worst.case}"
        yield Ratio(case, worst.ours, worst.theirs, goal)


def auto_rows() -> Iterator[Ratio]:
    """A fixed shrinkage is the yardstick here, so the goal is a fraction."""
    for dim, count, real, _ in HEADLINES:
        batch = batch_for(dim, count, real)
        ours, theirs = side_by_side(timer(batch, "auto"), timer(batch, 0.1), repeats=3)
        yield Ratio(f"From cold, N {dim}, K {count}", ours, theirs, 1 / 4)


def thread_rows() -> Iterator[Ratio]:
    for dim, count in ((8, 32), (64, 128)):
        batch = batch_for(dim, count, False, 4_000_000)
        runs = [partial(clutter.estimate_covariance, batch, threads=n) for n in (2, 1)]
        check(np.array_equal(runs[0]().matrix, runs[1]().matrix), "two threads' result")
        two, one = side_by_side(
            *(partial(seconds, run, time.perf_counter) for run in runs)
        )
        yield Ratio(f"`estimate_covariance`, N {dim}, K {count}", two, one, 1.7)


def single_calls() -> Iterator[tuple[str, float]]:
    x, bins = clutter_batch(1, 33, 8)[0], clutter.doppler_bins(8)
    calls = {
        "`estimate_covariance`, N 8, K 32": lambda: clutter.estimate_covariance(x[1:]),
        "`anmf`, N 8, K 32, one cell": lambda: clutter.anmf(
            x[:1], bins, x[1:], method="anmf"
        ),
        "`array_steering`, N 5, M 360": lambda: clutter.array_steering(
            "uca:5:0.35", np.arange(360)
        ),
    }
    for case, call in calls.items():
        yield case, min(
            seconds(lambda: [call() for _ in range(200)]) for _ in range(3)
        ) / 200
