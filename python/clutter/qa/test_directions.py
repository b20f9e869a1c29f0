# SPDX-License-Identifier: GPL-3.0-or-later
import array_rates
import numpy as np
import pytest
from array_rates import CIRCLE, LINE, WINDOW, bearings, turn, waves
from gnuradio import blocks, clutter
from harness import detect, run, single, tag
from simulation import gaussian

ROUND = np.arange(360)


def covariance(steering, powers, noise=1):
    steering = np.asarray(steering)
    return steering.T @ np.diag(powers) @ steering.conj() + noise * np.eye(
        steering.shape[1]
    )


def find(matrices, finder, **keywords):
    items = single(np.array([matrix.T.ravel() for matrix in matrices], complex))
    return detect(items, finder, **keywords)


def azimuths(result):
    return [message["azimuth_deg"] for message in result.messages]


@pytest.mark.parametrize("method", ["music", "capon", "beam"])
def test_spectra_equal_their_definitions(rng, method):
    bank = np.array(clutter.line_array(6, np.arange(-90, 91)))
    x = gaussian(rng, (200, 2)) @ bank[[60, 115]] + gaussian(rng, (200, 6)) / 2
    matrix = x.T @ x.conj() / len(x)
    noise = np.linalg.eigh(matrix)[1][:, :4]
    form, power = {
        "music": (noise @ noise.conj().T, -1),
        "capon": (np.linalg.inv(matrix), -1),
        "beam": (matrix, 1),
    }[method]
    expected = 10 * power * np.log10(np.sum(bank.conj() @ form * bank, axis=1).real)
    result = find([matrix], clutter.direction_spectrum_c(bank, method, num_sources=2))
    assert np.allclose(result.outputs[0][0], expected - expected.max(), atol=0.01)
    assert np.allclose(
        sorted(one["position"] for one in result.messages), [60, 115], atol=1.5
    )
    assert "azimuth_deg" not in result.messages[0]


@pytest.mark.parametrize("true", [359.2, 0.9, 180.4, 179.1])
@pytest.mark.parametrize(
    "grid",
    [ROUND[::3], np.arange(-180, 181, 3), ROUND[::-3]],
    ids=["open", "closed", "falling"],
)
def test_peaks_are_interpolated_around_the_circle(grid, true):
    bank = np.array(clutter.array_steering(CIRCLE, grid))
    matrix = covariance(clutter.array_steering(CIRCLE, true), [10])
    result = find([matrix], clutter.direction_spectrum_c(bank, angles=grid))
    assert len(result.messages) == 1 and abs(turn(azimuths(result)[0] - true)) < 0.05
    assert grid.min() <= azimuths(result)[0] < grid.min() + 360
    assert result.outputs[1][0] == pytest.approx(azimuths(result), abs=1e-3)


def test_powers_of_a_weak_source_beside_a_strong_one():
    matrix = covariance(clutter.array_steering(LINE, [10.4, 25.3]), [1e5, 1], noise=2)
    finder = clutter.direction_spectrum_c(clutter.array_steering(LINE, range(-90, 91)))
    found = find([matrix], finder).messages
    assert np.allclose([one["azimuth_deg"] for one in found], [10.4, 25.3], atol=0.1)
    assert np.allclose([one["power_db"] for one in found], [50, 0], atol=0.5)
    assert np.allclose([one["snr_db"] for one in found], [47, -3], atol=0.5)


@pytest.mark.filterwarnings("ignore::gnuradio.clutter.AmbiguityWarning")
@pytest.mark.parametrize(
    "array, grid, true",
    [
        (LINE, range(-90, 91), [84.5, -20.5]),
        ("ula:8:0.48", range(-90, 91), [88, -20.5]),
        (LINE, range(360), [30.3, -20.5]),
        (LINE, range(-90, 91), [10.2, 14.1]),
    ],
)
def test_an_alias_does_not_displace_a_weak_source(array, grid, true):
    matrix = covariance(clutter.array_steering(array, true), [1000, 1])
    found = azimuths(
        find([matrix], clutter.direction_spectrum_c(clutter.array_steering(array, grid)))
    )
    assert np.allclose(np.sin(np.radians(found)), np.sin(np.radians(true)), atol=0.005)


def test_a_source_outside_the_sector_is_not_reported():
    matrix = covariance(clutter.line_array(8, [33, -10]), [1000, 0.3])
    finder = clutter.direction_spectrum_c(
        clutter.line_array(8, range(-30, 31)), num_snapshots=1024
    )
    assert azimuths(find([matrix], finder)) == pytest.approx([-10], abs=0.1)


