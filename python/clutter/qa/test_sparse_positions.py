# SPDX-License-Identifier: GPL-3.0-or-later
"""Sources between the atoms, and beside what the dictionary lacks."""
import numpy as np
import pazos
import pytest
import sparse_positions as scenes
from gnuradio import clutter
from gnuradio.clutter import Status, reconstruct
from harness import run, single
from numpy.testing import assert_allclose
from simulation import SPIKY, gaussian, unit_rows

SECTOR = clutter.line_array(8, np.arange(-40, 41))


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


@pytest.mark.parametrize("draw", scenes.RESOLVED)
def test_every_source_is_found_with_an_error_bar_that_holds(draw):
    got = scenes.outcome(draw, 40)
    assert got.exact.mean() >= 0.85 and 0.6 < rms(got.over_sigma) < 1.4
    if draw in scenes.AT_THE_BOUND:
        assert rms(got.over_bound) < 1.3


@pytest.mark.parametrize("draw", scenes.BESIDE)
def test_a_source_is_found_beside_the_unknown(draw):
    got = scenes.outcome(draw, 40)
    assert got.found.mean() >= 0.95 and got.false.mean() <= 0.1


def test_three_sources_on_a_circle_of_five_lose_nothing_to_the_plain_search(rng):
    places = 0.29 * np.exp(2j * np.pi * np.arange(5) / 5)
    steer, truth = scenes.manifold(places.real, places.imag), np.array([40.3, 130.6, 250])
    frames = 10 * gaussian(rng, (20, 256, 3)) @ steer(truth) + gaussian(rng, (20, 256, 5))
    default, plain = (
        np.array(reconstruct(frames, steer(np.arange(360)), None, 1e-6, method).positions)
        for method in ("search", "plain_search")
    )
    assert np.abs(default - truth).max() < 1
    assert rms(default - truth) < 1.05 * rms(plain - truth)


@pytest.mark.parametrize("oversampling, error", [(2, 0.03), (4, 2e-3)])
def test_amplitudes_come_from_the_refined_vectors(rng, oversampling, error):
    def tones(places):
        return np.exp(2j * np.pi * np.outer(places, np.arange(16)) / (16 * oversampling))

    truth, waveforms = [5.4, 20.7], 1000 * gaussian(rng, (64, 2))
    snapshots = waveforms @ tones(truth) + gaussian(rng, (64, 16))
    found = reconstruct(snapshots, tones(range(16 * oversampling)), pfa=1e-6)
    assert found.support.tolist() == [5, 21]
    assert_allclose(found.positions, truth, atol=error)
    assert rms(np.abs(found.amplitudes[:, found.support] - waveforms)) < 1000 * error


@pytest.mark.parametrize("draw", [scenes.on_a_circle, scenes.beside_transmitters])
def test_the_block_agrees_with_the_function(rng, draw):
    scene = draw(rng)
    snapshots, dictionary = single(scene.snapshots(rng)), scene.steer(scene.grid)
    expected = reconstruct(snapshots, dictionary)
    block = clutter.sparse_reconstructor_c(dictionary, scene.count)
    messages = run(snapshots, block, port="detections").messages
    assert len(messages) >= len(scene.truth) and block.status() == expected.status
    assert_allclose([one["position"] for one in messages], expected.positions)
    assert_allclose([one["position_sigma"] for one in messages], expected.position_sigmas)


def test_three_equal_coherent_paths_are_parted(rng):
    def steer(degrees):
        return np.asarray(clutter.line_array(10, degrees))

    mixture = np.exp(6j * rng.random(3)) @ steer([-35, 10.3, 45])
    snapshots = 10 * gaussian(rng, (128, 1)) * mixture + gaussian(rng, (128, 10))
    found = reconstruct(snapshots, steer(np.arange(-90, 91)), pfa=1e-6)
    assert_allclose(found.positions, [55, 100.3, 135], atol=0.2)
    assert_allclose(found.powers[found.support], 100, rtol=0.3)


def test_interferers_in_spiky_noise_add_no_source(rng):
    outside = np.asarray(clutter.line_array(8, [60, -55, -80]))
    frames = 30 * gaussian(rng, (10, 256, 3)) @ outside + SPIKY.draw(rng, (10, 256, 8))
    frames += 3 * gaussian(rng, (10, 256, 1)) * SECTOR[50]
    found = reconstruct(frames, SECTOR, pfa=1e-6)
    assert np.concatenate(found.support).tolist() == [50] * 10


