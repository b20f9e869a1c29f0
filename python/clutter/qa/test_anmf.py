# SPDX-License-Identifier: GPL-3.0-or-later
import numpy as np
import pytest
import reference
from gnuradio import clutter
from gnuradio.clutter import Status, anmf, estimate_covariance
from harness import detect, make, single
from numpy.testing import assert_allclose
from scipy import stats
from simulation import GAUSSIAN, Noise, gaussian, jammed


def scene(rng, dim, count, real=False, db=30):
    x = GAUSSIAN.coloured(rng, (50 + count,), jammed(rng, dim, 2, real, db), real)
    return x[:50], gaussian(rng, (5, dim), real), x[50:]


@pytest.mark.parametrize("dim, count", [(16, 9), (16, 16), (16, 30), (4, 100)])
@pytest.mark.parametrize("rule", ["auto", "cwh", 0.2])
def test_statistic_is_the_papers(rng, real, dim, count, rule):
    cells, steering, training = scene(rng, dim, count, real)
    result = anmf(cells, steering, training, shrinkage=rule, method="anmf")
    estimate = estimate_covariance(training, rule).matrix
    assert_allclose(
        result.statistic, reference.anmf_statistic(estimate, steering, cells), atol=1e-9
    )
    assert result.status == 0 and result.threshold.shape == (5,)
    assert (result.detected == (result.statistic > result.threshold)).all()


def test_max_pd_fits_each_steering_vector_alone(rng):
    cells, steering, training = scene(rng, 8, 20)
    together = anmf(cells, steering, training, shrinkage="max_pd")
    for column, vector in enumerate(steering):
        estimate = estimate_covariance(training, "max_pd", steering=vector).matrix
        expected = reference.anmf_statistic(estimate, vector[None], cells)[:, 0]
        assert_allclose(together.statistic[:, column], expected, atol=1e-9)


@pytest.mark.parametrize(
    "dim, count, is_real, threshold",
    [
        (6, 4, False, 0.458503),
        (6, 4, True, 0.770471),
        (4, 9, False, 0.836283),
        (4, 9, True, 0.918954),
    ],
)
def test_estimate_gives_the_baseline_laws_test_vectors(dim, count, is_real, threshold):
    j, i = np.ogrid[1 : count + 1, 1 : dim + 1]
    x = np.exp(1j * (0.7 * i * j * j + 0.3 * i * i * j)) + 2 * np.exp(1j * j)
    x = x.real if is_real else x
    estimate = estimate_covariance(x, 0.3, tolerance=1e-10).matrix
    odds = reference.uncorrected_odds(estimate, 0.3, x, np.cos([np.arange(dim)]), 0.01)
    assert odds / (1 + odds) == pytest.approx(threshold, abs=1e-6)


@pytest.mark.parametrize("dim", [2, 3, 10])
def test_threshold_tends_to_the_exact_one_for_a_known_covariance(rng, real, dim):
    cells, steering, training = scene(rng, dim, 100_000, real, db=0)
    half = 0.5 if real else 1
    threshold = anmf(cells, steering, training, 1e-3, 0).threshold
    assert_allclose(stats.beta.sf(threshold, half, half * (dim - 1)), 1e-3, rtol=0.03)


@pytest.mark.parametrize("integration", [1, 4])
def test_a_real_tone_is_found_by_a_complex_steering_vector(rng, integration):
    tone = np.cos(np.pi / 2 * np.arange(16) + rng.uniform(0, 2 * np.pi, (200, 1)))
    cells, training = gaussian(rng, (200, 16), True), gaussian(rng, (48, 16), True)
    without, with_tone = (
        anmf(x, clutter.tones(16, 0.25), training, integration=integration).detected
        for x in (cells, cells + 6 * tone)
    )
    assert without.mean() < 0.03 and with_tone.mean() > 0.95


