# SPDX-License-Identifier: GPL-3.0-or-later
"""Recordings on disk, as sources of snapshots."""
import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Sequence

import numpy as np
from gnuradio import blocks, gr

from .. import describe_sigmf, sigmf_source_c, sigmf_source_f
from .._native import sigmf_captures, sigmf_members
from ..results import Array

WORK_DONE = -1
#: What a file sink's bare complex64 samples of one channel are called.
BARE_SUFFIXES = (".cfile", ".fc32", ".cf32", ".c64")
COLLECTION_SUFFIX = ".sigmf-collection"


def load_array(path: Path) -> Array:
    """Map a .npy file of numbers, or a file of bare samples, into memory."""
    if path.suffix.lower() in BARE_SUFFIXES:
        samples = path.stat().st_size // 8
        return (
            np.memmap(path, "<c8", "r", shape=samples) if samples else np.zeros(0, "c8")
        )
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

    def __init__(
        self, snapshots: Array, dim: int, sample_type: type, centres: bool = True
    ) -> None:
        super().__init__("array_source", None, [(sample_type, (dim,))])
        self.rest = snapshots
        self.zero = 0.0
        if centres and snapshots.dtype.kind == "u" and snapshots.size > 0:
            # A converter's zero is mid-scale, but the type does not tell its bits.
            # Padding and dead channels do not count.
            some = snapshots[:: 1 + snapshots.size // (1 << 20)]
            self.zero = float(some.sum(dtype=float) / max(1, np.count_nonzero(some)))

    def work(self, _inputs: list[Array], outputs: list[Array]) -> int:
        batch, self.rest = np.split(self.rest, [len(outputs[0])])
        room = outputs[0][: len(batch)]
        with np.errstate(over="ignore"):
            room[:] = (batch - self.zero if self.zero else batch).reshape(room.shape)
        return len(batch) or WORK_DONE


def describe(path: Path) -> dict[str, Any]:
    """The sizes of a recording, and whatever else its format tells."""
    suffix = path.suffix.lower()
    if suffix == COLLECTION_SUFFIX:
        return Recording.open(path).facts
    if suffix in (".npy", *BARE_SUFFIXES):
        array = load_array(path)
        return {
            "samples": len(array),
            "channels": array.shape[-1] if array.ndim > 1 else 1,
            "datatype": array.dtype.name,
            "shape": array.shape,
        }
    if not suffix.startswith(".sigmf") and not Path(f"{path}.sigmf-meta").exists():
        path.stat()
        raise ValueError(
            f"{path}: not a .npy array or a SigMF recording; bare complex64 samples"
            " of one channel must be named .cfile"
        )
    facts: dict[str, Any] = describe_sigmf(path)
    return facts


def holds_complex(facts: dict[str, Any]) -> bool:
    return str(facts["datatype"]).startswith("c")


def identity_of(path: Path) -> Path:
    """The same for each of a recording's names: SigMF has three."""
    is_part = path.suffix.lower() in (".sigmf-meta", ".sigmf-data")
    return path.resolve().with_suffix("") if is_part else path.resolve()


@dataclass(frozen=True)
class Recording:
    """A file cut into snapshots of `pulses` samples of one channel, or of all."""

    path: Path
    facts: dict[str, Any]
    pulses: int
    channel: int | None

    @classmethod
    def open(cls, path: Path, pulses: int = 1, channel: int | None = None) -> "Recording":
        if path.suffix.lower() == COLLECTION_SUFFIX:
            members = [Path(os.fsdecode(name)) for name in sigmf_members(path)]
            return open_antennas(members, pulses, channel, path)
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
        return holds_complex(self.facts)

    @property
    def sample_rate(self) -> float | None:
        rate: float | None = self.facts.get("sample_rate")
        return rate

    def captures(self) -> list[tuple[int, Any]]:
        """Each one's first sample and its time, where the file is one SigMF recording."""
        return sigmf_captures(self.path) if "partial_bytes" in self.facts else [(0, None)]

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


@dataclass(frozen=True)
class AntennaFiles(Recording):
    """A recording with one file for each channel."""

    antennas: tuple[Recording, ...]

    def source(self, as_complex: bool) -> gr.hier_block2:
        return JoinedSource([each.source(as_complex) for each in self.antennas])


def any_complex(vectors: Array, *recordings: Recording | None) -> bool:
    """Whether a job on these needs the complex blocks."""
    return np.iscomplexobj(vectors) or any(
        each and each.is_complex for each in recordings
    )


class JoinedSource(gr.hier_block2):
    def __init__(self, sources: list[Any]) -> None:
        size = sources[0].output_signature().sizeof_stream_item(0)
        super().__init__(
            "joined_source",
            gr.io_signature(0, 0, 0),
            gr.io_signature(1, 1, size * len(sources)),
        )
        self.sources = sources
        joiner = blocks.streams_to_vector(size, len(sources))
        for port, source in enumerate(sources):
            self.connect(source, (joiner, port))
        self.connect(joiner, self)

    def error(self) -> str:
        errors = (each.error() for each in self.sources if hasattr(each, "error"))
        return str(next(filter(None, errors), ""))


def require_clear_order(paths: Sequence[Path]) -> None:
    """A shell's * puts antenna 10 before antenna 2."""
    names = [str(path) for path in paths]
    width = max(map(len, names))
    by_number = sorted(
        names,
        key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(width), name),
    )
    if names == sorted(names) != by_number:
        raise ValueError(
            "the antennas' files are in the order of the alphabet, not of their numbers;"
            " list them in the order of the elements"
        )


def open_antennas(
    paths: Sequence[Path],
    pulses: int = 1,
    channel: int | None = None,
    collection: Path | None = None,
) -> Recording:
    """One recording, from one file or from a file for each antenna."""
    if len(paths) == 1:
        return Recording.open(paths[0], pulses, channel)
    if not collection:
        require_clear_order(paths)
    if len({identity_of(path) for path in paths}) < len(paths):
        raise ValueError("a recording is named twice among the antennas' files")
    antennas = tuple(Recording.open(path) for path in paths)
    first = antennas[0]
    for other in antennas:
        if other.dim != 1:
            raise ValueError(
                f"{other.path}: has {other.dim} channels, but an antenna's file has one"
            )
        for fact in ("sample_rate", "frequency"):
            if other.facts.get(fact) != first.facts.get(fact):
                raise ValueError(
                    f"{other.path}: its {fact} is {other.facts.get(fact)},"
                    f" but that of {first.path} is {first.facts.get(fact)}"
                )
    if channel is not None and channel < len(paths):
        return Recording.open(paths[channel], pulses)
    if pulses > 1 or channel is not None:
        raise ValueError(f"choose a --channel from 0 to {len(paths) - 1} to cut")

    if len({each.captures()[0][1] for each in antennas} - {None}) > 1:
        print(
            f"{first.path}: the antennas' files give different start times,"
            " but are joined from their first samples",
            file=sys.stderr,
        )
    shortest = min(antennas, key=lambda each: each.snapshots)
    if any(each.snapshots > shortest.snapshots for each in antennas):
        print(
            f"{shortest.path}: ends first; the other antennas' samples after"
            f" {shortest.snapshots} are left out",
            file=sys.stderr,
        )
    facts = {
        **{key: first.facts.get(key) for key in ("sample_rate", "frequency")},
        "captures": max(each.facts.get("captures", 1) for each in antennas),
        "samples": shortest.snapshots,
        "channels": len(paths),
        "datatype": max(antennas, key=lambda each: each.is_complex).facts["datatype"],
    }
    return AntennaFiles(collection or first.path, facts, 1, None, antennas)
