# SPDX-License-Identifier: GPL-3.0-or-later
"""Measure the GPR detector's accuracy and its shrinkage rules."""
import argparse
import csv
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path
from typing import Any

import gpr_cases
import numpy as np
from figures import print_header, print_row, recordings_folder
from gnuradio import gr
from gpr_cases import GDF_DT_NS, GDF_DX_M, Line, detect, random_line

#: Apart from the seeds of the tests.
FIRST_SEED = 1000
METHODS = ("anmf", "stack")
RULES = ("shape_full", "shape", "cwh", "max_pd", "auto")
#: The paper counts false alarms above this share of an image's maximum.
SHARE_OF_MAXIMUM = 0.2
COMMAND = (
    sys.executable,
    "-c",
    "import sys; from gnuradio.clutter.cli import main; sys.exit(main())",
    "gpr",
)


def accuracy(runs: int) -> None:
    print_header(
        "Method",
        "Layout",
        "Objects",
        "Found",
        "Within 10% and 20%",
        "Other rows",
        "Depth error, 95%",
        "Permittivity error, 95%",
    )
    for method, (number, layout) in product(METHODS, enumerate(gpr_cases.LAYOUTS)):
        pairs, objects, rows = [], 0, 0
        for run in range(runs):
            line = random_line(FIRST_SEED + number * runs + run, layout)
            found = detect(line, method=method).rows
            pairs += line.match(found)
            objects += len(line.truth)
            rows += len(found)
        errors = [
            np.quantile([abs(row[key] / true[key] - 1) for row, true in pairs], 0.95)
            for key in ("depth_m", "permittivity")
        ]
        accurate = sum(gpr_cases.is_accurate(*pair) for pair in pairs)
        print_row(
            method,
            layout,
            objects,
            len(pairs),
            accurate,
            rows - len(pairs),
            *(f"{error:.1%}" for error in errors),
        )


def empty(runs: int) -> None:
    print_header(
        "Ground with no object", "Lines", *(f"No row from {method}" for method in METHODS)
    )
    for name, count in (("layers and speckle", 4 * runs), ("layers and stones", runs)):
        quiet = np.zeros(len(METHODS), int)
        for run in range(count):
            line = random_line(FIRST_SEED + run, objects=0, stones="stones" in name)
            quiet += [not detect(line, method=method).rows for method in METHODS]
        print_row(name, count, *quiet)


def recordings(_runs: int) -> None:
    folder = recordings_folder()
    if folder is None:
        print("\nCLUTTER_DATA_DIR is not set, so the recordings are skipped.")
        return
    print_header("Method", "Survey", "Apexes", "Found", "Rows")
    for method, (name, apexes) in product(METHODS, gpr_cases.APEXES.items()):
        spacing = (
            [f"--dt-ns={GDF_DT_NS}", f"--dx-m={GDF_DX_M}"] if name == "gdf.npy" else []
        )
        with tempfile.TemporaryDirectory() as out:
            subprocess.run(
                [
                    *COMMAND,
                    folder / "gpr" / name,
                    *spacing,
                    "--method",
                    method,
                    "--out",
                    out,
                ],
                stdout=subprocess.DEVNULL,
                check=True,
            )
            with Path(out, "detections.csv").open(newline="") as file:
                rows = [
                    {key: float(text) for key, text in row.items()}
                    for row in csv.DictReader(file)
                ]
        print_row(
            method, name, len(apexes), gpr_cases.apexes_found(rows, apexes), len(rows)
        )


def reference_line() -> Line:
    folder = recordings_folder()
    if folder is None:
        print("\nCLUTTER_DATA_DIR is not set, so a simulated line stands in for gdf.npy.")
        return random_line(FIRST_SEED, traces=1705, objects=7)
    truth = [
        {"trace": trace, "sample": sample}
        for trace, sample in gpr_cases.APEXES["gdf.npy"]
    ]
    return Line(np.load(folder / "gpr/gdf.npy"), GDF_DT_NS, GDF_DX_M, truth)


def rules(_runs: int) -> None:
    line = reference_line()
    traces, samples = np.indices(line.traces.shape)
    elsewhere = np.ones(line.traces.shape, bool)
    for true in line.truth:
        elsewhere &= (abs(traces - true["trace"]) > line.reach[0]) | (
            abs(samples - true["sample"]) > line.reach[1]
        )
    cases: list[dict[str, Any]] = [
        *({"method": "paper", "shrinkage": rule} for rule in RULES),
        {"method": "stack"},
        {"method": "anmf"},
        {"method": "anmf", "shrinkage": "auto"},
    ]
    print_header(
        "Method",
        "Shrinkage",
        "Time (s)",
        "False alarms at 20% of the maximum",
        "Rows",
        f"Of {len(line.truth)} apexes, in the first 10",
    )
    for case in cases:
        outcome = detect(line, **case)
        scores = outcome.scores[elsewhere & (outcome.scores > 0)]
        print_row(
            case["method"],
            case.get("shrinkage", "default"),
            f"{outcome.seconds:.1f}",
            f"{np.mean(scores > SHARE_OF_MAXIMUM * outcome.scores.max()):.2g}",
            len(outcome.rows),
            len(line.match(outcome.rows[:10])),
        )


TABLES = {table.__name__: table for table in (recordings, accuracy, empty, rules)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=TABLES, help="print one table")
    parser.add_argument(
        "--runs", type=int, default=24, help="simulated lines for each layout"
    )
    settings = parser.parse_args()
    # Notes on buffer alignment would break up the tables.
    gr.logging().set_default_level(gr.log_levels.off)
    for name, table in TABLES.items():
        if settings.only in (None, name):
            table(settings.runs)


if __name__ == "__main__":
    main()
