# SPDX-License-Identifier: GPL-3.0-or-later
"""Banks of steering vectors, one to a row, whose values have unit power."""
import numpy as np
from numpy.typing import ArrayLike

from . import _native
from .arrays import steering_of
from .results import Array


def tones(dim: int, frequencies: ArrayLike, real: bool = False) -> Array:
    """exp(2j pi f n) for each frequency f, in cycles from one value to the next.

    The real form is sqrt(2) cos(2 pi f n + pi/4). These are the scene source's targets.
    """
    bank: Array = _native.tones(dim, frequencies, real)
    return bank


def doppler_bins(pulses: int) -> Array:
    """One row for each Doppler bin, in the order of numpy.fft.fftfreq."""
    return tones(pulses, np.fft.fftfreq(max(1, int(pulses)), 1))


def line_array(elements: int, azimuth_deg: ArrayLike, spacing: float = 0.5) -> Array:
    """Plane waves on a line along +y, so that broadside is 0 degrees.

    The spacing is in wavelengths.
    """
    positions = _native.line_positions(elements, spacing)
    return steering_of(_native.array_view(positions, azimuth_deg, 0, None, None, False))
