# SPDX-License-Identifier: GPL-3.0-or-later
"""The jobs as functions: each gives the table that its command writes."""
import csv
import inspect
import pickle
import re

import numpy as np
import pytest
from gnuradio import clutter
from gnuradio.clutter import Status, _native
from gnuradio.clutter.cli import main
from harness import hidden, run
from simulation import gaussian

CIRCLE, CARRIER = "uca:5:0.2", 433e6
BANK = clutter.array_steering(CIRCLE, np.linspace(-180, 180, 721), CARRIER)
CHIRP = np.exp(1j * np.pi * np.arange(16) ** 2 / 16)


@pytest.fixture
def assert_as_command(tmp_path):
    def check(rows, job, samples, *options):
        np.save(tmp_path / "samples.npy", samples)
        arguments = [job, tmp_path / "samples.npy", *options, "--out", tmp_path]
        assert main([*map(str, arguments)]) == 0
        header, *lines = csv.reader((tmp_path / "detections.csv").read_text().split())
        assert list(rows.dtype.names) == header and len(rows) == len(lines) > 0
        for name, column in zip(header, np.array(lines).T):
            if name in ("scatterer", "cause"):
                assert rows[name].tolist() == column.tolist()
            else:
                numbers = [float(cell or "nan") for cell in column]
                np.testing.assert_allclose(rows[name], numbers, 1e-4, 1e-4)

    return check


def cube_with_a_target(rng, channels=3, pulses=32):
    cube = gaussian(rng, (pulses, 80, channels))
    echo = np.exp(2j * np.pi * 0.25 * np.arange(pulses))[:, None] * CHIRP
    cube[:, 30:46] += echo[..., None] * clutter.line_array(3, 20)[0, :channels]
    return cube.astype(np.complex64)


def two_sources(rng, count):
    waves = clutter.array_steering(CIRCLE, [70, -100], CARRIER)
    x = gaussian(rng, (count, 2)) * [4, 2] @ waves + gaussian(rng, (count, 5))
    return x.astype(np.complex64)


def sea_with_a_helix(rng):
    pulses = gaussian(rng, (50, 30, 4))
    pulses[:, 11] += 9 * gaussian(rng, (50, 1)) * clutter.krogager_atoms()[1]
    return pulses.astype(np.complex64)


@pytest.mark.parametrize("channels", [1, 3])
def test_find_targets(rng, assert_as_command, tmp_path, channels):
    cube = cube_with_a_target(rng, channels)
    units = {"prf": 1000, "frequency": 1e9, "sample_rate": 1e6}
    rows = clutter.find_targets(cube, pulses=16, waveform=CHIRP, pfa=1e-4, **units)
    assert sorted(rows[:2]["frame"]) == [0, 1] and rows.status == Status.OK
    assert rows[0]["cell"] == 30 and rows[0]["doppler_hz"] == pytest.approx(250, abs=10)
    np.save(tmp_path / "chirp.npy", CHIRP)
    options = "--pulses 16 --pfa 1e-4 --prf 1000 --frequency 1e9 --sample-rate 1e6"
    waveform = ["--waveform", tmp_path / "chirp.npy"]
    assert_as_command(rows, "radar", cube, *options.split(), *waveform)


@pytest.mark.parametrize("chunk", [None, 700])
def test_a_burst_gives_the_same_rows_in_the_buffer_as_copied(rng, chunk):
    cube = cube_with_a_target(rng)[:, 20:]
    cube[3, 50, 1] = np.nan
    receiver = _native.radar_receiver(
        _native.pulsed_front_end(16, 60, 3, None), _native.radar_search(pfa=1e-4)
    )
    found = run(cube.reshape(-1, 3), receiver, floats=[0], chunk=chunk, port="detections")
    rows = clutter.find_targets(cube, pulses=16, pfa=1e-4)
    assert len(rows) > 0 and receiver.bad_snapshots() == 1
    assert sorted(row["significance"] for row in found.messages) == pytest.approx(
        sorted(rows["significance"])
    )


def test_masked_samples_are_left_out_of_every_job(rng):
    cube = cube_with_a_target(rng)
    for where in (np.s_[:, 60], np.s_[5], np.s_[..., 2]):
        rows = clutter.find_targets(hidden(cube, where), waveform=CHIRP, pfa=1e-6)
        assert set(rows["cell"]) == {30}

    x = two_sources(rng, 3000)
    rows = clutter.find_directions(hidden(x, np.s_[::2, 1]), BANK)
    assert rows["azimuth_deg"] == pytest.approx([70, -100], abs=1)
    assert rows.status == Status.DROPPED_SNAPSHOTS

    rows = clutter.find_scatterers(hidden(sea_with_a_helix(rng), np.s_[::3, 20, 0]))
    assert set(rows["cell"]) == {11}

    scene = clutter.gpr_scene_source()
    traces, truth = scene.traces() + 1000, [each["trace"] for each in scene.truth()]
    for where in (np.s_[::16, 200], np.s_[:, -20:]):
        rows = clutter.find_objects(hidden(traces, where), 0.1, 0.02, "stack")
        assert sorted(rows["trace"][rows["score"] > 1]) == pytest.approx(truth, abs=2)


def test_find_directions(rng, assert_as_command):
    x = two_sources(rng, 8300)
    rows = clutter.find_directions(x, BANK)
    assert rows["azimuth_deg"] == pytest.approx([70, -100], abs=1)
    assert_as_command(rows, "doa", x, "--array", CIRCLE, "--frequency", CARRIER)