def test_elevation(rng):
    array = rng.uniform(-0.4, 0.4, (8, 3))
    true = [(358.7, 21.2), (120.5, -33.9)]
    matrix = covariance(
        [clutter.array_steering(array, a, None, e)[0] for a, e in true], [9, 3]
    )
    steering = clutter.array_steering(array, ROUND[::3], None, range(-60, 61, 3))
    by_elevation = np.lexsort(steering.angles.T[::-1])
    for finder in (
        clutter.direction_spectrum_c(steering),
        clutter.direction_spectrum_c(
            steering[by_elevation], angles=steering.angles[by_elevation]
        ),
    ):
        found = [
            (one["azimuth_deg"], one["elevation_deg"])
            for one in find([matrix], finder).messages
        ]
        assert np.allclose(found, true, atol=0.2)


@pytest.mark.parametrize("fault", ["dead", "twin", "no noise", "tiny", "huge"])
def test_hard_channels(rng, fault):
    x = waves(rng, LINE, [-25, 40], [10, 10])
    x += gaussian(rng, x.shape) * (fault != "no noise")
    x[:, 2] = {"dead": 0, "twin": x[:, 5]}.get(fault, x[:, 2])
    x *= {"tiny": 1e-15, "huge": 1e15}.get(fault, 1)
    finder = clutter.direction_spectrum_c(clutter.line_array(8, range(-90, 91)))
    assert sorted(bearings(x, finder)[0]) == pytest.approx([-25, 40], abs=0.5)
    assert bool(finder.status() & clutter.Status.RANK_DEFICIENT) == (
        fault in ("dead", "twin")
    )


@pytest.mark.parametrize("fault", [np.nan, 0, 1e4])
def test_a_bad_start_does_not_hide_a_source(rng, fault):
    x = np.concatenate([waves(rng, CIRCLE, [50], [0]) for _ in range(3)])
    x += gaussian(rng, x.shape)
    x[: 1 if fault else 200] = fault
    finder = clutter.direction_spectrum_c(clutter.array_steering(CIRCLE, ROUND))
    assert np.allclose(bearings(x, finder), [[50]] * 3, atol=2)


@pytest.mark.parametrize("array", [CIRCLE, "uca:8:0.6"])
@pytest.mark.parametrize("true", [[], [70], [70, 200]])
def test_dc_offsets_get_no_bearing(rng, array, true):
    steering = clutter.array_steering(array, ROUND)
    x = gaussian(rng, (40, WINDOW, steering.shape[1]))
    x += 3 * gaussian(rng, (40, 1, steering.shape[1]))
    if true:
        x += [waves(rng, array, true, [3] * len(true)) for _ in x]
    x = np.concatenate(x)
    finder = clutter.direction_spectrum_c(steering)
    found = [sorted(each) for each in bearings(x, finder)]
    assert sum(each == pytest.approx(true, abs=3) for each in found) >= 38
    assert finder.status() & clutter.Status.UNEXPLAINED_POWER


@pytest.mark.parametrize("sources", [None, 1])
def test_a_carrier_at_zero_hertz_keeps_its_bearing(rng, sources):
    steering = clutter.array_steering(CIRCLE, ROUND)
    x = gaussian(rng, (4 * WINDOW, 5)) + 2 * np.array(steering)[123]
    finder = clutter.direction_spectrum_c(steering, num_sources=sources)
    assert np.allclose(bearings(x, finder), [[123]] * 4, atol=1.5)
    assert finder.status() == 0


def test_a_covariance_that_was_changed_on_the_way_is_taken_as_it_is(rng):
    x = waves(rng, CIRCLE, [50], [10]) + gaussian(rng, (WINDOW, 5))
    x += gaussian(rng, (5,))
    replacement = covariance(clutter.array_steering(CIRCLE, 200), [10]).T.ravel()
    finder = clutter.direction_spectrum_c(clutter.array_steering(CIRCLE, ROUND))
    estimator = clutter.covariance_estimator_c(5, WINDOW)
    assert run(single(x), estimator).tags("centred")
    chain = (
        clutter.covariance_estimator_c(5, WINDOW),
        blocks.multiply_const_cc(0, 25),
        blocks.add_const_vcc(replacement),
        finder,
    )
    result = run(single(x), *chain, floats=(0,), port="detections")
    assert azimuths(result) == pytest.approx([200], abs=0.1)


def test_bad_covariances_get_a_status():
    good = covariance(clutter.line_array(4, 20), [10])
    finder = clutter.direction_spectrum_c(clutter.line_array(4, range(-90, 91)))
    result = find([good * np.nan, good * 0, -good, np.eye(4), good], finder)
    assert np.isfinite(result.outputs[0]).all() and finder.bad_snapshots() == 3
    assert [one["index"] for one in result.messages] == [4]
    assert result.tags("status") == [(0, clutter.Status.NO_ESTIMATE), (3, 0)]


