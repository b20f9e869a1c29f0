# SPDX-License-Identifier: GPL-3.0-or-later
"""What a capable user writes in NumPy and SciPy: the baselines for speed."""
import numpy as np
from scipy import linalg
from simulation import Array


def tyler(snapshots: Array, alpha: float, tolerance: float) -> Array:
    """The trace-normalised regularised Tyler estimate: Hoarau et al., equation 4.

    It converges sooner than equation 2, whose values the module gives.
    """
    x = snapshots.T
    dim, count = x.shape
    potrf, trtrs = linalg.get_lapack_funcs(("potrf", "trtrs"), (x,))
    adjoint, eye = x.conj().T, np.eye(dim)
    scatter: Array = eye.astype(x.dtype)
    for _ in range(5000):
        white = trtrs(potrf(scatter, lower=1)[0], x, lower=1)[0]
        distance = (white.conj() * white).real.sum(axis=0)
        update = (x * ((1 - alpha) * dim / count / distance)) @ adjoint + alpha * eye
        update *= dim / np.trace(update).real
        change = np.linalg.norm(update - scatter) / np.linalg.norm(scatter)
        scatter = update
        if change < tolerance:
            break
    return scatter


def sparse_bayes(snapshots: Array, dictionary: Array, tolerance: float = 1e-4) -> Array:
    """Each atom's power by MacKay's iteration. It is told that the noise power is 1."""
    x = dictionary.T
    sample = snapshots.T @ snapshots.conj() / len(snapshots)
    power: Array = np.sum(x.conj() * (sample @ x), axis=0).real
    for _ in range(3000):
        live = np.flatnonzero(power > 1e-4 * power.max())
        atoms = x[:, live]
        solved = np.linalg.solve(
            (atoms * power[live]) @ atoms.conj().T + np.eye(len(x)), atoms
        )
        gain = np.sum(solved.conj() * (sample @ solved), axis=0).real
        update = np.zeros_like(power)
        update[live] = power[live] * gain / np.sum(atoms.conj() * solved, axis=0).real
        change = np.abs(update - power).sum() / power.sum()
        power = update
        if change < tolerance:
            break
    return power