def test_the_command_gives_error_bars_and_tells_of_unexplained_power(rng, job, capsys):
    snapshots = 3 * gaussian(rng, (256, 1)) * SECTOR[50] + gaussian(rng, (256, 8))
    np.save("x.npy", single(snapshots + 10 * gaussian(rng, (8,))))
    np.save("atoms.npy", SECTOR)
    rows = job("reconstruct", "x.npy", "--dictionary", "atoms.npy", "--pfa", 1e-6)
    assert "no atom explains" in capsys.readouterr().out and len(rows["id"]) == 4
    assert (np.abs(rows["position"] - 50) < 4 * rows["position_sigma"]).all()


def test_compression_gains_when_the_noise_comes_after_it():
    assert all(figure.value > 1 for figure in pazos.gains_with_noise_after())


def test_real_atoms_are_refined_too(rng):
    def pulses(delays):
        return np.exp(-np.subtract.outer(delays, np.arange(32)) ** 2 / 18)

    snapshots = 30 * gaussian(rng, (64, 2), True) @ pulses([10.3, 17.6])
    snapshots += gaussian(rng, (64, 32), True)
    found = reconstruct(snapshots, pulses(np.arange(32)), pfa=1e-6)
    assert_allclose(found.positions, [10.3, 17.6], atol=0.04)


@pytest.mark.parametrize("degrees", [46, 70])
def test_a_transmitter_outside_goes_into_the_background(rng, degrees):
    outside = 30 * np.asarray(clutter.line_array(8, [degrees]))
    snapshots = gaussian(rng, (1024, 1)) * outside + gaussian(rng, (1024, 8))
    waveform = 3 * gaussian(rng, (1024, 1))
    found = reconstruct(snapshots + waveform * SECTOR[30], SECTOR, pfa=1e-6)
    assert found.support.tolist() == [30] and found.status == Status.UNEXPLAINED_POWER
    assert rms(np.abs(found.amplitudes[:, [30]] - waveform)) < 0.45
    truth = np.eye(8) + outside.T @ outside.conj()
    ratios = np.linalg.eigvals(np.linalg.solve(truth, found.background)).real
    assert_allclose(ratios, 1, atol=0.3)


def test_each_channel_has_its_own_noise(rng):
    levels = np.array([1, 2, 0.5, 1, 4, 1, 0.7, 1.5])
    snapshots = gaussian(rng, (2048, 8)) * levels**0.5
    found = reconstruct(
        snapshots + gaussian(rng, (2048, 1)) * SECTOR[50], SECTOR, pfa=1e-6
    )
    assert found.support.tolist() == [50] and found.status == Status.OK
    assert_allclose(found.background, np.diag(levels), rtol=0.12)


def test_interferers_are_learnt_without_a_curve(rng, real):
    dictionary, unknown = unit_rows(rng, 60, 16, real), unit_rows(rng, 3, 16, real)
    snapshots = 100 * gaussian(rng, (128, 3), real) @ unknown
    snapshots += 4 * gaussian(rng, (128, 2), real) @ dictionary[[7, 31]]
    found = reconstruct(snapshots + gaussian(rng, (128, 16), real), dictionary, pfa=1e-6)
    assert (
        found.positions.tolist() == [7, 31] and found.status == Status.UNEXPLAINED_POWER
    )
    assert_allclose(found.position_sigmas, 12**-0.5)


@pytest.mark.parametrize("dim", [8, 16])
def test_a_tone_between_orthogonal_bins_is_not_taken_for_interference(rng, dim):
    tone = np.exp(2j * np.pi * 2.45 * np.arange(dim) / dim)
    snapshots = 30 * gaussian(rng, (64, 1)) * tone + gaussian(rng, (64, dim))
    found = reconstruct(snapshots, clutter.doppler_bins(dim))
    assert found.powers.argmax() == 2 and found.status == Status.OK


def test_a_source_between_the_rows_of_a_grid_is_one_source(rng):
    def steer(u, v):
        rows, columns = np.divmod(np.arange(16), 4)
        return np.exp(1j * np.pi * (np.outer(u, columns) + np.outer(v, rows)))

    v, u = (axis.ravel() for axis in np.mgrid[-8:9, -8:9] / 10)
    frames = 30 * gaussian(rng, (10, 64, 1)) * steer([0.23], [0.13])
    found = reconstruct(frames + gaussian(rng, (10, 64, 16)), steer(u, v), pfa=1e-6)
    assert np.concatenate(found.support).tolist() == [9 * 17 + 10] * 10
    errors = np.concatenate(found.positions) - (9 * 17 + 10.3)
    assert (np.abs(errors) < np.concatenate(found.position_sigmas)).all()
