# SPDX-License-Identifier: GPL-3.0-or-later
"""The parts that the jobs' pictures are made of."""
import importlib
import textwrap
import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from ..results import Array
from .text import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MARK = "#d62728"
MOST_MARKS = 5000


@dataclass(frozen=True)
class Scale:
    """Evenly spaced positions along an axis."""

    label: str
    size: int
    first: float = 0
    step: float = 1

    def at(self, indices: Any) -> Array:
        positions: Array = self.first + self.step * np.asarray(indices)
        return positions

    @property
    def edges(self) -> tuple[float, float]:
        return float(self.at(-0.5)), float(self.at(self.size - 0.5))

    def apply(self, axis: Any) -> None:
        axis.set_label_text(self.label)
        axis.axes.set(**{f"{axis.axis_name}lim": self.edges})
        if self.step == 1:
            axis.get_major_locator().set_params(integer=True, min_n_ticks=1)


def load_library() -> None:
    """Matplotlib takes longer to import than a short job takes to run."""
    for name in ("matplotlib.figure", "matplotlib.backends.backend_agg"):
        importlib.import_module(name)


def literally(words: str, width: int = 100) -> dict[str, Any]:
    """The properties of a Text that shows users' words as they are, and whole."""
    lines = textwrap.fill(printable(words), width)
    return {"text": lines, "parse_math": False, "usetex": False}


def new_figure(title: str, height: float = 6) -> "Figure":
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, height), dpi=110, layout="constrained")
    figure.suptitle("", fontweight="bold").set(**literally(title))
    return figure


def save_png(figure: "Figure", file: BinaryIO) -> None:
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    with warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", "Glyph .* missing|.* does not support .* natively"
        )
        # savefig() would draw everything twice, and spend as long again on compression.
        FigureCanvasAgg(figure).print_png(file, pil_kwargs={"compress_level": 1})


def draw_map(
    axes: Any, values: Array, across: Scale, up: Scale, label: str, **style: Any
) -> None:
    """Show (across, up) values. Where rows outnumber pixels, their peaks are kept."""
    rows_per_pixel = -(-values.shape[1] // 300)
    values = np.maximum.reduceat(
        values, np.arange(0, values.shape[1], rows_per_pixel), axis=1
    )
    image = axes.imshow(
        values.T,
        origin="lower",
        aspect="auto",
        interpolation="nearest",
        extent=(*across.edges, *up.edges),
        **style,
    )
    axes.figure.colorbar(image, ax=axes, label=label, pad=0.01)
    across.apply(axes.xaxis)
    up.apply(axes.yaxis)


def mark(axes: Any, across: Array, up: Array) -> None:
    """Ring the detections, which come strongest first; many become dots."""
    label = (
        "detection" if len(up) <= MOST_MARKS else f"the {MOST_MARKS} strongest detections"
    )
    style = (
        {"s": 60, "facecolors": "none", "edgecolors": MARK}
        if len(up) <= 300
        else {"s": 3, "color": MARK}
    )
    axes.scatter(across[:MOST_MARKS], up[:MOST_MARKS], label=label, **style)


def legend_above(axes: Any) -> None:
    axes.legend(
        loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False, borderaxespad=0
    )
