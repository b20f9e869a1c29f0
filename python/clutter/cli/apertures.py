# SPDX-License-Identifier: GPL-3.0-or-later
"""Where an array points, as far as its recording says."""
import numpy as np

from ..arrays import Steering, array_steering
from ..results import Array
from ..tables import Table, sources_in
from .recordings import Recording

#: Beyond this, one bank of steering vectors does not serve the whole recording.
MOST_ROCKING_DEG = 6
#: In wavelengths. It has no grating lobes, and the beam of a small array.
TRACKING_CIRCLE = "uca:9:0.5"


def apertures_of(recording: Recording) -> Array:
    """Rows of a stored sample, and the azimuth, elevation and rotation from there."""
    return recording.reader.apertures() if recording.reader else np.zeros((0, 4))


def wrapped(degrees: Array) -> Array:
    return (degrees + 180) % 360 - 180


def levelled(positions: Array, recording: Recording) -> Array:
    """The positions in a level frame whose +x is under the boresight."""
    tilts = apertures_of(recording)[:, 2:]
    if not tilts.any():
        return positions
    rocking = wrapped(tilts - tilts[0])
    if np.ptp(rocking, axis=0).max() > MOST_ROCKING_DEG:
        raise ValueError(
            f"{recording.path}: the aperture's elevation or rotation changes by"
            f" {np.ptp(rocking, axis=0).max():.3g} degrees, but must stay within"
            f" {MOST_ROCKING_DEG}"
        )
    elevation, rotation = np.exp(1j * np.radians(tilts[0] + rocking.mean(axis=0)))
    x, y, z = positions.T
    rolled = (y + 1j * z) * rotation
    raised = (x + 1j * rolled.imag) * elevation
    return np.column_stack([raised.real, rolled.real, raised.imag])


class Headings:
    """The compass bearing of the array's +x, through a recording. False if not given."""

    def __init__(self, recording: Recording) -> None:
        rows = apertures_of(recording)
        self.samples, self.degrees = rows[np.isfinite(rows[:, 1]), :2].T

    def __bool__(self) -> bool:
        return len(self.degrees) > 0

    @property
    def turns(self) -> bool:
        return bool(wrapped(self.degrees - self.degrees[:1]).any())

    def at(self, stored_samples: Array) -> Array:
        latest = np.searchsorted(self.samples, stored_samples, "right") - 1
        return np.asarray(self.degrees[np.maximum(latest, 0)])

    def bearings(self, azimuths: Array, stored_samples: Array) -> Array:
        """From azimuths in the array's frame, and back again."""
        return np.asarray((self.at(stored_samples) - azimuths) % 360)


def sources_by_bearing(
    found: Table, steering: Steering, windows: int, recording: Recording, window: int
) -> Table:
    """As sources_in(), with `bearing_deg`, which stays as the array turns."""
    headings, angles = Headings(recording), np.asarray(steering.angles)

    def converted(degrees: Array, table: Table) -> Array:
        middles = recording.stored_sample(table["index"]) + window // 2
        return headings.bearings(degrees, middles)

    if not headings.turns:
        sources = sources_in(found, steering, angles, windows)
        return sources | {"bearing_deg": converted(sources["azimuth_deg"], sources)}
    # Sources are told apart by their steering vectors, which a circle has all around.
    compass = np.arange(360.0)
    circle = array_steering(TRACKING_CIRCLE, compass)
    bearings = converted(found["azimuth_deg"], found)
    fixed = found | {"azimuth_deg": bearings, "id": bearings.astype(int) % 360}
    sources = sources_in(fixed, circle, compass[:, None], windows)
    least, bearings = angles[:, 0].min(), sources["azimuth_deg"]
    azimuths = least + (converted(bearings, sources) - least) % 360
    return sources | {"azimuth_deg": azimuths, "bearing_deg": bearings}
