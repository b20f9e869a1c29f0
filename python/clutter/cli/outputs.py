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
    folder: Path, table: Table, pictures: Iterable["Figure"], summary: list[str]
) -> None:
    """The pictures become overview.png, overview_2.png and so on."""
    with tempfile.TemporaryDirectory(dir=folder, prefix=".unfinished_") as staging:
        names = []
        for number, picture in enumerate(pictures, start=1):
            names.append("overview.png" if number == 1 else f"overview_{number}.png")
            picture.savefig(Path(staging, names[-1]), dpi=110)
        names.append("detections.csv")
        with open(Path(staging, names[-1]), "w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(table)
            writer.writerows(zip(*map(as_text, table.values())))
        for name in names:
            Path(staging, name).replace(folder / name)
    print(*summary, f"Wrote {', '.join(names)} in {folder}.", sep="\n")
