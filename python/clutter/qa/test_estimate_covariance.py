# SPDX-License-Identifier: GPL-3.0-or-later
import json
import sys
import threading

import numpy as np
import pytest
import reference
from gnuradio import clutter
from gnuradio.clutter import Status, estimate_covariance
from harness import run, single
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg
from simulation import GAUSSIAN, SPIKY, autoregressive, gaussian, jammed, shape_of

RULES = ["auto", "cwh", "shape", "shape_full", "max_pd", 0.3, 1]


def spiky(rng, count, dim, real=False):
    return SPIKY.coloured(rng, (count,), jammed(rng, dim, 2, real, db=10), real)


@pytest.mark.parametrize("dim, count", [(12, 5), (8, 8), (8, 14), (5, 60), (3, 1)])
def test_equals_the_papers_iteration(rng, real, dim, count):
    x = spiky(rng, count, dim, real)
    expected = reference.paper_iteration(x, 1 - 0.7 * min(count / dim, 1))
    result = estimate_covariance(x, 0.3, tolerance=1e-10)
    assert result.status == 0 and result.shrinkage == 0.3
    assert np.isrealobj(result.matrix) == real
    assert_allclose(shape_of(result.matrix), shape_of(expected), atol=1e-9)


def test_plain_tyler_equals_r(data):
    expected = json.loads((data / "tyler/hbk_tyler_icsnp.json").read_text())
    x = np.loadtxt(data / "tyler/hbk.csv", delimiter=",", skiprows=1) - expected["center"]
    matrix = estimate_covariance(x, 0, tolerance=1e-10).matrix
    assert_allclose(
        matrix / np.linalg.det(matrix) ** 0.25, expected["shape_det1"], rtol=1e-5
    )


def test_sample_estimator_is_the_plain_one(rng, real):
    x = spiky(rng, 30, 6, real)
    expected = x.T @ x.conj() / 30
    assert_allclose(estimate_covariance(x, estimator="sample").matrix, expected)
    loaded = 0.8 * expected + 0.2 * np.trace(expected) / 6 * np.eye(6)
    assert_allclose(estimate_covariance(x, 0.2, "sample").matrix, loaded)


@pytest.mark.parametrize("dim", [1, 2, 8])
def test_scale_agrees_with_the_sample_covariance_and_ignores_outliers(rng, real, dim):
    truth = 7 * jammed(rng, dim, 1, real, db=10)
    x = GAUSSIAN.coloured(rng, (20_000,), truth, real)
    x[::500] *= 1000
    error = estimate_covariance(x).matrix - truth
    assert np.linalg.norm(error) < 0.06 * np.linalg.norm(truth)


def test_one_loud_snapshot_does_not_move_the_bearing(rng):
    degrees = np.arange(-90, 90, 0.1)
    scan = clutter.line_array(4, degrees)
    x = gaussian(rng, (1024, 1)) * clutter.line_array(4, 20) + gaussian(rng, (1024, 4))

    def bearing(**keywords):
        matrix = estimate_covariance(x, **keywords).matrix
        return degrees[np.sum(scan.conj() @ matrix * scan, axis=1).real.argmax()]

    before = bearing()
    x[500] = 200 * clutter.line_array(4, -50)
    assert abs(bearing() - before) < 0.5
    assert abs(bearing(estimator="sample") - before) > 60


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("dim, count", [(10, 1), (10, 4), (10, 10), (4, 50)])
def test_every_rule_ignores_scale_and_rotation(rng, real, rule, dim, count):
    x, steering = spiky(rng, count, dim, real), gaussian(rng, (dim,), real)
    rotation = np.linalg.qr(gaussian(rng, (dim, dim), real))[0]
    plain = estimate_covariance(x, rule, steering=steering)
    assert np.linalg.eigvalsh(plain.matrix)[0] > 0
    for scale in (1e-15, 1e15):
        moved = estimate_covariance(
            scale * x @ rotation.T, rule, steering=rotation @ steering
        )
        assert moved.status == plain.status == 0
        expected = scale**2 * rotation @ plain.matrix @ rotation.conj().T
        assert_allclose(moved.matrix, expected, atol=1e-6 * np.abs(expected).max())


