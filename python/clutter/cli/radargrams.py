# SPDX-License-Identifier: GPL-3.0-or-later
"""Pictures of ground-penetrating radar lines, with their objects marked."""
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from gnuradio import gr

from ..results import Array
from ..tables import Table
from . import pictures
from .surveys import Survey

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LINES_PER_PAGE = 4
MOST_LABELS = 30
#: Some radars keep counters in the first samples of a trace.
COUNTER_SAMPLES = 2
#: The grey scale spans this many times the usual amplitude at each depth.
GREY_RANGE = 5


class TraceSink(gr.sync_block):
    """Keeps as many evenly spaced traces as a picture can show."""

    def __init__(self, samples: int, traces: int, width: int = 1200) -> None:
        super().__init__("trace_sink", [(np.float32, (samples,))], None)
        self.step = max(1, -(-traces // width))
        self.traces = np.zeros((-(-traces // self.step), samples), np.float32)

    def work(self, inputs: list[Array], _outputs: list[Array]) -> int:
        first = -(-self.nitems_read(0) // self.step)
        kept = inputs[0][-self.nitems_read(0) % self.step :: self.step]
        self.traces[first : first + len(kept)] = kept
        return len(inputs[0])


@dataclass(frozen=True)
class Radargram:
    survey: Survey
    #: One trace in every `step`.
    traces: Array
    step: int
    time_zero_ns: float
    #: Strongest first.
    objects: Table


def pages(lines: list[Radargram]) -> list[list[Radargram]]:
    starts = range(0, len(lines), LINES_PER_PAGE)
    return [lines[start : start + LINES_PER_PAGE] for start in starts]


def draw(title: str, lines: list[Radargram]) -> "Figure":
    figure = pictures.new_figure(title, height=2.5 + 3 * len(lines))
    for axes, line in zip(figure.subplots(len(lines), squeeze=False)[:, 0], lines):
        draw_line(axes, line)
    return figure


def grey_levels(traces: Array) -> Array:
    """Without what lies flat, and about equally bright at every depth."""
    values = traces.astype(float)
    values[:, :COUNTER_SAMPLES] = values[:, COUNTER_SAMPLES, None]
    values[~np.isfinite(values).all(axis=1)] = 0
    live = np.ptp(values, axis=1) > 0
    if live.any():
        values -= np.median(values, axis=1, keepdims=True)
        values[live] -= np.median(values[live], axis=0)
        window = np.hanning(values.shape[1] // 8 + 3)
        usual = np.convolve(abs(values[live]).mean(axis=0), window / window.sum(), "same")
        # The floor keeps the noise before the direct wave from filling the scale.
        values /= np.maximum(usual, usual.max() / 30) + np.finfo(float).tiny
    return values


def draw_line(axes: Any, line: Radargram) -> None:
    dt_ns, dx_m, objects = line.survey.dt_ns, line.survey.dx_m, line.objects
    across = pictures.Scale("position (m)", len(line.traces), 0, line.step * dx_m)
    down = pictures.Scale(
        "time from time zero (ns)", line.survey.samples, -line.time_zero_ns, dt_ns
    )
    axes.imshow(
        grey_levels(line.traces).T,
        cmap="gray",
        vmin=-GREY_RANGE,
        vmax=GREY_RANGE,
        origin="lower",
        aspect="auto",
        extent=(*across.edges, *down.edges),
    )
    times = down.at(objects["sample"])
    axes.scatter(
        objects["position_m"],
        times,
        s=140,
        facecolors="none",
        edgecolors=pictures.MARK,
        linewidths=2,
    )
    for position, time, depth in zip(
        objects["position_m"], times, objects["depth_m"][:MOST_LABELS]
    ):
        axes.annotate(
            f"{depth:.3f} m" if depth < 0.2 else f"{depth:.2f} m",
            (position, time),
            xytext=(0, 11),
            textcoords="offset points",
            ha="center",
            fontsize=8,
            bbox={"facecolor": "white", "alpha": 0.8, "pad": 1, "linewidth": 0},
        )
    across.apply(axes.xaxis)
    down.apply(axes.yaxis)
    axes.invert_yaxis()
    title = f"{line.survey.path.name}: {len(times)} found"
    axes.set_title("", loc="left").set(**pictures.literally(title))