def test_oversampled_training_costs_little_sinr(rng):
    """Thinning to independent snapshots would leave 6 of these, and lose 3 dB more."""
    truth, steering = jammed(rng, 16, 3), clutter.tones(16, 0.25)[0]
    for noise in (Noise(pole=0.9), Noise(band=0.25)):
        turning = np.exp(0.7j * np.arange(64))[:, None]
        training = noise.coloured(rng, (50, 64), truth) * turning
        filters = np.linalg.inv(estimate_covariance(training).matrix) @ steering
        sinr = (
            np.abs(filters.conj() @ steering) ** 2
            / np.sum(filters.conj() @ truth * filters, 1).real
        )
        assert (
            sinr.mean()
            > 10**-0.2 * np.vdot(steering, np.linalg.solve(truth, steering)).real
        )


@pytest.mark.parametrize("count", [8, 32])
def test_single_precision_samples_survive_60_db(rng, count):
    cells, steering, training = scene(rng, 16, count, db=57)
    expected = anmf(cells, steering, training).statistic
    assert_allclose(
        anmf(single(cells), steering, single(training)).statistic, expected, atol=1e-3
    )


@pytest.mark.parametrize("scale", [1e-15, 1e15])
def test_scale_changes_nothing(rng, scale):
    cells, steering, training = scene(rng, 8, 20)
    plain, scaled = anmf(cells, steering, training), anmf(
        scale * cells, steering / scale, scale * training
    )
    assert_allclose(scaled.statistic, plain.statistic, atol=1e-8)
    assert_allclose(scaled.threshold, plain.threshold, atol=1e-8)


@pytest.mark.parametrize("count", [10, 32])
@pytest.mark.parametrize("fault", ["dead", "twin"])
@pytest.mark.parametrize("method, least", [("auto", 0.8), ("anmf", 0.99)])
def test_a_faulty_channel_does_not_hide_a_target(rng, count, fault, method, least):
    cells, steering, training = scene(rng, 16, count)
    cells[0] += 100 * steering[2]
    for x in (cells, training):
        x[:, 7] = 0 if fault == "dead" else x[:, 3]
    result = anmf(cells, steering, training, method=method)
    assert result.status == Status.RANK_DEFICIENT and result.rank == min(count, 15)
    assert result.statistic[0, 2] > least and result.detected[0, 2]
    assert result.detected.sum() <= 3


@pytest.mark.parametrize("jammers", [[0], [0.1], [0.1, -0.23, 0.4]])
@pytest.mark.parametrize("count", [5, 16, 200])
def test_a_target_beside_tones_without_noise_is_found(jammers, count):
    waveforms = np.exp(
        1j * np.outer(np.arange(count + 20), 0.37 + np.arange(len(jammers)))
    )
    x = waveforms @ clutter.tones(8, jammers)
    steering = clutter.tones(8, [0.25, -0.4])
    x[-1] += 0.01 * steering[0]
    result = anmf(single(x[count:]), steering, single(x[:count]))
    assert result.status & Status.RANK_DEFICIENT and result.rank == len(jammers)
    assert np.argwhere(result.detected).tolist() == [[19, 0]]


def test_bad_cells_get_zero(rng):
    cells, steering, training = scene(rng, 8, 20)
    expected = anmf(cells, steering, training).statistic
    cells[0], cells[1, 3], cells[2, 0], expected[:3] = 0, np.nan, np.inf, 0
    result = anmf(cells, steering, training)
    assert result.status == Status.BAD_CELLS
    assert_allclose(result.statistic, expected)


def test_too_little_training_is_flagged(rng):
    cells, steering, training = scene(rng, 8, 20)
    for nothing in (training[:1], 0 * training):
        result = anmf(cells, steering, nothing)
        assert result.status & Status.NO_ESTIMATE
        assert not result.statistic.any() and (result.threshold == 1).all()
    for count in range(2, 8):
        result = anmf(cells, steering, training[:count])
        assert result.status == Status.UNCALIBRATED
        assert ((0 < result.threshold) & (result.threshold <= 1)).all()
    assert (
        anmf(cells, steering, training, pfa=1e-6, method="anmf").status
        == Status.UNCALIBRATED
    )