def test_unprojected_shape_rule_follows_its_formula(rng):
    dim, count = 20, 8
    x = SPIKY.coloured(rng, (count,), autoregressive(dim, 0.9), True)
    values = np.linalg.eigvalsh(estimate_covariance(x, 0.1, tolerance=1e-9).matrix)
    values *= np.mean(1 / values)
    variance = dim * values.sum() + dim - 2
    alpha = variance / (variance + count * (dim + 2) * (np.mean(values**-2) - 1))
    chosen = estimate_covariance(x, "shape_full", tolerance=1e-9).shrinkage
    assert chosen == pytest.approx(1 - (1 - alpha) * dim / count)


def test_batches_equal_single_calls_on_any_number_of_threads(rng):
    batch = spiky(rng, 40 * 24, 8).reshape(40, 24, 8)
    batch[3] = 0
    singles = [estimate_covariance(x) for x in batch]
    for threads in (1, 3, None):
        result = estimate_covariance(batch, threads=threads)
        for field in ("matrix", "shrinkage", "iterations", "status", "rank"):
            assert_array_equal(
                getattr(result, field), [getattr(s, field) for s in singles]
            )


def test_takes_any_type_and_strides(rng):
    counts = (1000 * spiky(rng, 40, 6, True)).clip(-3e4, 3e4).astype(np.int16)
    expected = estimate_covariance(counts.astype(float)).matrix
    strided = np.repeat(counts, 2, axis=1)[:, ::2]
    for form in (
        counts,
        counts.astype(">f4"),
        np.asfortranarray(counts),
        strided,
        counts.tolist(),
    ):
        assert_array_equal(estimate_covariance(form).matrix, expected)


def test_bad_snapshots_are_dropped(rng, real):
    x = spiky(rng, 30, 6, real)
    spoilt = np.concatenate([x[:4], x])
    spoilt[0], spoilt[1, 2], spoilt[2, 0], spoilt[3, 5] = 0, np.nan, np.inf, -np.inf
    for estimator in ("tyler", "sample"):
        result = estimate_covariance(spoilt, estimator=estimator)
        assert result.status == Status.DROPPED_SNAPSHOTS
        assert_array_equal(
            result.matrix, estimate_covariance(x, estimator=estimator).matrix
        )
        nothing = estimate_covariance(spoilt[:4], estimator=estimator)
        assert nothing.status & Status.NO_ESTIMATE and not nothing.matrix.any()


def test_repeated_snapshots_count_once(rng):
    x = spiky(rng, 9, 12)
    result = estimate_covariance(np.concatenate([x, -3j * x[2:4]]))
    assert result.status == Status.REPEATED_SNAPSHOTS
    assert_allclose(result.matrix, estimate_covariance(x).matrix)


@pytest.mark.parametrize("count", [5, 12, 100])
def test_dead_and_twin_channels_leave_the_others_as_they_were(rng, real, count):
    x = spiky(rng, count, 6, real)
    result = estimate_covariance(np.column_stack([x, np.zeros(count), x[:, 1]]))
    assert result.status == Status.RANK_DEFICIENT and result.rank == min(count, 6)
    assert_allclose(result.matrix[:6, :6], estimate_covariance(x).matrix, rtol=1e-6)
    assert_allclose(result.matrix[7, :6], result.matrix[1, :6], rtol=1e-6)
    assert np.linalg.eigvalsh(result.matrix)[0] > 0


def test_square_data_is_not_taken_for_singular(rng):
    batch = GAUSSIAN.coloured(rng, (3000, 8), jammed(rng, 8, 1, True), True)
    assert not estimate_covariance(batch).status.any()


def test_shrinkage_is_raised_where_no_estimate_exists(rng):
    x = gaussian(rng, (100, 4))
    x[:60] = gaussian(rng, (60, 1)) * x[0]
    result = estimate_covariance(x, 0.01)
    assert result.status == Status.SHRINKAGE_RAISED and result.shrinkage > 0.5
    assert np.isfinite(result.matrix).all()


def test_other_threads_run_meanwhile(rng):
    """With no forced switches, this thread runs only if the worker releases the GIL."""
    batch, has_run, calls = gaussian(rng, (100, 128, 64)), [], []

    def work():
        while not has_run and len(calls) < 1000:
            calls.append(estimate_covariance(batch, threads=1).status)

    worker, interval = threading.Thread(target=work), sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        worker.start()
        has_run.append(True)
        worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert len(calls) < 1000


