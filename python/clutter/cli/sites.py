# SPDX-License-Identifier: GPL-3.0-or-later
"""The lines of a site in their places, and the pipes and bars that cross them."""
from dataclasses import dataclass

import numpy as np

from .. import _native
from ..results import Array
from ..tables import Table
from . import errors
from .gpr_lines import Line, at_times, in_ground, like
from .layouts import Layout
from .text import path_text

#: Where no object tells the permittivity, this is assumed, with this error in its log.
USUAL_PERMITTIVITY, USUAL_SIGMA = 7.3, 0.8


def ground_under(line: Line) -> Array:
    if line.ground is None:
        return in_ground(line, USUAL_PERMITTIVITY, USUAL_SIGMA)
    return line.ground


def at_traces(places: Array, traces: Array) -> Array:
    numbers = np.arange(len(places))
    return np.column_stack([np.interp(traces, numbers, axis) for axis in places.T])


@dataclass(frozen=True)
class PlacedLine:
    line: Line
    #: x and y of each column of its focus, of each object, and of a few traces.
    columns: Array
    objects: Array
    outline: Array

    @classmethod
    def at(cls, line: Line, places: Array) -> "PlacedLine":
        is_straight = np.allclose(
            places, np.linspace(places[0], places[-1], len(places)), 0, 1e-3
        )
        some = np.linspace(0, len(places) - 1, 2 if is_straight else 50)
        return cls(
            line,
            *(
                at_traces(places, traces)
                for traces in (line.focus_traces, line.objects["trace"], some)
            ),
        )

    def for_linking(self) -> tuple[Array, Array, float, Array, Array]:
        line = self.line
        count = len(line.focus_traces)
        objects = line.objects[: len(line.objects) if count else 0]
        columns = (
            np.interp(objects["trace"], line.focus_traces, np.arange(count))
            if count
            else []
        )
        return (
            self.columns,
            line.evidence,
            line.row_ns,
            np.c_[columns, objects["time_ns"]],
            objects["significance"],
        )


@dataclass(frozen=True)
class Site:
    lines: dict[Line, PlacedLine]
    origin: tuple[float, float] | None
    #: The native module's records, ordered by feature and along each.
    links: Array
    #: The same as a table for the user.
    crossings: Table

    @classmethod
    def of(cls, lines: list[Line], layout: Layout) -> tuple["Site | None", list[str]]:
        """The site, if any line can be placed, and what the summary says of it."""
        layout.prepare([line.survey for line in lines])
        placed, notes = {}, []
        for line in lines:
            try:
                placed[line] = PlacedLine.at(line, layout.places(line.survey))
            except ValueError as error:
                notes.append(f"Note: left out of the plan: {errors.describe(error)}.")
        if not placed:
            return None, notes
        links = _native.link_lines([each.for_linking() for each in placed.values()])
        links = without_end_effects(links, list(placed))
        crossings = crossings_of(links, list(placed.values()), layout.origin)
        site = cls(placed, layout.origin, links, crossings)
        return site, [*notes, *site.summary()]

    def features(self) -> list[Table]:
        starts = np.flatnonzero(np.diff(self.links["feature"], prepend=-1))
        return [
            {name: values[start:end] for name, values in self.crossings.items()}
            for start, end in zip(starts, [*starts[1:], None])
        ]

    def columns_of(self, line: Line) -> Table:
        """What the site adds to the table of a line's objects."""
        places, features = np.full((len(line.objects), 2), np.nan), np.full(
            len(line.objects), np.nan
        )
        if line in self.lines:
            places = self.lines[line].objects
            own = self.links[self.links["line"] == list(self.lines).index(line)]
            own = own[own["object"] >= 0][::-1]
            features[own["object"]] = own["feature"]
        return coordinates(places, self.origin) | {"feature": features}

    def summary(self) -> list[str]:
        features = self.features()
        kind = "pipe or bar" if len(features) == 1 else "pipes or bars"
        text = [f"The plan has {len(self.lines)} lines, and {len(features)} {kind}."]
        for number, feature in enumerate(features):
            facts = facts_of(feature)
            text.append(
                f"Feature {number}: {facts['length_m']:.3g} m long"
                f" across {facts['lines']} lines, {facts['depth_m']:.3g} m deep,"
                f" give or take {facts['depth_sigma_m']:.2g}."
            )
        if features and all(line.ground is None for line in self.lines):
            text.append(
                f"Note: no object tells the permittivity,"
                f" so {USUAL_PERMITTIVITY} is assumed; give --permittivity."
            )
        return text


