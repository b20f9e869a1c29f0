# SPDX-License-Identifier: GPL-3.0-or-later
"""Plain NumPy versions of published formulas, to check and to compare against.

Matrices may come in batches, along leading axes.
"""
import numpy as np
from scipy import stats
from simulation import Array


def adjoint(a: Array) -> Array:
    return a.conj().swapaxes(-1, -2)


def paper_iteration(snapshots: Array, alpha: float, steps: int = 2000) -> Array:
    """Hoarau et al., equation 2. Alpha is in the full space."""
    count, dim = snapshots.shape
    x, scatter = snapshots.T, np.eye(dim)
    for _ in range(steps):
        distances = np.sum(x.conj() * np.linalg.solve(scatter, x), axis=0).real
        scatter = (1 - alpha) * dim / count * (x / distances) @ adjoint(
            x
        ) + alpha * np.eye(dim)
    return scatter


def anmf_statistic(scatter: Array, steering: Array, cells: Array) -> Array:
    """Hoarau et al., equation 12: (..., T, M)."""
    whitener = np.linalg.inv(np.linalg.cholesky(scatter)).swapaxes(-1, -2)
    p, x = steering @ whitener, cells @ whitener
    p /= np.linalg.norm(p, axis=-1, keepdims=True)
    statistic: Array = np.abs(x @ adjoint(p)) ** 2 / np.sum(
        np.abs(x) ** 2, axis=-1, keepdims=True
    )
    return statistic


def loaded_by_one(matrix: Array, shrinkage: float | Array, count: int) -> Array:
    """A regularised Tyler estimate, rescaled to the form I + sum_k w_k x_k x_k^H."""
    dim = matrix.shape[-1]
    wanted = dim - (1 - shrinkage) * min(dim, count)
    scale = np.einsum("...ii", np.linalg.inv(matrix)).real / wanted
    scatter: Array = matrix * scale[..., None, None]
    return scatter


def uncorrected_odds(
    matrix: Array, shrinkage: float | Array, training: Array, steering: Array, pfa: float
) -> Array:
    """The threshold t / (1 - t) of a law for independent snapshots and large N: (..., M).

    It is Kammoun et al.'s random-matrix scale with an F tail, and the baseline that the
    module's own law is compared with.
    """
    count, dim = training.shape[-2:]
    parts = 2 if np.iscomplexobj(training) else 1
    inverse = np.linalg.inv(loaded_by_one(matrix, shrinkage, count))
    beta = (1 - shrinkage) * min(dim, count) / count
    spare = beta * (1 - beta)
    own = np.einsum("...ii", inverse - inverse @ inverse).real / (count * spare)
    spread = np.clip((1 - own) / ((count - 1) * spare), 0, 1)
    dof = 1 / (own / count + 0.9 * spread * (1 - 2 / count))
    mean = anmf_statistic(matrix, steering, training).mean(axis=-2)
    odds: Array = (
        mean
        / (1 - mean) ** 2
        * (stats.f.isf(pfa, parts, parts * dof) / (1 - beta))[..., None]
    )
    return odds


def exact_pfa(
    thresholds: Array, scatter: Array, truth: Array, steering: Array, real: bool
) -> Array:
    """The false-alarm probability of given estimates on cells of scatter `truth`.

    An alarm is a quadratic form above zero, and the form has one positive eigenvalue.
    """
    root = np.linalg.cholesky(truth)
    inverse = np.linalg.inv(scatter)
    filters = steering @ inverse.swapaxes(-1, -2)
    gains = np.sum(filters * steering.conj(), axis=-1).real
    v = filters @ root.conj() / np.sqrt(gains)[..., None]
    energy = (adjoint(root) @ inverse @ root)[..., None, :, :]
    values = np.linalg.eigvalsh(
        v[..., :, None] * v[..., None, :].conj() - thresholds[..., None, None] * energy
    )
    ratios = np.abs(values[..., :-1]) / np.maximum(values[..., -1:], 1e-200)
    if real:
        sines = np.sin((np.arange(32) + 0.5) * np.pi / 64)
        pfa: Array = np.exp(-np.log1p(ratios[..., None] / sines**2).sum(-2) / 2).mean(
            -1
        )
    else:
        pfa = np.exp(-np.log1p(ratios).sum(-1))
    return pfa


def sinr_loss_db(matrix: Array, dictionary: Array, background: Array) -> Array:
    """What each atom loses to a compression."""

    def sinr(atoms: Array, covariance: Array) -> Array:
        values: Array = np.sum(
            atoms.T.conj() * np.linalg.solve(covariance, atoms.T), axis=0
        ).real
        return values

    after = sinr(dictionary @ matrix.T, matrix @ background @ adjoint(matrix))
    loss: Array = 10 * np.log10(sinr(dictionary, background) / after)
    return loss
