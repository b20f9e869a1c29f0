# SPDX-License-Identifier: GPL-3.0-or-later
"""Fits the constants of the core's `fitted.h` headers, on the core's own code.

Import this before gnuradio.clutter. It loads a copy of the core library in which those
constants are variables.
"""
import ctypes
import json
import re
import shlex
import subprocess
from pathlib import Path
from typing import Any, Callable

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
VARIABLE = 'extern "C" __attribute__((visibility("default"))) inline double'

Array = NDArray[Any]


def adjustable_core() -> ctypes.CDLL:
    scratch = BUILD / "fit"
    for header in (ROOT / "lib").rglob("fitted.h"):
        copy = scratch / header.relative_to(ROOT / "lib")
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(header.read_text().replace("constexpr double", VARIABLE))

    link = (BUILD / "lib/CMakeFiles/gnuradio-clutter-core.dir/link.txt").read_text()
    for unit in json.loads((BUILD / "compile_commands.json").read_text()):
        if '/fitted.h"' in Path(unit["file"]).read_text():
            command = shlex.split(unit["command"])
            place = command.index("-o") + 1
            adjustable = f"{scratch / Path(unit['file']).name}.o"
            link = link.replace(command[place], adjustable)
            command[place] = adjustable
            command += ["-iquote", str(scratch), "-w"]
            subprocess.run(command, cwd=unit["directory"], check=True)
    library = scratch / "core.so"
    subprocess.run([*shlex.split(link), "-o", library], cwd=BUILD / "lib", check=True)
    # It has the same soname, so the bindings take it in the place of the usual one.
    return ctypes.CDLL(str(library))


CORE = adjustable_core()


def fit(
    header: str,
    start: dict[str, float],
    errors: Callable[[], Array],
    step: float,
    iterations: int = 3,
) -> None:
    """Minimise the sum of squared errors by Gauss-Newton, and rewrite the header.

    The errors count alarms, so they are stairs: `step` must span many of their steps.
    """

    def errors_at(values: Array) -> Array:
        for name, value in zip(start, values):
            ctypes.c_double.in_dll(CORE, name).value = value
        return errors()

    values = np.array(list(start.values()), float)
    now = errors_at(values)
    for _ in range(iterations):
        moves = step * np.eye(len(values))
        slopes = np.array([errors_at(values + move) - now for move in moves]).T / step
        # What the errors hardly depend on stays near its start.
        move = np.linalg.lstsq(slopes, -now, rcond=0.01)[0]
        for share in (1, 0.5, 0.25):
            tried = errors_at(values + share * move)
            if tried @ tried < now @ now:
                values, now = values + share * move, tried
                break
        print(np.round(values, 2), f"RMS {np.sqrt(np.mean(now**2)):.3f}", flush=True)

    path = ROOT / header
    text = path.read_text()
    for name, value in zip(start, np.round(values, 2)):
        text = re.sub(rf"(double {name} = )[^;]*", rf"\g<1>{value:g}", text)
    path.write_text(text)
    errors_at(np.round(values, 2))
