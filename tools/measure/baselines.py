# SPDX-License-Identifier: GPL-3.0-or-later
"""What a capable user writes in NumPy and SciPy: the baselines for speed."""
import numpy as np
import reference
from scipy import linalg, special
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


def newton_fit(x: Array, shrinkage: float) -> tuple[Array, float]:
    """The estimate from unit columns by Newton's method, and its leave-one-out loss."""
    dim, count = x.shape
    beta = (1 - shrinkage) * min(dim, count) / count
    logs = np.full(count, np.log(beta / shrinkage))
    for _ in range(100):
        y = x * np.exp(logs / 2)
        scatter: Array = np.eye(dim) + y @ y.conj().T
        hat = y.conj().T @ linalg.solve(scatter, y, assume_a="pos")
        leverages = hat.diagonal().real
        if np.abs(leverages / beta - 1).max() < 1e-8:
            break
        step = linalg.solve(np.diag(leverages) - np.abs(hat) ** 2, beta - leverages)
        logs += step / max(1, np.abs(step).max())
    held_out = dim * (np.log(beta) - logs.mean()) - (dim - 1) * np.log1p(-beta)
    return scatter, np.linalg.slogdet(scatter)[1] + held_out


def anmf_chain(training: Array, steering: Array, cells: Array) -> tuple[Array, Array]:
    """The default detector from cold: its statistics, and the odds of its thresholds."""
    x = (training / np.linalg.norm(training, axis=1, keepdims=True)).T
    logits = np.array([4, 2.5, 1.5, 0.7, 0, -0.7, -1.5, -2.5, -4, -6])
    losses = np.array(
        [newton_fit(x, shrinkage)[1] for shrinkage in special.expit(logits)]
    )
    near = np.clip(losses.argmin(), 1, 8) + np.arange(-1, 2)
    bend, slope, _ = np.polyfit(logits[near], losses[near], 2)
    shrinkage = special.expit(np.clip(-slope / (2 * bend), -6, 4))
    scatter = newton_fit(x, shrinkage)[0]
    return (
        reference.anmf_statistic(scatter, steering, cells),
        reference.uncorrected_odds(scatter, shrinkage, training, steering, 1e-3),
    )