def without_end_effects(links: Array, lines: list[Line]) -> Array:
    """The direct wave changes near the lines' ends, so a feature there needs a row."""
    from_end = np.zeros(len(links))
    for i, link in enumerate(links):
        line = lines[link["line"]]
        trace = line.focus_traces[int(link["column"])]
        nearest = min(trace, line.survey.traces - trace)
        from_end[i] = nearest * line.survey.dx_m / line.wavelength_m
    is_kept = np.ones(len(links), bool)
    for feature in np.unique(links["feature"]):
        own = links["feature"] == feature
        is_kept[own] = np.median(from_end[own]) > 1 or (links["object"][own] >= 0).any()
    kept: Array = links[is_kept]
    kept["feature"] = np.unique(kept["feature"], return_inverse=True)[1]
    return kept


def coordinates(places: Array, origin: tuple[float, float] | None) -> Table:
    table = {"x_m": places[:, 0], "y_m": places[:, 1]}
    if origin is not None:
        longitudes, latitudes = _native.to_degrees(places, origin).T
        table |= {"latitude": latitudes, "longitude": longitudes}
    return table


def facts_of(feature: Table) -> dict[str, float]:
    return {
        "feature": int(feature["feature"][0]),
        "lines": len(feature["feature"]),
        "lines_detected": int(feature["is_detected"].sum()),
        "length_m": float(
            np.hypot(np.diff(feature["x_m"]), np.diff(feature["y_m"])).sum()
        ),
        "depth_m": float(np.median(feature["depth_m"])),
        "depth_sigma_m": float(np.median(feature["depth_sigma_m"])),
        "log_odds": float(feature["log_odds"][0]),
    }


def crossings_of(
    links: Array, lines: list[PlacedLine], origin: tuple[float, float] | None
) -> Table:
    """A crossing with no object of its own takes the ground of its feature's objects."""
    objects = np.zeros(len(links), lines[0].line.objects.dtype)
    places, is_detected = np.zeros((len(links), 2)), links["object"] >= 0
    for i in np.flatnonzero(is_detected):
        placed, number = lines[links["line"][i]], links["object"][i]
        objects[i], places[i] = placed.line.objects[number], placed.objects[number]
    for i in np.flatnonzero(~is_detected):
        placed, column = lines[links["line"][i]], int(links["column"][i])
        ground = like(
            placed.line, objects[is_detected & (links["feature"] == links["feature"][i])]
        )
        objects[i] = at_times(
            ground_under(placed.line) if ground is None else ground,
            links["time_ns"][i : i + 1],
        )[0]
        objects["trace"][i], places[i] = (
            placed.line.focus_traces[column],
            placed.columns[column],
        )
    surveys = [lines[number].line.survey for number in links["line"]]
    traces = [survey.stored(trace) for survey, trace in zip(surveys, objects["trace"])]
    return {
        "feature": links["feature"],
        "file": np.array([path_text(survey.path) for survey in surveys], str),
        "trace": np.floor(np.add(traces, 0.5)).astype(int),
        **coordinates(places, origin),
        **{name: objects[name] for name in ("depth_m", "depth_sigma_m", "time_ns")},
        "is_detected": is_detected.astype(int),
        "log_odds": links["log_odds"],
    }