def test_one_loud_snapshot_does_not_move_a_bearing(rng):
    x = waves(rng, "ula:4:0.5", [20], [10]) + gaussian(rng, (WINDOW, 4))
    steering = clutter.line_array(4, range(-90, 91))
    before = bearings(x, clutter.direction_spectrum_c(steering))[0]
    x[500] = 10 ** (56 / 20) * steering[40]
    after = bearings(x, clutter.direction_spectrum_c(steering))[0]
    assert before == pytest.approx([20], abs=0.5)
    assert after == pytest.approx(before, abs=0.5)


def test_a_clockwise_circle_gives_compass_bearings(rng):
    east_of_north = np.radians(72 * np.arange(5))
    phases = 2 * np.pi * 0.35 * np.cos(east_of_north - np.radians(100))
    x = 3 * gaussian(rng, (WINDOW, 1)) * np.exp(1j * phases) + gaussian(rng, (WINDOW, 5))
    steering = clutter.array_steering("uca:5:0.35:cw", ROUND, compass=True)
    assert bearings(x, clutter.direction_spectrum_c(steering))[0] == pytest.approx(
        [100], abs=1
    )


@pytest.mark.parametrize("estimator", ["tyler", "sample"])
@pytest.mark.parametrize("subarray", [0, 4, 5])
def test_averaging_equals_its_definition(rng, real, estimator, subarray):
    x = single(gaussian(rng, (50, 7), real) @ gaussian(rng, (7, 7), real))
    plain = clutter.estimate_covariance(x, estimator=estimator).matrix
    size = subarray or 7
    smooth = np.mean([plain[i : i + size, i : i + size] for i in range(8 - size)], axis=0)
    keywords = {"estimator": estimator, "forward_backward": True, "subarray": subarray}
    expected = (smooth + smooth[::-1, ::-1].conj()) / 2
    assert np.allclose(clutter.estimate_covariance(x, **keywords).matrix, expected)
    block = (clutter.covariance_estimator_f if real else clutter.covariance_estimator_c)(
        7, 50, **keywords
    )
    assert np.allclose(
        run(x, block).outputs[0].reshape(size, size).T, expected, atol=1e-3
    )


def test_smoothing_parts_a_source_from_its_echo(rng):
    x = 5 * gaussian(rng, (WINDOW, 1)) * ([1, 0.8j] @ clutter.line_array(8, [5, 17]))
    finder = clutter.direction_spectrum_c(clutter.line_array(6, range(-90, 91)))
    found = bearings(
        x + gaussian(rng, x.shape), finder, forward_backward=True, subarray=6
    )
    assert found[0] == pytest.approx([5, 17], abs=0.5)


@pytest.mark.parametrize("count, starts", [(100, [0, 30, 60]), (101, [0, 30, 60, 90])])
def test_windows_overlap(rng, count, starts):
    x = single(gaussian(rng, (count, 3)))
    block = clutter.covariance_estimator_c(3, 40, estimator="sample", overlap=10)
    result = run(x, block, tags=[tag(0, "rx_rate", 300.0)], chunk=7)
    assert [index for _, index in result.tags("index")] == starts
    assert result.tags("rx_rate") == [(0, 10)]
    for item, first in zip(result.outputs[0], starts):
        window = x[first : first + 40]
        assert np.allclose(
            item.reshape(3, 3).T, window.T @ window.conj() / len(window), atol=1e-5
        )


@pytest.mark.parametrize("follows, expected", [(True, 30), (False, 22)])
def test_steering_follows_a_retune(follows, expected):
    matrices = [
        covariance(clutter.array_steering("ula:6:0.3", 30, hz), [10]) for hz in (4e8, 3e8)
    ]
    steering = clutter.array_steering(
        "ula:6:0.3", range(-90, 91), 4e8, follow_rx_freq=follows
    )
    result = find(
        matrices, clutter.direction_spectrum_c(steering), tags=[tag(1, "rx_freq", 3e8)]
    )
    assert azimuths(result) == pytest.approx([30, expected], abs=0.1)


def test_a_compressor_and_a_reconstructor_follow_a_retune(rng):
    atoms = clutter.array_steering("ula:8:0.3", range(-90, 91, 2), 4e8)
    x = 10 * gaussian(rng, (64, 1)) * clutter.array_steering("ula:8:0.3", 40, 3e8)
    chain = clutter.compressor_c(atoms, 6), clutter.sparse_reconstructor_c(
        atoms, 64, dim_in=6
    )
    tags = [tag(0, "rx_freq", 3e8)]
    found = run(single(x + gaussian(rng, x.shape)), *chain, tags=tags, port="detections")
    assert [atoms.angles[one["id"], 0] for one in found.messages] == [40]


