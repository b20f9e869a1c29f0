# SPDX-License-Identifier: GPL-3.0-or-later
"""Seeded radar bursts, (bursts, pulses, cells, channels), and the blocks run on them."""
from dataclasses import dataclass
from typing import Any

import numpy as np
from gnuradio import blocks, clutter, gr
from gnuradio.clutter.cli.array_files import ArraySource
from numpy.random import Generator
from simulation import Array, autoregressive, gaussian, messages_of


def draw_bursts(
    rng: Generator,
    shape: tuple[int, int, int, int],
    clutter_db: float = 30,
    correlation: float = 0.99,
    texture: float = 0.5,
) -> Array:
    """Unit noise, and clutter from every azimuth with a Gamma texture (0 for none)."""
    bursts, pulses, cells, channels = shape
    root = np.linalg.cholesky(autoregressive(pulses, correlation))
    speckle = (root @ gaussian(rng, (bursts, pulses, cells * channels))).reshape(shape)
    powers: Any = rng.gamma(texture, 1 / texture, (bursts, 1, cells, 1)) if texture else 1
    samples: Array = speckle * np.sqrt(powers * 10 ** (clutter_db / 10))
    samples += gaussian(rng, shape)
    return samples


def add_target(
    bursts: Array, cell: int, doppler: float, db: float, across: Any = 1
) -> None:
    """`across` is the channels' response."""
    along = clutter.tones(bursts.shape[-3], doppler).T
    bursts[..., cell, :] += 10 ** (db / 20) * along * across


@dataclass
class Search:
    detector: Any
    targets: list[dict[str, Any]]
    #: (bursts, cells, Doppler bins): the statistics' odds over the thresholds'.
    margins: Array

    def rate_ratio(self, pfa: float) -> float:
        return float(len(self.targets) / (pfa * self.detector.tests()))


def search(bursts: Array, **keywords: Any) -> Search:
    _, pulses, samples, channels = bursts.shape
    waveform = keywords.get("waveform")
    cells = samples - (0 if waveform is None else len(waveform) - 1)
    source = ArraySource(bursts.reshape(-1, channels), channels, np.complex64)
    framer = clutter.burst_framer(pulses, cells, channels, waveform)
    detector = clutter.range_doppler_detector(pulses, cells, channels, **keywords)
    sinks = [blocks.vector_sink_f(pulses) for _ in range(2)]
    store = blocks.message_debug()
    graph = gr.top_block()
    graph.connect(source, framer, detector)
    for port, sink in enumerate(sinks):
        graph.connect((detector, port), sink)
    graph.msg_connect(detector, "detections", store, "store")
    graph.run()
    if detector.error():
        raise RuntimeError(detector.error())
    statistics, thresholds = (
        np.reshape(sink.data(), (-1, cells, pulses)) for sink in sinks
    )
    return Search(
        detector,
        messages_of(store),
        statistics * (1 - thresholds) / np.maximum((1 - statistics) * thresholds, 1e-12),
    )
