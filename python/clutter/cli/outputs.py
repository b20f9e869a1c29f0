# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes a job's table and picture, so that a failure never leaves half a result."""
import csv
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Iterable

import numpy as np

from ..results import Array
from .flowgraph import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def prepare_folder(folder: Path) -> None:
    """Fail before the work, not after it, if the results cannot be written."""
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder}: --out must be a folder, but this is a file")
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()


def strongest_first(table: Table, column: str) -> Table:
    order = np.argsort(-table[column], kind="stable")
    return {name: values[order] for name, values in table.items()}


def as_text(values: Array) -> Iterable[str]:
    form = "{:.9g}" if values.dtype.kind == "f" else "{}"
    return map(form.format, values.tolist())


def write_results(
    folder: Path, table: Table, picture: "Figure", summary: list[str]
) -> None:
    with tempfile.TemporaryDirectory(dir=folder, prefix=".unfinished_") as staging:
        with open(
            Path(staging, "detections.csv"), "w", newline="", encoding="utf-8"
        ) as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(table)
            writer.writerows(zip(*map(as_text, table.values())))
        picture.savefig(Path(staging, "overview.png"), dpi=110)
        for name in ("overview.png", "detections.csv"):
            Path(staging, name).replace(folder / name)
    print(
        *summary,
        f"Wrote {folder / 'overview.png'} and {folder / 'detections.csv'}.",
        sep="\n",
    )
