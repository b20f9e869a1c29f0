# SPDX-License-Identifier: GPL-3.0-or-later
"""What the scripts that redraw the papers' figures share."""
import argparse
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure


def folder_from_arguments(description: str) -> Path:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--out", type=Path, default=Path("gr_clutter_out"), metavar="DIR")
    folder: Path = parser.parse_args().out
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def new_plot(rows: int, columns: int) -> tuple[Figure, list[Any]]:
    figure = Figure(figsize=(1.5 + 4 * columns, 3.9 * rows), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False).flat)


def save_plot(figure: Figure, path: Path) -> None:
    for axes in figure.axes:
        axes.grid(alpha=0.3)
        axes.legend(fontsize="small")
    figure.savefig(path, dpi=90)
    print(f"Wrote {path}.")
