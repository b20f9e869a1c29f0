# SPDX-License-Identifier: GPL-3.0-or-later
"""Files of steering vectors, atoms and waveforms."""
import math
from pathlib import Path
from typing import Sequence

import numpy as np
from gnuradio import blocks

from ..axes import read_as
from ..results import Array
from .array_files import is_array, load_array
from .flowgraph import Flowgraph
from .matlab import MOST_VALUES_AT_ONCE
from .recordings import Recording

#: Of a waveform that was saved as a recording.
MOST_SAMPLES = 1 << 20


def load_values(path: Path) -> Array:
    """The whole of an array, or of a recording of one channel."""
    if is_array(path):
        array = load_array(path)
        if math.prod(array.shape) > MOST_VALUES_AT_ONCE:
            raise ValueError(
                f"{path}: its shape is {array.shape}, but must have at most"
                f" {MOST_VALUES_AT_ONCE} values"
            )
        return array[:]
    recording = Recording.open(path, channels=1).cut()
    if recording.dim > 1 or recording.snapshots > MOST_SAMPLES:
        raise ValueError(
            f"{path}: must be an array, or one channel of at most {MOST_SAMPLES} samples"
        )
    graph, sink = Flowgraph(), blocks.vector_sink_c()
    graph.chain(recording.source(as_complex=True), sink)
    graph.run_to_end(sink, recording.snapshots)
    return np.array(sink.data())


def open_with_vectors(files: Sequence[Path], path: Path) -> tuple[Recording, Array]:
    """A recording, and steering vectors or atoms for it as rows."""
    vectors = np.atleast_2d(load_values(path))
    is_column = vectors.shape[1:] == (1,)
    recording = Recording.open(
        *files, channels=vectors.shape[0 if is_column else 1]
    ).cut()
    length = recording.dim
    if vectors.shape == (length, 1):
        vectors = vectors.T
    if vectors.ndim != 2 or vectors.shape[1] != length:
        if len(vectors) == length:
            doubt = f"; {read_as(vectors.shape, '(vectors, values)')}"
        else:
            doubt = recording.doubt_on_axes()
        raise ValueError(
            f"{path}: its shape is {vectors.shape}, but must be (vectors, {length})"
            f" for the snapshots of {recording.path}{doubt}"
        )
    return recording, vectors
