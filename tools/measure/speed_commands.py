# SPDX-License-Identifier: GPL-3.0-or-later
"""Time each job from start to exit, on a usual input and on ten times that."""
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Callable, Iterator

import gpr
import gpr_cases
import numpy as np
from gnuradio import clutter
from numpy.random import default_rng
from simulation import Array, gaussian
from timing import Ratio, check, clutter_batch, side_by_side

# The peak that wait4() reports starts from the parent's.
PROGRAM = """
import re, sys
from gnuradio.clutter.cli import main
code = main()
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
sys.exit(code)
"""


def run(
    folder: Path, job: str, samples: Array | None, options: str
) -> tuple[float, float]:
    """Seconds of wall time, and the peak of memory in MB."""
    arguments = options.split()
    if samples is not None:
        np.save(
            folder / "input.npy",
            samples.astype("c8" if np.iscomplexobj(samples) else "f4"),
        )
        arguments.append("input.npy")
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM, job, *arguments],
        cwd=folder,
        capture_output=True,
        text=True,
    )
    spent = time.perf_counter() - start
    check(done.returncode == 0, f"{job}: {done.stderr}")
    return spent, int(done.stdout.split()[-1]) / 1024


def array_recording(count: int) -> Array:
    rng = default_rng(0)
    sources = 3 * gaussian(rng, (count, 2)) @ clutter.line_array(8, [-20, 35])
    return np.array(sources + gaussian(rng, (count, 8)))


def rows() -> Iterator[tuple[str, tuple[float, float], tuple[float, float]]]:
    line = gpr.reference_line()
    cases: dict[str, tuple[str, Callable[[int], Array | None]]] = {
        "`demo`": ("", lambda _: None),
        "`info`, 100,000 samples of 8 channels": (
            "",
            lambda n: array_recording(n * 100_000),
        ),
        "`detect`, 131,072 pulses": (
            "--pulses 16",
            lambda n: clutter_batch(1, n * 8192, 16).ravel(),
        ),
        "`reconstruct`, 20,000 samples of 8 channels": (
            "--dictionary atoms.npy",
            lambda n: array_recording(n * 20_000),
        ),
        "`doa`, 500,000 samples of 8 channels": (
            "--array ula:8:0.5 --frequency 299792458",
            lambda n: array_recording(n * 500_000),
        ),
        "`radar`, 16 pulses, 300 cells, 8 channels": (
            "",
            lambda n: clutter_batch(8, n * 300, 16).T,
        ),
        "`polarimetric`, 2000 pulses, 54 cells": (
            "",
            lambda n: clutter_batch(n * 2000, 54, 4),
        ),
        f"`gpr`, {len(line.traces)} traces": (
            f"--dt-ns {line.dt_ns} --dx-m {line.dx_m}",
            lambda n: np.tile(line.traces, (n, 1)),
        ),
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.save(folder / "atoms.npy", clutter.line_array(8, np.arange(-90, 91)))
        for case, (options, make) in cases.items():
            usual, large = (
                run(folder, case.split("`")[1], make(n), options) for n in (1, 10)
            )
            yield case, usual, large


def thread_rows() -> Iterator[Ratio]:
    line = gpr.reference_line()
    line = replace(line, traces=np.tile(line.traces, (4, 1)))
    runs = [partial(gpr_cases.detect, line, threads=count) for count in (2, 1)]
    check(runs[0]().rows == runs[1]().rows, "two threads' survey")
    two, one = side_by_side(
        lambda: runs[0]().seconds, lambda: runs[1]().seconds, repeats=3
    )
    yield Ratio(f"`gpr_detector`, {len(line.traces)} traces", two, one, 1.7)
