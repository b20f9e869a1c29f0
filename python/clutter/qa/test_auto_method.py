# SPDX-License-Identifier: GPL-3.0-or-later
"""The default detector, which uses the covariance's structure and a cell's power."""
import bound
import numpy as np
import pytest
from clutter_scenes import Scene
from gnuradio import clutter
from gnuradio.clutter import Status, anmf
from harness import detect, make, single
from numpy.testing import assert_allclose, assert_array_equal
from simulation import GAUSSIAN, Noise, autoregressive, gaussian, jammed, run_detector

BINS = clutter.doppler_bins(16)
SCENES = {
    "noise": Scene(np.zeros((16, 16)), 0, BINS[:4], 32),
    "spiky pulses": Scene(
        300 * autoregressive(12, 0.98), 0.5, clutter.doppler_bins(12), 32
    ),
    "jammers": Scene(
        jammed(np.random.default_rng(1), 8, 2), 2, clutter.doppler_bins(8), 40
    ),
}


def ratio(cells, steering, count, **keywords):
    statistics, thresholds = run_detector(single(cells), steering, count, **keywords)
    return (statistics > thresholds)[statistics.any(axis=1)].mean() / 1e-3


@pytest.mark.parametrize("name", SCENES)
def test_it_is_near_the_bound_where_the_anmf_is_not(name):
    ours, plain = (bound.distance_db(SCENES[name], each, 100) for each in bound.METHODS)
    assert ours < 1.3 and plain > ours + 0.5


@pytest.mark.parametrize("name", SCENES)
@pytest.mark.parametrize("pfa, factor", [(1e-3, 1.5), (1e-6, 3)])
def test_rare_rates_are_delivered(name, pfa, factor):
    assert 1 / factor < bound.rate_ratio(SCENES[name], pfa, sets=5000).value < factor


@pytest.mark.parametrize("power", [0, 300])
def test_so_is_1e_8_in_gaussian_clutter(power):
    """In spiky clutter it holds only for the median scene, which is slow to measure."""
    scene = Scene(power * autoregressive(16, 0.98), 0, BINS, 48)
    assert 0.2 < bound.rate_ratio(scene, 1e-8, sets=3000).value < 5


def test_clutter_that_fades_below_the_training_raises_no_alarm(rng):
    """It uncovers noise, which has another shape."""
    scene = Scene(1e4 * autoregressive(16, 0.97), 0.5, BINS, 48)
    faded = Scene(1e-5 * scene.covariance, 0, BINS, 48)
    alarms = [
        anmf(faded.draw(rng, 100), BINS, scene.draw(rng, 48), 1e-4).detected
        for _ in range(300)
    ]
    assert np.mean(alarms) < 3e-4


def test_clutter_that_only_loud_cells_show_is_allowed_for():
    lags = np.subtract.outer(np.arange(24), np.arange(24))
    covariance = 110 * np.exp(-2 * (0.17 * np.abs(lags)) ** 1.8)
    scene = Scene(covariance, 0.3, clutter.doppler_bins(24), 48)
    assert bound.rate_ratio(scene, 1e-6).value < 4


@pytest.mark.parametrize("name", SCENES)
def test_scores_follow_their_law_and_have_no_step(rng, name):
    """Low scores come from a closed form, and high ones from the whole mixture."""
    scene = SCENES[name]
    unit = max(scene.steering.shape[1] - 1, 8)
    statistics = [
        anmf(scene.draw(rng, 100), scene.steering, scene.draw(rng, scene.count)).statistic
        for _ in range(200)
    ]
    chances = (1 - np.array(statistics)) ** unit
    for chance in (0.3, 0.03, 0.006):
        assert 0.7 < np.mean(chances < chance) / chance < 1.3

    rising = np.linspace(0, 6, 3000)[:, None] * scene.unit_targets()[0]
    training = scene.draw(rng, scene.count)
    for cell in scene.draw(rng, 10):
        statistic = anmf(cell + rising, scene.steering[:1], training).statistic[:, 0]
        assert np.abs(np.diff(-unit * np.log1p(-statistic))).max() < 0.1


@pytest.mark.parametrize("dim", [4, 7, 12])
def test_a_real_target_is_found_at_any_phase(rng, dim):
    x = GAUSSIAN.coloured(rng, (50_200,), autoregressive(dim, 0.9).real, True) + 0j
    steering = clutter.tones(dim, [0.05, 0.3])
    found = anmf(x[200:], steering, x[:200], pfa=1e-2)
    assert (found.statistic > found.threshold).mean() == pytest.approx(1e-2, rel=0.4)
    targets = 1000 * (steering[0] * np.exp(1j * np.arange(60))[:, None]).real
    found = anmf(x[200:260] + targets, steering, x[:200], pfa=1e-2)
    assert (found.statistic > found.threshold)[:, 0].all()