@pytest.mark.parametrize(
    "keywords, words",
    [
        ({"shrinkage": "best"}, 'shrinkage is "best".*max_pd'),
        ({"shrinkage": 1.5}, "shrinkage is 1.5.*0 to 1"),
        ({"shrinkage": np.nan}, "shrinkage is nan"),
        ({"shrinkage": None}, "shrinkage is None"),
        ({"shrinkage": 0}, "more snapshots than values"),
        ({"shrinkage": "max_pd"}, "steering vectors is 0"),
        ({"shrinkage": "max_pd", "steering": [1, 1]}, "length of steering is 2"),
        ({"estimator": "huber"}, 'estimator is "huber"'),
        ({"estimator": "sample", "shrinkage": "cwh"}, "with the sample estimator"),
        ({"tolerance": 0}, "tolerance is 0"),
        ({"threads": 1.5}, "threads is 1.5.*whole"),
        ({"snapshots": np.ones(4)}, r"shape of snapshots is \(4,\)"),
        ({"snapshots": np.ones((0, 4))}, "number of snapshots is 0"),
        ({"snapshots": [["a"]]}, "array of numbers"),
        ({"snapshots": np.ones((1, 5000))}, "dim is 5000"),
    ],
)
def test_bad_settings_are_named(keywords, words):
    with pytest.raises(ValueError, match=words):
        estimate_covariance(**{"snapshots": np.eye(4), **keywords})


def held_out_loss(estimates, truth):
    """The mean Kullback-Leibler divergence of the estimates, each at its best scale."""
    ratios = np.linalg.solve(estimates, truth[None])
    traces = np.trace(ratios, axis1=1, axis2=2).real / len(truth)
    return np.mean(len(truth) * np.log(traces) - np.linalg.slogdet(ratios)[1])


@pytest.mark.parametrize("estimator", ["tyler", "sample"])
@pytest.mark.parametrize("count", [12, 32])
@pytest.mark.parametrize("structure", ["toeplitz", "low_rank"])
def test_auto_finds_the_structure_that_helps(rng, real, estimator, count, structure):
    truth = (
        autoregressive(16, 0.9) if structure == "toeplitz" else jammed(rng, 16, 2, real)
    )
    x = GAUSSIAN.coloured(rng, (40, count), truth, real)
    losses = {
        name: held_out_loss(
            estimate_covariance(x, estimator=kind, structure=name).matrix, truth
        )
        for name, kind in (("none", "tyler"), ("auto", estimator), (structure, estimator))
    }
    assert losses[structure] < losses["none"]
    assert losses["auto"] < 1.2 * losses[structure]


def test_a_structure_keeps_the_power_and_survives_bad_data(rng, real):
    x = GAUSSIAN.coloured(rng, (40,), autoregressive(8, 0.9), real)
    plain, structured = (
        estimate_covariance(x, structure=s).matrix for s in ("none", "auto")
    )
    assert np.trace(structured) == pytest.approx(np.trace(plain))
    for bad in (x[:1], x * (np.arange(8) != 3), np.ones_like(x), x[:, :1], 1e-15 * x):
        for structure in "auto", "toeplitz", "low_rank":
            assert (
                np.linalg.eigvalsh(estimate_covariance(bad, structure=structure).matrix)[
                    0
                ]
                > 0
            )
    assert not estimate_covariance(0 * x, structure="auto").matrix.any()
    with pytest.raises(ValueError, match='structure is "band"'):
        estimate_covariance(x, structure="band")


def test_the_block_gives_the_same_structure(rng):
    x = single(GAUSSIAN.coloured(rng, (512,), autoregressive(4, 0.9)))
    block = clutter.covariance_estimator_c(4, 128, structure="toeplitz")
    expected = estimate_covariance(x[-128:], structure="toeplitz").matrix
    assert_allclose(run(x, block).outputs[0][-1].reshape(4, 4).T, expected, atol=0.02)


@pytest.mark.parametrize("count", [16, 90])
@pytest.mark.parametrize("db", [0, 20, 40, 80])
@pytest.mark.parametrize("shrinkage", [0.003, 0.3, "auto"])
def test_steps_in_32_bits_keep_the_tolerance(rng, real, count, db, shrinkage):
    x = SPIKY.coloured(rng, (count,), jammed(rng, 24, 5, real, db=db), real)
    quick = estimate_covariance(x, shrinkage)
    exact = estimate_covariance(x, quick.shrinkage, tolerance=1e-9)
    ratios = linalg.eigvalsh(quick.matrix, exact.matrix)
    assert quick.status == 0 and ratios.max() / ratios.min() < 1.01