def test_find_directions_in_covariances(rng):
    matrices = clutter.estimate_covariance(
        two_sources(rng, 2048).reshape(4, -1, 5)
    ).matrix
    angles = np.arange(-180, 180)
    plain = np.array(clutter.array_steering(CIRCLE, angles, CARRIER))
    for rows in (
        clutter.find_directions(covariance=matrices[0], steering=BANK, num_snapshots=512),
        clutter.find_directions(covariance=matrices, steering=plain, angles=angles),
    ):
        assert rows["azimuth_deg"] == pytest.approx([70, -100], abs=1.5)


def test_find_directions_in_elevation(rng):
    bank = clutter.array_steering(CIRCLE, range(0, 360, 2), CARRIER, range(0, 90, 2))
    wave = clutter.array_steering(CIRCLE, 120, CARRIER, 40)
    x = 10 * gaussian(rng, (1024, 1)) * wave + gaussian(rng, (1024, 5))
    [row] = clutter.find_directions(x, bank)
    assert (row["azimuth_deg"], row["elevation_deg"]) == pytest.approx((120, 40), abs=2)


def test_find_scatterers(rng, assert_as_command):
    pulses = sea_with_a_helix(rng)
    rows = clutter.find_scatterers(pulses, cell_m=15)
    assert sorted(rows[["frame", "cell", "scatterer"]].tolist()) == [
        (frame, 11, "helix_left") for frame in range(3)
    ]
    assert_as_command(rows, "polarimetric", pulses, "--cell-m", 15)


def test_find_objects(assert_as_command):
    scene = clutter.gpr_scene_source(traces=300, objects=2, seed=1)
    rows = clutter.find_objects(scene.traces(), 0.1, 0.02)
    truth = sorted(each["trace"] for each in scene.truth())
    assert sorted(rows["trace"]) == pytest.approx(truth, abs=3)
    assert_as_command(rows, "gpr", scene.traces(), "--dt-ns", 0.1, "--dx-m", 0.02)


SEARCHES = {
    "targets": (lambda x: clutter.find_targets(x, waveform=CHIRP), cube_with_a_target),
    "directions": (
        lambda x: clutter.find_directions(x, BANK),
        lambda rng: two_sources(rng, 2048),
    ),
    "scatterers": (clutter.find_scatterers, sea_with_a_helix),
    "objects": (
        lambda x: clutter.find_objects(x, 0.1, 0.02),
        lambda _: clutter.gpr_scene_source(traces=150, objects=1).traces(),
    ),
}


@pytest.mark.parametrize("name", SEARCHES)
def test_bad_samples_give_a_status_and_any_strides_the_same_rows(rng, name):
    search, draw = SEARCHES[name]
    x = draw(rng)
    rows = search(x)
    assert len(rows) > 0 and rows.tobytes() == search(np.asfortranarray(x)).tobytes()

    x[len(x) // 2] = np.nan
    spoiled = pickle.loads(pickle.dumps(search(x)))
    assert len(spoiled) > 0 and spoiled.status & Status.DROPPED_SNAPSHOTS
    empty = search(np.zeros_like(x))
    assert len(empty) == 0 and empty.status & Status.NO_ESTIMATE
    assert empty.dtype.names == rows.dtype.names


@pytest.mark.parametrize(
    "call, words",
    [
        (lambda: clutter.find_targets(np.ones(9)), r"cube is float64 of shape \(9,\)"),
        (lambda: clutter.find_targets(np.ones((9, 2))), "2 range cells"),
        (lambda: clutter.find_targets(np.ones((9, 20)), pulses=10), "pulses is 10"),
        (lambda: clutter.find_targets(np.ones((9, 20)), guard=50), "guard is 50"),
        (lambda: clutter.find_directions(steering=BANK), "one of snapshots and"),
        (lambda: clutter.find_directions(np.ones((9, 5)), np.ones((3, 5))), "angles"),
        (lambda: clutter.find_directions(np.ones((9, 4)), BANK), "elements is 4"),
        (lambda: clutter.find_directions(None, BANK, np.ones((4, 5))), "square"),
        (lambda: clutter.find_scatterers(np.ones((9, 4, 3))), r"\(9, 4, 3\)"),
        (lambda: clutter.find_scatterers(np.ones((9, 4, 4)), 0), "num_pulses is 0"),
        (lambda: clutter.find_objects(np.ones((99, 99)), 0, 1), "dt_ns is 0"),
        (lambda: clutter.find_objects(1j * np.ones((99, 99)), 1, 1), "complex"),
    ],
)
def test_bad_settings_are_named(call, words):
    with pytest.raises(ValueError, match=words):
        call()


@pytest.mark.parametrize(
    "function, block",
    [
        (clutter.find_targets, clutter.range_doppler_detector),
        (clutter.find_scatterers, clutter.polarimetric_detector_c),
        (clutter.find_objects, clutter.gpr_detector),
        (clutter.find_directions, clutter.direction_spectrum_c),
    ],
)
def test_defaults_are_the_blocks(function, block):
    defaults = dict(re.findall(r"(\w+): \w+ = ([^,)]+)", block.__init__.__doc__))
    defaults.pop("num_snapshots", None)  # It depends on what the function is given.
    shared = defaults.keys() & inspect.signature(function).parameters.keys()
    assert len(shared) >= 2
    for name in shared:
        assert inspect.signature(function).parameters[name].default == eval(
            defaults[name]
        )