def test_real_data_gains_too(rng):
    steering = clutter.tones(8, [0.2], real=True)
    scene = Scene(100 * autoregressive(8, 0.95), 1, steering, 32)
    assert 0.5 < bound.rate_ratio(scene, 1e-4).value < 2
    training, cells = scene.draw(rng, 50, 32), scene.draw(rng, 50, 20)
    cells += 5 * scene.unit_targets()
    ours, plain = (
        np.mean(
            [anmf(x, steering, y, method=each).detected for x, y in zip(cells, training)]
        )
        for each in bound.METHODS
    )
    assert ours > plain + 0.15


@pytest.mark.parametrize(
    "count, keywords",
    [(16, {}), (8, {}), (64, {"shrinkage": 0.2}), (64, {"integration": 4})],
)
def test_it_is_the_anmf_where_its_model_does_not_apply(rng, count, keywords):
    x = gaussian(rng, (100, 16))
    ours, plain = (
        anmf(x[count:], BINS, x[:count], method=each, **keywords)
        for each in bound.METHODS
    )
    assert_array_equal(ours.statistic, plain.statistic)
    assert_array_equal(ours.threshold, plain.threshold)


def test_an_unknown_method_is_named():
    with pytest.raises(ValueError, match='method is "amf".*auto or anmf'):
        anmf(BINS, BINS, BINS, method="amf")
    with pytest.raises(ValueError, match='method is "amf"'):
        clutter.anmf_detector_c(BINS, 64, method="amf")


@pytest.mark.parametrize("scale", [1e-15, 1e15])
def test_scale_changes_nothing(rng, real, scale):
    x = GAUSSIAN.coloured(rng, (80,), jammed(rng, 8, 2, real), real)
    steering = clutter.tones(8, [0.1, 0.3], real)
    plain, scaled = (anmf(s * x[40:], steering / s, s * x[:40]) for s in (1, scale))
    assert_allclose(scaled.statistic, plain.statistic, atol=1e-4)


@pytest.mark.parametrize("dim", [2, 4, 16])
@pytest.mark.parametrize("db", [30, 60, 100, 200])
def test_a_target_is_found_however_loud(rng, real, dim, db):
    steering = clutter.tones(dim, [0.1, 0.4], real)
    x = gaussian(rng, (164, dim), real)
    result = anmf(x[64:] + 10 ** (db / 20) * steering[0], steering, x[:64])
    assert result.status == 0 and result.detected[:, 0].all()
    assert result.detected[:, 1].mean() < 0.05 and (result.statistic <= 1).all()


def test_rare_rates_count_as_calibrated(rng):
    x = gaussian(rng, (64, 16))
    assert anmf(x, BINS, x, 1e-8).status == 0
    assert anmf(x, BINS, x, 1e-9).status == Status.UNCALIBRATED


@pytest.mark.parametrize("offset", [0, 0.25])
def test_four_loud_tones_in_one_cell_are_all_found(rng, offset):
    x = gaussian(rng, (84, 16))
    chosen = (rng.integers(16, size=(20, 1)) + [0, 3, 7, 12]) % 16
    for cell, bins in zip(x[64:], chosen):
        cell += 100 * np.exp(7j * rng.random(4)) @ clutter.tones(16, (bins + offset) / 16)
    found = anmf(x[64:], clutter.tones(16, np.arange(16) / 16), x[:64]).detected
    assert np.take_along_axis(found, chosen, 1).sum() >= 76 and found.sum() <= 84


def test_a_loud_target_whose_doppler_drifts_is_found(rng):
    x, times = gaussian(rng, (84, 16)), np.arange(16) - 7.5
    sweep = 5 / 16**2  # Five bins in one cell.
    x[64:] += 100 * np.exp(2j * np.pi * (0.25 * times + sweep * times**2 / 2))
    steering = clutter.tones(16, np.arange(16) / 16)
    assert not anmf(x[64:], steering, x[:64], method="anmf").detected.any()
    found = anmf(x[64:], steering, x[:64]).detected
    assert found[:, 2:7].any(axis=1).all() and not found[:, 9:].any()


@pytest.mark.parametrize("name", SCENES)
def test_impulses_and_steps_of_the_gain_do_not_raise_the_rate(rng, name):
    scene = SCENES[name]
    x = scene.draw(rng, 12_000)
    impulses = np.where(rng.random(len(x)) < 0.05, rng.uniform(15, 40, len(x)), 0)
    for db in impulses, np.repeat(rng.uniform(0, 20, 6), 2000):
        assert ratio(x * 10 ** (db[:, None] / 20), scene.steering, 32) < 2


@pytest.mark.parametrize("name", SCENES)
@pytest.mark.parametrize("db", [4, 6, 9])
def test_training_that_is_held_follows_another_gain(rng, name, db):
    scene = SCENES[name]
    x = scene.draw(rng, 40_000)
    x[5000:] *= 10 ** (db / 20)
    held = run_detector(single(x), scene.steering, 128, training_mode="hold")
    streamed = run_detector(single(x[5000:]), scene.steering, 128, single(x[:128]))
    for statistics, thresholds in held, streamed:
        assert 0.3e-3 < (statistics > thresholds)[-30_000:].mean() < 2.5e-3


