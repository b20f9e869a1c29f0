# SPDX-License-Identifier: GPL-3.0-or-later
"""Time the functions beside NumPy, and the blocks in flowgraphs, in CPU time."""
import time
from typing import Any, Callable

import baselines
import numpy as np
import reference
from gnuradio import blocks, clutter, gr
from numpy.random import default_rng
from scipy import linalg
from simulation import SPIKY, Array, gaussian, unit_rows
from threadpoolctl import threadpool_info, threadpool_limits


def cpu_seconds(run: Callable[[], object], repeats: int = 5) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        run()
        times.append(time.process_time() - start)
    return min(times)


def check(holds: Any, what: str) -> None:
    if not holds:
        raise SystemExit(f"The benchmark timed a wrong result: {what}.")


def clutter_batch(sets: int, count: int, dim: int, real: bool = False) -> Array:
    covariance = linalg.toeplitz((0.7 if real else 0.7 * np.exp(0.9j)) ** np.arange(dim))
    return SPIKY.coloured(default_rng([dim, count]), (sets, count), covariance, real)


def print_ratio(case: str, ours: float, theirs: float) -> None:
    print(
        f"| {case} | {ours * 1e6:,.0f} | {theirs * 1e6:,.0f} | {theirs / ours:.1f} |",
        flush=True,
    )


def time_estimator(dim: int, count: int, real: bool) -> None:
    batch = clutter_batch(max(10, 200_000 // (dim * max(dim, count))), count, dim, real)
    alpha = 1 - 0.9 * min(count / dim, 1)
    actual = clutter.estimate_covariance(batch[0], 0.1, tolerance=1e-6).matrix
    expected = reference.paper_iteration(batch[0], alpha, 200)
    check(
        np.allclose(actual / np.trace(actual), expected / np.trace(expected), atol=1e-6),
        "the estimate",
    )
    ours = cpu_seconds(
        lambda: clutter.estimate_covariance(batch, 0.1, tolerance=1e-6, threads=1)
    )
    theirs = cpu_seconds(lambda: [baselines.tyler(x, alpha, 1e-6) for x in batch[:10]])
    print_ratio(
        f"`estimate_covariance`, N {dim}, K {count}{', real' * real}",
        ours / len(batch),
        theirs / 10,
    )


def time_reconstruction(dictionary: Array, count: int) -> None:
    rng = default_rng(count)
    atoms, dim = dictionary.shape
    support = (np.array([0.3, 0.5, 0.7]) * atoms).astype(int)
    batch = 10 * gaussian(rng, (40, count, 3)) @ dictionary[support] + gaussian(
        rng, (40, count, dim)
    )
    check(clutter.reconstruct(batch, dictionary).powers[:, support].all(), "the support")
    ours = cpu_seconds(lambda: clutter.reconstruct(batch, dictionary, threads=1))
    theirs = cpu_seconds(
        lambda: [baselines.sparse_bayes(y, dictionary) for y in batch[:10]], 3
    )
    print_ratio(
        f"`reconstruct`, N {dim}, M {atoms}, D {count}", ours / len(batch), theirs / 10
    )


def time_block(case: str, make: Callable[[], Any], dim: int, snapshots: int) -> None:
    """From one looping source for each channel, whose cost is included."""
    channels = clutter_batch(1, 20_011, dim)[0].T.tolist()
    times = []
    for _ in range(3):
        block, graph = make(), gr.top_block()
        for port, samples in enumerate(channels):
            graph.connect(
                blocks.vector_source_c(samples, True),
                blocks.head(8, snapshots),
                (block, port),
            )
        graph.connect(
            block, blocks.null_sink(block.output_signature().sizeof_stream_item(0))
        )
        times.append(cpu_seconds(graph.run, 1))
        check(block.nitems_read(0) == snapshots and block.status() == 0, case)
    print(f"| {case} | {snapshots / min(times) / 1e6:.3g} |", flush=True)


def time_blocks() -> None:
    bins, array = clutter.doppler_bins, clutter.line_array(8, np.arange(-90, 91))
    cases: list[tuple[str, Callable[[], Any], int, int]] = [
        (
            "`covariance_estimator`, N 4, K 1024",
            lambda: clutter.covariance_estimator_c(4, 1024, streams=True),
            4,
            1 << 21,
        ),
        (
            "`covariance_estimator`, N 8, K 1024",
            lambda: clutter.covariance_estimator_c(8, 1024, streams=True),
            8,
            1 << 20,
        ),
        (
            "`anmf_detector`, N 8, M 8, held",
            lambda: clutter.anmf_detector_c(
                bins(8), 32, training_mode="hold", streams=True
            ),
            8,
            1 << 21,
        ),
        (
            "`anmf_detector`, N 4, M 4, K 1024, sliding",
            lambda: clutter.anmf_detector_c(bins(4), 1024, streams=True),
            4,
            1 << 18,
        ),
        (
            "`anmf_detector`, N 16, M 16, K 32, a fit for each cell",
            lambda: clutter.anmf_detector_c(bins(16), 32, streams=True),
            16,
            1 << 13,
        ),
        (
            "`compressor`, N 8, L 4",
            lambda: clutter.compressor_c(array, 4, streams=True),
            8,
            1 << 21,
        ),
        (
            "`sparse_reconstructor`, N 8, M 181, D 1024",
            lambda: clutter.sparse_reconstructor_c(array, 1024, streams=True),
            8,
            1 << 18,
        ),
    ]
    print("\n| Block | Million snapshots a CPU second |\n|---|---|")
    for case in cases:
        time_block(*case)


def main() -> None:
    libraries = {library["internal_api"] for library in threadpool_info()}
    check(
        "openblas" in libraries, "NumPy is not on OpenBLAS, so the baselines are too slow"
    )
    threadpool_limits(1)
    print("| Function | Microseconds | NumPy's | Times faster |\n|---|---|---|---|")
    for dim, count in [(4, 64), (8, 32), (16, 32), (64, 128), (153, 40), (256, 64)]:
        time_estimator(dim, count, real=dim == 153)
    time_reconstruction(unit_rows(default_rng(0), 100, 10), 20)
    time_reconstruction(clutter.line_array(8, np.arange(-90, 91)) / np.sqrt(8), 64)
    time_reconstruction(unit_rows(default_rng(0), 512, 64), 32)
    time_blocks()


if __name__ == "__main__":
    main()
