# SPDX-License-Identifier: GPL-3.0-or-later
"""The radar job's picture."""
from typing import TYPE_CHECKING, Any

import numpy as np
from gnuradio import gr

from .._native import radar_margin
from ..results import Array
from ..tables import Table
from . import pictures
from .pictures import Scale

if TYPE_CHECKING:
    from matplotlib.figure import Figure

WIDTH = 800
MOST_NUMBERED = 9
#: The detector's power in a cell that it could not use is far below this.
LEAST_DB = -2000


class MapSink(gr.sync_block):
    """Holds the peaks of the detector's maps over all bursts, at a picture's width."""

    def __init__(self, pulses: int, cells: int) -> None:
        super().__init__("map_sink", [(np.float32, (pulses,))] * 3, None)
        self.cells, self.seen = cells, 0
        self.margins, self.powers = np.full((2, min(cells, WIDTH), pulses), -np.inf)

    def work(self, inputs: list[Array], _outputs: list[Array]) -> int:
        first = self.seen % self.cells
        count = min(self.cells - first, *map(len, inputs))
        statistics, thresholds, powers = (x[:count].reshape(count, -1) for x in inputs)
        columns = (first + np.arange(count)) * len(self.powers) // self.cells
        starts = np.flatnonzero(np.diff(columns, prepend=-1))
        for peaks, values in (
            (self.margins, radar_margin(statistics, thresholds)),
            (self.powers, powers),
        ):
            held = peaks[columns[0] : columns[-1] + 1]
            np.maximum(held, np.maximum.reduceat(values, starts), out=held)
        self.seen += count
        return count


def mark_targets(axes: Any, across: Array, up: Array, clear: Array) -> None:
    for chosen, label, style in (
        (clear, "clear of chance, with its row", {"s": 130, "facecolors": "none"}),
        (~clear, "other targets", {"s": 5, "facecolors": pictures.MARK, "alpha": 0.6}),
    ):
        rows = np.flatnonzero(chosen)[: pictures.MOST_MARKS]
        axes.scatter(
            across[rows],
            up[rows],
            edgecolors=pictures.MARK,
            label=label,
            clip_on=False,
            **style
        )
    for row in np.flatnonzero(clear[:MOST_NUMBERED]):
        axes.annotate(
            str(row + 1),
            (across[row], up[row]),
            (8, 5),
            textcoords="offset points",
            color=pictures.MARK,
            fontweight="bold",
        )


def draw(
    title: str, table: Table, clear: Array, maps: MapSink, across: Scale, up: Scale
) -> "Figure":
    has_azimuths = np.isfinite(table["azimuth_deg"]).any()
    figure = pictures.new_figure(title, height=9 if has_azimuths else 7)
    panels = figure.subplots(3 if has_azimuths else 2, sharex=True)
    usable = maps.powers > LEAST_DB
    least, most = np.percentile(maps.powers[usable], [5, 100])
    pictures.draw_map(
        panels[0],
        np.where(usable, maps.powers, np.nan),
        across,
        up,
        "plain spectrum (dB)",
        cmap="Blues",
        vmin=max(least, most - 100),
    )
    pictures.draw_map(
        panels[1],
        10 * np.log10(np.maximum(maps.margins, 1e-7)),
        across,
        up,
        "ANMF over its threshold (dB)",
        cmap="Greys",
        vmin=-3,
        vmax=6,
    )
    places = across.at(table["cell"])
    # With an even number of bins, the first one reaches around to the highest Doppler.
    lowest, highest = up.edges
    dopplers = lowest + (table["doppler_hz"] - lowest) % (highest - lowest)
    for axes in panels[:2]:
        mark_targets(axes, places, dopplers, clear)
    if has_azimuths:
        mark_targets(panels[2], places, table["azimuth_deg"], clear)
        panels[2].set(xlabel=across.label, ylabel="azimuth (degrees)")
        panels[2].grid(alpha=0.3)
    for axes in panels:
        axes.label_outer()
    if len(places):
        pictures.legend_above(panels[0])
    return figure