def test_a_detector_follows_a_retune(rng):
    x = gaussian(rng, (200, 6))
    x[150] += 100 * clutter.array_steering("ula:6:0.3", 60, 2e8)[0]
    detector = clutter.anmf_detector_c(clutter.array_steering("ula:6:0.3", 60, 4e8), 64)
    assert (
        detect(single(x), detector, tags=[tag(0, "rx_freq", 2e8)]).outputs[0][150] > 0.99
    )


@pytest.mark.parametrize(
    "keywords, cause",
    [
        ({"method": "esprit"}, "method"),
        ({"num_sources": 4}, "num_sources"),
        ({"num_sources": 1.5}, "whole"),
        ({"angles": [1, 2]}, "number of angles"),
        ({"angles": np.ones((3, 3))}, "shape"),
    ],
)
def test_bad_settings(keywords, cause):
    with pytest.raises(ValueError, match=cause):
        clutter.direction_spectrum_c(clutter.line_array(4, [0, 1, 2]), **keywords)


def test_an_emitter_beside_a_pulsed_jammer():
    assert all(share.value >= 0.95 for share in array_rates.beside_pulsed_jammer(100))


def test_sources_are_counted():
    assert all(share.value >= 0.9 for share in array_rates.right_counts(20))


def test_output_1_has_no_bearing_where_none_was_found():
    good = covariance(clutter.line_array(4, 20), [10])
    finder = clutter.direction_spectrum_c(clutter.line_array(4, range(-90, 91)))
    found = find([np.eye(4), good, np.eye(4)], finder).outputs[1][:, 0]
    assert found == pytest.approx([np.nan, 20, np.nan], abs=0.1, nan_ok=True)


@pytest.mark.parametrize("true", [[25], [25, 140]])
def test_forward_backward_on_an_even_circle(rng, true):
    array = "uca:6:0.35"
    paths = [1, 0.7j][: len(true)] @ clutter.array_steering(array, true)
    x = 10 * gaussian(rng, (WINDOW, 1)) * paths + gaussian(rng, (WINDOW, 6))
    bank = clutter.array_steering(array, ROUND)
    rows = clutter.find_directions(x, bank, forward_backward=True)
    assert rows["azimuth_deg"] == pytest.approx(true, abs=1)
    # The estimator cannot know the array, and reverses its elements.
    chain = clutter.covariance_estimator_c(6, WINDOW, forward_backward=True)
    found = run(
        single(x),
        chain,
        clutter.direction_spectrum_c(bank),
        floats=(0,),
        port="detections",
    )
    assert np.isnan(azimuths(found)).all()
    assert {one["cause"] for one in found.messages} == {"averaged in the wrong order"}


def test_forward_backward_needs_a_symmetric_array():
    with pytest.raises(ValueError, match="forward_backward"):
        clutter.direction_spectrum_c(
            clutter.array_steering(CIRCLE, ROUND), forward_backward=True
        )


@pytest.mark.parametrize("true, powers", [([20], [-5]), ([20, 60], [5, 0])])
def test_error_bars_are_the_scatter_of_the_bearings(rng, true, powers):
    x = np.concatenate([waves(rng, CIRCLE, true, powers) for _ in range(100)])
    chain = clutter.covariance_estimator_c(5, WINDOW), clutter.direction_spectrum_c(
        clutter.array_steering(CIRCLE, ROUND)
    )
    found = run(
        single(x + gaussian(rng, x.shape)), *chain, floats=(0,), port="detections"
    )
    errors = [
        abs(one["azimuth_deg"] - np.array(true)).min() / one["azimuth_sigma_deg"]
        for one in found.messages
    ]
    assert 0.7 < np.sqrt(np.mean(np.square(errors))) < 1.3


@pytest.mark.parametrize("array", ["uca:5:0.3:cw", "ula:5:0.3:reversed"])
def test_the_arrays_of_gr_krakensdr(array):
    """Its doa_music block puts element m at (cos, -sin) of its angle, or at y = -m d."""
    m = np.arange(5)
    places = 0.3 * (np.exp(-2j * np.pi * m / 5) if "uca" in array else -1j * m)
    expected = np.exp(2j * np.pi * (places * np.exp(-1j * np.radians(330))).real)
    assert np.allclose(clutter.array_steering(array, 330), expected)
