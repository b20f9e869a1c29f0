# SPDX-License-Identifier: GPL-3.0-or-later
"""Recordings on disk, as sources of snapshots."""
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from gnuradio import gr

from .. import describe_sigmf, sigmf_source_c, sigmf_source_f
from ..results import Array

WORK_DONE = -1


def load_array(path: Path) -> Array:
    """Map a .npy file of numbers into memory."""
    try:
        array: Array = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, EOFError, SyntaxError) as error:
        raise ValueError(f"{path}: not a whole .npy array of numbers: {error}") from None
    if array.dtype.kind not in "biufc" or array.ndim == 0:
        raise ValueError(
            f"{path}: holds {array.dtype} {array.shape}, not an array of numbers"
        )
    return array


def load_vectors(path: Path, length: int) -> Array:
    """Steering vectors or atoms as rows, for snapshots of `length` values."""
    vectors = np.atleast_2d(load_array(path))
    if vectors.shape == (length, 1):
        vectors = vectors.T
    if vectors.ndim != 2 or vectors.shape[1] != length:
        raise ValueError(
            f"{path}: its shape is {vectors.shape}, but must be (vectors, {length})"
            f" for snapshots of {length} values"
        )
    return vectors


class ArraySource(gr.sync_block):
    """Plays (snapshots, ...) values of any type and strides, a buffer at a time."""

    def __init__(self, snapshots: Array, dim: int, sample_type: type) -> None:
        super().__init__("array_source", None, [(sample_type, (dim,))])
        self.rest = snapshots

    def work(self, _inputs: list[Array], outputs: list[Array]) -> int:
        batch, self.rest = np.split(self.rest, [len(outputs[0])])
        room = outputs[0][: len(batch)]
        with np.errstate(over="ignore"):
            room[:] = batch.reshape(room.shape)
        return len(batch) or WORK_DONE


def describe(path: Path) -> dict[str, Any]:
    """The sizes of a recording, and whatever else its format tells."""
    suffix = path.suffix.lower()
    if suffix == ".npy":
        array = load_array(path)
        return {
            "samples": len(array),
            "channels": array.shape[-1] if array.ndim > 1 else 1,
            "datatype": array.dtype.name,
            "shape": array.shape,
        }
    if not suffix.startswith(".sigmf") and not Path(f"{path}.sigmf-meta").exists():
        path.stat()
        raise ValueError(f"{path}: not a .npy array or a SigMF recording")
    facts: dict[str, Any] = describe_sigmf(path)
    return facts


@dataclass(frozen=True)
class Recording:
    """A file cut into snapshots of `pulses` samples of one channel, or of all."""

    path: Path
    facts: dict[str, Any]
    pulses: int
    channel: int | None

    @classmethod
    def open(cls, path: Path, pulses: int = 1, channel: int | None = None) -> "Recording":
        facts = describe(path)
        if len(facts.get("shape", ())) > 2:
            raise ValueError(
                f"{path}: its shape is {facts['shape']}, but must be (samples, channels)"
            )
        if channel is not None and channel >= facts["channels"]:
            raise ValueError(
                f"{path}: has no channel {channel}, only 0 to {facts['channels'] - 1}"
            )
        if facts["samples"] < pulses or facts["channels"] == 0:
            raise ValueError(
                f"{path}: holds {facts['samples']} samples, too few for a snapshot"
            )
        if facts.get("partial_bytes"):
            print(
                f"{path}: cut short; {facts['partial_bytes']} bytes"
                " after the last whole sample are left out",
                file=sys.stderr,
            )
        return cls(path, facts, pulses, channel)

    @property
    def dim(self) -> int:
        return self.pulses * int(self.facts["channels"] if self.channel is None else 1)

    @property
    def snapshots(self) -> int:
        return int(self.facts["samples"]) // self.pulses

    @property
    def is_complex(self) -> bool:
        return str(self.facts["datatype"]).startswith("c")

    @property
    def sample_rate(self) -> float | None:
        rate: float | None = self.facts.get("sample_rate")
        return rate

    def open_alike(self, path: Path) -> "Recording":
        """Another recording, cut in the same way into snapshots of the same length."""
        other = Recording.open(path, self.pulses, self.channel)
        if other.dim != self.dim:
            raise ValueError(
                f"{path}: its snapshots have {other.dim} values,"
                f" but those of {self.path} have {self.dim}"
            )
        return other

    def source(self, as_complex: bool) -> gr.sync_block:
        if "shape" not in self.facts:
            block = sigmf_source_c if as_complex else sigmf_source_f
            return block(self.path, pulses=self.pulses, channel=self.channel)
        samples = load_array(self.path)[: self.snapshots * self.pulses]
        if self.channel is not None and samples.ndim == 2:
            samples = samples[:, self.channel]
        snapshots = samples.reshape(self.snapshots, self.pulses, -1)
        return ArraySource(
            snapshots, self.dim, np.complex64 if as_complex else np.float32
        )
