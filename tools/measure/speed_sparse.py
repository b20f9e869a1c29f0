# SPDX-License-Identifier: GPL-3.0-or-later
"""Time sparse reconstruction and compression, in CPU time on one thread."""
from dataclasses import fields
from functools import partial
from typing import Iterator

import baselines
import numpy as np
import reference
from figures import read_recording, recordings_folder
from gnuradio import clutter
from numpy.random import Generator, default_rng
from scipy import stats
from simulation import Array, gaussian, jammed, unit_rows
from timing import Ratio, check, cpu_seconds

DEGREES = np.arange(-90, 91)
#: (N, M, D). The dictionary of 181 atoms is a line array's; the others are random.
SEARCH_SIZES = [
    (10, 100, 20),
    (8, 181, 64),
    (12, 100, 64),
    (16, 128, 32),
    (32, 256, 32),
    (32, 512, 64),
    (64, 128, 20),
    (64, 512, 32),
]


def paper_em(
    snapshots: Array, dictionary: Array, interference: Array, pfa: float
) -> Array:
    """Each atom's power by Pazos et al.'s algorithm, on dense matrices."""
    count, dim = snapshots.shape
    x, z = dictionary.T, interference.swapaxes(1, 2)
    sample = snapshots.T @ snapshots.conj() / count
    share = np.trace(sample).real / 3
    power: Array = share / (len(dictionary) * np.sum(np.abs(x) ** 2, axis=0))
    sigma = np.eye(z.shape[2]) * share / np.sum(np.abs(z) ** 2)
    noise, threshold = share / dim, stats.gamma.isf(pfa, count) / count
    flat = interference.reshape(-1, dim).conj()

    def inverse() -> Array:
        background = np.hstack(z @ sigma) @ flat + noise * np.eye(dim)
        return np.linalg.inv((x * power) @ x.conj().T + background)

    def forms(matrix: Array) -> Array:
        values: Array = np.sum(x.conj() * (matrix @ x), axis=0).real
        return values

    precision, previous = inverse(), np.inf
    for iteration in range(1, 2001):
        slope = precision @ sample @ precision - precision
        moved = np.mean((flat @ slope).reshape(interference.shape) @ z, axis=0)
        power = power + power**2 * forms(slope)
        sigma = sigma + sigma @ (moved + moved.conj().T) @ sigma / 2
        noise += noise**2 * np.trace(slope).real / dim
        precision = inverse()
        if iteration < 50:
            continue
        gain = forms(precision)
        output = forms(precision @ sample @ precision)
        power = np.where(output > threshold * gain * (1 - power * gain), power, 0)
        precision = inverse()
        cost = np.vdot(precision, sample).real - np.linalg.slogdet(precision)[1]
        if abs(previous - cost) < 1e-6 * dim:
            break
        previous = cost
    return power


def three_sources(
    rng: Generator, dictionary: Array, sets: int, count: int
) -> tuple[Array, Array]:
    """Frames with sources 20 dB over white noise, and their atoms."""
    atoms, dim = dictionary.shape
    support = (np.array([0.3, 0.5, 0.7]) * atoms).astype(int)
    signal = 10 * gaussian(rng, (sets, count, 3)) @ dictionary[support]
    return signal + gaussian(rng, (sets, count, dim)), support


def search_rows(
    dim: int, atoms: int, count: int, singly: bool = False
) -> Iterator[Ratio]:
    rng = default_rng([dim, atoms])
    dictionary = (
        clutter.line_array(dim, DEGREES) / np.sqrt(dim)
        if atoms == len(DEGREES)
        else unit_rows(rng, atoms, dim)
    )
    batch, support = three_sources(rng, dictionary, 60, count)
    one, two = (clutter.reconstruct(batch, dictionary, threads=n) for n in (1, 2))
    check(one.powers[:, support].all(), "the support")
    for field in fields(one):
        pairs = zip(getattr(one, field.name), getattr(two, field.name))
        check(all(np.array_equal(*pair) for pair in pairs), "two threads' result")

    theirs = cpu_seconds(
        lambda: [baselines.sparse_bayes(y, dictionary) for y in batch[:10]], 3
    )
    case = f"`reconstruct`, N {dim}, M {atoms}, D {count}"
    ours = cpu_seconds(lambda: clutter.reconstruct(batch, dictionary, threads=1))
    yield Ratio(case, ours / len(batch), theirs / 10, 10)
    if singly:
        ours = cpu_seconds(lambda: [clutter.reconstruct(y, dictionary) for y in batch])
        yield Ratio(f"{case}, single calls", ours / len(batch), theirs / 10, 10)


def em_row(
    dictionary: Array, interference: Array, sets: int, pfa: float, goal: float
) -> Ratio:
    rng, dim = default_rng(0), dictionary.shape[1]
    batch, _ = three_sources(rng, dictionary, sets, 20)
    vectors = interference.reshape(-1, dim)
    batch += gaussian(rng, (sets, 20, len(vectors))) @ vectors
    expected: list[Array] = []
    theirs = cpu_seconds(
        lambda: expected.extend(
            paper_em(y, dictionary, interference, pfa) for y in batch
        ),
        1 + (sets > 1),
    )
    run = partial(clutter.reconstruct, batch, dictionary, interference, pfa, "em", 1)
    check(np.allclose(run().powers, expected[:sets], rtol=1e-5), "the EM's powers")
    case = f'`reconstruct`, `method="em"`, N {dim}, M {len(dictionary)}, D 20'
    return Ratio(case, cpu_seconds(run) / sets, theirs / sets, goal)


def rows() -> Iterator[Ratio]:
    """The cases that have a NumPy baseline."""
    for size in SEARCH_SIZES:
        yield from search_rows(*size, singly=size == SEARCH_SIZES[0])
    rng = default_rng(1)
    yield em_row(
        unit_rows(rng, 100, 10), unit_rows(rng, 10, 10).reshape(5, 2, 10), 10, 1e-3, 10
    )
    radar = np.kron(np.eye(54), clutter.krogager_atoms())
    yield em_row(radar, np.eye(216).reshape(54, 4, 216), 1, 1e-6, 100)


def times() -> Iterator[tuple[str, float]]:
    """The cases without a baseline, and their seconds."""
    rng = default_rng(2)
    for dictionary, dim_out in [
        (clutter.line_array(8, DEGREES), 4),
        (clutter.line_array(14, DEGREES, 0.483), 8),
        (unit_rows(rng, 512, 64), 16),
    ]:
        atoms, dim = dictionary.shape
        background = jammed(rng, dim, 2)
        run = partial(clutter.design_compression, dictionary, background, dim_out)
        loss = reference.sinr_loss_db(run(), dictionary, background).max()
        check(loss < 10 * np.log10(dim / dim_out) + 1, "the compression's loss")
        case = f"`design_compression`, N {dim}, M {atoms}, L {dim_out}"
        yield case, cpu_seconds(run, 3)
    if recordings_folder():
        frames = read_recording("mountaintop/jammer", 14)[: 12 * 64].reshape(-1, 64, 14)
        array = clutter.line_array(14, DEGREES, 0.483)
        found = clutter.reconstruct(frames, array).support
        check(all(list(atoms) == [132] for atoms in found), "the jammer")
        seconds = cpu_seconds(lambda: clutter.reconstruct(frames, array, threads=1))
        yield "`reconstruct`, the Mountaintop jammer, D 64", seconds / len(frames)