@pytest.mark.parametrize(
    "keywords, words",
    [
        ({"pfa": 0}, "pfa is 0"),
        ({"pfa": 1}, "pfa is 1"),
        ({"steering": np.zeros((1, 4))}, "vector 0 of steering is zero"),
        ({"steering": np.ones((0, 4))}, "number of vectors in steering is 0"),
        ({"cells": np.ones((2, 3))}, "length of a cell is 3"),
        ({"training": np.ones((9, 5))}, "length of a training snapshot is 5"),
    ],
)
def test_bad_settings_are_named(keywords, words):
    with pytest.raises(ValueError, match=words):
        anmf(
            **{
                "cells": np.eye(4),
                "steering": np.eye(4),
                "training": np.eye(4),
                **keywords,
            }
        )


def test_integration_equals_its_definition_in_function_and_block(rng, real):
    x = single(gaussian(rng, (300, 6), real))
    x[200] = np.nan
    steering = clutter.tones(6, [0.1, 0.3], real)
    logs = np.log1p(-clutter.anmf(x[64:], steering, x[:64], method="anmf").statistic)
    expected = -np.expm1(np.apply_along_axis(np.convolve, 0, logs, np.ones(5))[:-4] / 5)
    expected[200 - 64] = 0
    joined = clutter.anmf(x[64:], steering, x[:64], integration=5)
    assert np.allclose(joined.statistic, expected)

    block = make("anmf_detector", real, steering, 64, training_mode="hold", integration=5)
    statistics, thresholds = detect(x, block, chunk=7).outputs
    assert np.allclose(statistics[64:], expected, atol=1e-6)
    assert np.allclose(thresholds[64:], joined.threshold)


def test_integration_finds_a_weak_target_that_lasts(rng):
    steering = clutter.tones(8, 0.2)
    training = gaussian(rng, (1024, 8))
    cells = gaussian(rng, (2000, 8)) + 0.4 * gaussian(rng, (2000, 1)) * steering
    assert clutter.anmf(cells, steering, training).detected.mean() < 0.1
    assert (
        clutter.anmf(cells, steering, training, integration=64).detected[64:].mean() > 0.9
    )


@pytest.mark.parametrize(
    "dim, notch", [(4, [0]), (16, [0]), (16, [-1, 0, 1]), (64, [0])], ids=str
)
def test_a_notch_filter_does_not_blind_the_detector(rng, dim, notch):
    steering = clutter.tones(dim, [0.21, -0.3])
    x = gaussian(rng, (4 * dim + 4100, dim))
    x[-100:] += 100 * steering[0]
    spectra = np.fft.fft(x)
    spectra[:, notch] = 0
    x = single(np.fft.ifft(spectra))
    result = anmf(x[4 * dim :], steering, x[: 4 * dim], pfa=0.01)
    assert result.status == Status.RANK_DEFICIENT and result.rank == dim - len(notch)
    assert (
        result.detected[-100:, 0].all() and 0.003 < result.detected[:-100].mean() < 0.03
    )


@pytest.mark.parametrize("count", [16, 32])
def test_a_steering_vector_in_the_notch_gives_no_alarms(rng, count):
    x = gaussian(rng, (2000, 16))
    x = single(x - x.mean(axis=1, keepdims=True))
    result = anmf(x[count:], clutter.doppler_bins(16), x[:count])
    assert not result.statistic[:, 0].any() and result.statistic[:, 1:].all()


def test_a_channel_that_toggles_its_lowest_bit_counts_as_dead(rng):
    steering = clutter.doppler_bins(8)
    x = np.round(gaussian(rng, (4000, 8)) * [*[30] * 7, 0.42])
    x[-100:] += 300 * steering[2] * (np.arange(8) < 7)
    result = anmf(x[32:], steering, x[:32])
    assert result.rank == 7 and result.detected[-100:, 2].all()
    assert result.detected[:-100].mean() < 0.004
