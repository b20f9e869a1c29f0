# SPDX-License-Identifier: GPL-3.0-or-later
"""Turns masked samples into ones that the algorithms leave out."""
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from .results import Array


def with_mask(samples: Any) -> Any:
    """NumPy's own conversion drops the masks in a list of lists."""
    if isinstance(samples, (list, tuple)):
        return np.ma.stack([with_mask(part) for part in samples])
    return np.ma.asarray(samples)


def centred(traces: ArrayLike) -> Any:
    """Masked traces lose their offsets, so that a stretch of zeros makes no step."""
    if not _native.is_masked(traces):
        return traces
    array = with_mask(traces)
    return array - array.mean(axis=-1, keepdims=True)


def dead_channels(snapshots: ArrayLike, axis: int | tuple[int, ...] = -2) -> Array:
    """Which values are masked in every snapshot along axis."""
    if not _native.is_masked(snapshots) or (array := with_mask(snapshots)).ndim < 2:
        return np.array(False)
    dead: Array = np.ma.getmaskarray(array).all(axis, keepdims=True)
    return dead


def unmasked(samples: ArrayLike, dead: Array | None = None) -> ArrayLike:
    """A masked value becomes NaN, which drops its snapshot, or 0 in a dead channel.

    By default, a channel is dead if all of its values are masked.
    """
    if not _native.is_masked(samples):
        return samples
    array = with_mask(samples)
    if dead is None:
        dead = dead_channels(array)
    fits = dead.shape[-1:] in ((), (1,), array.shape[-1:])
    if array.dtype.kind not in "biufc" or not fits:
        return np.asarray(array)  # It is refused for its type or its shape.
    return np.where(array.mask, np.where(dead, 0, np.nan), array.data)
