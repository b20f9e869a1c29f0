# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs one block, or a chain of them, between vector sources and sinks."""
import time
from dataclasses import dataclass

import numpy as np
import pmt
from gnuradio import blocks, clutter, gr
from processes import HANG_SECONDS
from simulation import messages_of, post


def make(name, real, *arguments, **keywords):
    return getattr(clutter, f"{name}_{'f' if real else 'c'}")(*arguments, **keywords)


def single(array):
    return array.astype(np.complex64 if np.iscomplexobj(array) else np.float32)


def hidden(values, where):
    """Masked, over values that would spoil any result."""
    values, mask = values.copy(), np.zeros(values.shape, bool)
    values[where], mask[where] = -9999, True
    return np.ma.array(values, mask=mask)


def tag(offset, key, value):
    if key == "rx_time":
        value = pmt.make_tuple(pmt.from_uint64(value[0]), pmt.from_double(value[1]))
    result = gr.tag_t()
    result.offset, result.key = offset, pmt.intern(key)
    result.value = value if isinstance(value, pmt.pmt_base) else pmt.to_pmt(value)
    return result


def source(snapshots, tags=(), repeat=False):
    block = (
        blocks.vector_source_c if np.iscomplexobj(snapshots) else blocks.vector_source_f
    )
    return block(snapshots.ravel().tolist(), repeat, snapshots.shape[1], list(tags))


def play(block, real=False, count=10**6):
    """The snapshots and the tags of a source with either kind of ports."""
    graph, sinks = gr.top_block(), []
    size = block.output_signature().sizeof_stream_item(0)
    length = size // (4 if real else 8)
    for port in range(block.output_signature().min_streams()):
        sinks.append((blocks.vector_sink_f if real else blocks.vector_sink_c)(length))
        graph.connect((block, port), blocks.head(size, count), sinks[-1])
    graph.run()
    tags = [(t.offset, str(t.key), pmt.to_python(t.value)) for t in sinks[-1].tags()]
    return np.hstack([np.reshape(sink.data(), (-1, length)) for sink in sinks]), tags


def wait_until(condition):
    deadline = time.monotonic() + HANG_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def deliver(block, port, message):
    """Returns once a running block has handled the message."""
    post(block, port, message)
    post(block, port, pmt.PMT_NIL)  # It leaves the queue after the first is done.
    wait_until(lambda: block.nmsgs(pmt.intern(port)) == 0)


def as_pdu(samples):
    return pmt.cons(pmt.make_dict(), pmt.to_pmt(samples.ravel()))


@dataclass
class Run:
    outputs: list
    raw_tags: list
    messages: list

    def tags(self, key):
        return [
            (t.offset, pmt.to_python(t.value)) for t in self.raw_tags if str(t.key) == key
        ]


def run(
    snapshots, *chain, floats=(), outputs=1, tags=(), chunk=None, port=None, training=None
):
    """`floats` lists the outputs that are float even when the input is complex."""
    first, last = chain[0], chain[-1]
    graph = gr.top_block()
    groups = [snapshots] if training is None else [snapshots, training]
    if first.input_signature().min_streams() > len(groups):
        groups = [column[:, None] for group in groups for column in group.T]
    for number, group in enumerate(groups):
        graph.connect(source(group, tags), (first, number))
    if len(chain) > 1:
        graph.connect(*chain)
    sinks = []
    for number in range(outputs):
        is_float = number in floats or np.isrealobj(snapshots)
        length = last.output_signature().sizeof_stream_item(number) // (
            4 if is_float else 8
        )
        sink = (blocks.vector_sink_f if is_float else blocks.vector_sink_c)(length, 1)
        graph.connect((last, number), sink)
        sinks.append((sink, length))
    debug = blocks.message_debug()
    if port:
        graph.msg_connect(last, port, debug, "store")
    graph.run(*([chunk] if chunk else []))
    assert not any(block.error() for block in chain if hasattr(block, "error"))
    values = [np.reshape(sink.data(), (-1, length)) for sink, length in sinks]
    return Run(values, sinks[0][0].tags(), messages_of(debug))


def detect(cells, detector, **keywords):
    return run(cells, detector, floats=(0, 1), outputs=2, port="detections", **keywords)