def test_a_lower_gain_does_not_deafen_a_held_detector(rng):
    x = gaussian(rng, (12_000, 4))
    x[6000::50] += 2.5 * clutter.tones(4, 0.25)
    x[2000:] /= 4
    statistics, thresholds = run_detector(
        single(x), clutter.tones(4, [0.25]), 256, training_mode="hold"
    )
    assert (statistics > thresholds)[6000::50].mean() > 0.95


@pytest.mark.parametrize("hops", [False, True])
def test_a_target_that_stays_is_not_taken_for_a_gain(rng, hops):
    bins = np.array(clutter.doppler_bins(4))
    x = gaussian(rng, (12_000, 4))
    ids = rng.integers(4 if hops else 1, size=len(x))
    x[2000:] += 2.5 * bins[ids[2000:]]
    statistics, thresholds = run_detector(
        single(x), bins, 256, training_mode="hold", calibrate=False
    )
    assert (statistics > thresholds)[np.arange(len(x)), ids][-2000:].mean() > 0.95


def test_a_steady_tone_does_not_count_as_oversampling(rng):
    steering = clutter.tones(4, [0.3])
    x = gaussian(rng, (20, 264, 4)) + 30 * np.exp(0.4j * np.arange(264))[:, None]
    x[:, 164:] += 2 * steering
    found = np.array([anmf(each[64:], steering, each[:64]).detected for each in x])
    assert found[:, :100].mean() < 0.01 and found[:, 100:].mean() > 0.6


@pytest.mark.parametrize("count", [64, 512])
def test_hold_keeps_its_rate_behind_a_narrow_filter(rng, count):
    x = Noise(band=0.02).coloured(rng, (300_000,), jammed(rng, 4, 1, db=20))
    assert ratio(x, clutter.doppler_bins(4), count, training_mode="hold") < 3


@pytest.mark.parametrize("mode", ["sliding", "hold"])
@pytest.mark.parametrize("duty", [0.1, 0.5])
def test_a_pulsed_jammer_does_not_raise_the_rate(rng, mode, duty):
    x = gaussian(rng, (30_000, 8))
    is_on = np.arange(len(x)) % 40 < 40 * duty
    x += 30 * (is_on * gaussian(rng, (len(x),)))[:, None] * gaussian(rng, (8,))
    assert ratio(x, clutter.doppler_bins(8), 64, training_mode=mode) < 2


@pytest.mark.parametrize("mode", ["sliding", "guarded", "both_sides", "hold"])
def test_the_cutting_of_the_stream_changes_nothing(rng, mode):
    x = Noise(band=0.05 if mode == "hold" else 1).coloured(
        rng, (12_000,), jammed(rng, 4, 1)
    )
    x[700::333] += 10
    x[5000:] *= 2
    x[-1500:] *= 1 + np.sin(np.arange(1500) / 5)[:, None] * [3, 0, 0, 0]
    bins = clutter.doppler_bins(4)
    whole, cut = (
        detect(
            single(x),
            make("anmf_detector", False, bins, 32, 3e-3, training_mode=mode),
            chunk=chunk,
        ).outputs
        for chunk in (4096, 7)
    )
    assert whole[0][-1].all()
    assert_array_equal(whole, cut)


def test_a_jammer_that_comes_on_ends_a_steady_fit(rng):
    x = gaussian(rng, (4000, 8))
    x[3100:] += 30 * gaussian(rng, (900, 1)) * clutter.tones(8, 0.25)
    statistics, thresholds = run_detector(single(x), clutter.tones(8, [0.25]), 256)
    alarms = statistics > thresholds
    assert alarms[3100:3110].mean() > 0.8 and alarms[3220:].mean() < 0.02


@pytest.mark.parametrize("change", ["gain falls", "jammer stops", "jammer elsewhere"])
def test_a_steady_fit_does_not_outlast_its_scene(rng, change):
    bins = clutter.doppler_bins(8)
    for at in range(3000, 3400, 50):
        x = gaussian(rng, (at + 300, 8))
        jammer = 100 * gaussian(rng, (len(x), 1))
        if change == "gain falls":
            x[:at] *= 10
        elif change == "jammer stops":
            x[:at] += jammer[:at] * bins[2]
        else:
            x[at:] += jammer[at:] * gaussian(rng, (8,))
        x[at + 200] += 8 * bins[2]
        statistics, thresholds = run_detector(single(x), bins, 64)
        assert statistics[at + 200, 2] > thresholds[at + 200, 2]


@pytest.mark.parametrize("dim, most", [(8, 1.6), (32, 2.5)])
def test_the_rate_holds_in_sea_clutter(data, dim, most):
    pulses = np.fromfile(data / "ipix/40_clutter.sigmf-data", np.complex64)
    x = pulses[: 1 << 16].reshape(-1, dim)
    assert 0.5 < ratio(x, clutter.doppler_bins(dim), max(32, 2 * dim)) < most
