#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-3.0-or-later
"""Send a quarter of an array's data over ZeroMQ, and find its sources at the far end.

Sixteen elements watch a sector that holds two sources, while a jammer transmits from
outside it. The receiver keeps four values of each snapshot. The matrix crosses the link
as a tag, so the far end needs only the dictionary.
"""
import numpy as np
import pmt
from gnuradio import blocks, clutter, gr, zeromq
from numpy.typing import NDArray

ELEMENTS, KEPT = 16, 4
FRAME, FRAMES = 256, 40
SECTOR_DEG = np.arange(-12, 12.5, 0.5)
SOURCES_DEG, JAMMER_DEG = [-6.3, 4.1], 35.0
SOURCE_DB, JAMMER_DB = 0, 40
DICTIONARY = clutter.line_array(ELEMENTS, SECTOR_DEG)
PFA = 1e-6

Samples = NDArray[np.complex128]


def record(rng: np.random.Generator, count: int, with_sources: bool) -> Samples:
    """Stands in for a radio."""
    levels_db = [JAMMER_DB] + [SOURCE_DB if with_sources else -np.inf] * 2
    vectors = np.asarray(clutter.line_array(ELEMENTS, [JAMMER_DEG, *SOURCES_DEG]))
    mixing = np.vstack([vectors * 10 ** (np.c_[levels_db] / 20), np.eye(ELEMENTS)])
    waveforms = rng.standard_normal((count, 2 * len(mixing))).view(complex) / np.sqrt(2)
    return np.asarray(waveforms @ mixing)


def azimuths(store: blocks.message_debug) -> NDArray[np.float64]:
    found = [pmt.to_python(store.get_message(i)) for i in range(store.num_messages())]
    positions = [one["position"] for one in found]
    return np.interp(positions, np.arange(len(SECTOR_DEG)), SECTOR_DEG)


def describe(where: str, degrees: NDArray[np.float64]) -> None:
    groups = [degrees[np.abs(degrees - truth) < 2] for truth in SOURCES_DEG]
    listed = " and ".join(f"{each.mean():.2f} ± {each.std():.2f}" for each in groups)
    print(f"{where}: {len(degrees)} detections in {FRAMES} frames, at {listed} degrees")


def main() -> None:
    rng = np.random.default_rng(0)
    background = clutter.estimate_covariance(record(rng, 8192, False)).matrix
    snapshots = record(rng, FRAME * FRAMES, True)

    receiver = gr.top_block()
    radio = blocks.vector_source_c(snapshots.ravel(), repeat=True, vlen=ELEMENTS)
    compressor = clutter.compressor_c(DICTIONARY, KEPT, background=background)
    sender = zeromq.push_sink(gr.sizeof_gr_complex, KEPT, "tcp://127.0.0.1:*", 100, True)
    receiver.connect(radio, compressor, sender)

    far_end = gr.top_block()
    link = zeromq.pull_source(
        gr.sizeof_gr_complex, KEPT, sender.last_endpoint(), 100, True
    )
    # ZeroMQ does not carry the end of a stream.
    head = blocks.head(gr.sizeof_gr_complex * KEPT, len(snapshots))
    finder = clutter.sparse_reconstructor_c(DICTIONARY, FRAME, pfa=PFA, dim_in=KEPT)
    amplitudes = blocks.null_sink(gr.sizeof_gr_complex * len(SECTOR_DEG))
    store = blocks.message_debug()
    far_end.connect(link, head, finder, amplitudes)
    far_end.msg_connect(finder, "detections", store, "store")

    receiver.start()
    far_end.run()
    receiver.stop()
    receiver.wait()

    whole = clutter.reconstruct(
        snapshots.reshape(FRAMES, FRAME, ELEMENTS), DICTIONARY, pfa=PFA
    )
    positions = np.concatenate(whole.positions)
    describe("All channels", np.interp(positions, np.arange(len(SECTOR_DEG)), SECTOR_DEG))
    describe("Over the link", azimuths(store))
    print(
        f"The link carries {8 * KEPT} of each snapshot's {8 * ELEMENTS} bytes."
        f" The worst direction loses {compressor.worst_loss_db():.1f} dB of SINR."
    )


if __name__ == "__main__":
    main()
