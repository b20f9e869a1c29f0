# SPDX-License-Identifier: GPL-3.0-or-later
import numpy as np
import pytest
from gnuradio import clutter
from gnuradio.clutter import Status, reconstruct
from harness import single
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg
from simulation import SPIKY, Noise, gaussian, unit_rows

ARRAY = clutter.line_array(8, np.arange(-90, 91))
METHODS = ["search", "plain_search", "em"]


def scene(rng, real=False, count=40):
    dictionary = unit_rows(rng, 50, 12, real) * rng.uniform(0.5, 2, (50, 1))
    amplitudes = 30 * gaussian(rng, (count, 2), real)
    return (
        amplitudes @ dictionary[[7, 31]] + gaussian(rng, (count, 12), real),
        dictionary,
        amplitudes,
    )


@pytest.mark.parametrize("method", METHODS)
def test_finds_sources_under_structured_interference(rng, real, method):
    snapshots, dictionary, amplitudes = scene(rng, real, 200)
    interference = gaussian(rng, (2, 2, 12), real)
    mixing = np.array([[20, 0], [5, 10]])
    snapshots += np.einsum(
        "djq,qr,jrn->dn", gaussian(rng, (200, 2, 2), real), mixing, interference
    )
    result = reconstruct(snapshots, dictionary, interference, pfa=1e-6, method=method)

    assert result.support.tolist() == [7, 31] and result.status == 0
    assert np.isrealobj(result.amplitudes) == real
    assert np.linalg.norm(
        result.amplitudes[:, [7, 31]] - amplitudes
    ) < 0.15 * np.linalg.norm(amplitudes)
    assert (
        np.count_nonzero(result.amplitudes.any(axis=0))
        == np.count_nonzero(result.powers)
        == 2
    )
    assert_allclose(
        result.powers[[7, 31]], np.mean(np.abs(amplitudes) ** 2, axis=0), rtol=0.15
    )
    shaped = (mixing @ interference).reshape(4, 12)
    truth = np.eye(12) + shaped.T @ shaped.conj()
    assert np.linalg.norm(result.background - truth) < 0.25 * np.linalg.norm(truth)


def test_amplitudes_are_not_shrunk(rng):
    snapshots = 0.4 * ARRAY[100] + gaussian(rng, (2000, 8))
    result = reconstruct(snapshots, ARRAY)
    assert result.amplitudes[:, 100].mean() == pytest.approx(0.4, abs=0.03)


def test_powers_and_background_are_those_of_the_unweighted_data(rng):
    result = reconstruct(2 * ARRAY[100] + SPIKY.draw(rng, (4000, 8)), ARRAY)
    assert result.powers[100] == pytest.approx(4, rel=0.05)
    assert_allclose(result.background, np.eye(8), atol=0.1)


def test_em_without_a_pfa_never_prunes_and_always_descends(rng):
    snapshots, dictionary, _ = scene(rng)
    result = reconstruct(snapshots, dictionary, pfa=None, method="em")
    assert len(result.support) == 50 and set(np.argsort(result.powers)[-2:]) == {7, 31}
    assert len(result.costs) > 50 and (np.diff(result.costs) < 1e-9).all()
    assert_allclose(result.amplitudes @ dictionary, snapshots, atol=1e-4)


@pytest.mark.parametrize("pfa", [1e-4, None])
def test_em_on_independent_parts_equals_em_on_the_whole(rng, real, pfa):
    sizes = [4] * 9 + [3] * 2 + [9, 1]
    dictionary = linalg.block_diag(*(unit_rows(rng, n + 2, n, real) for n in sizes))
    dim, order = sum(sizes), rng.permutation(sum(sizes))
    pairs = [np.eye(dim)[first : first + 2] * [[3], [1]] for first in range(0, 36, 4)]
    dictionary, interference = dictionary[:, order], np.array(pairs)[..., order]
    snapshots = 6 * gaussian(rng, (40, 3), real) @ dictionary[[8, 55, 70]]
    snapshots += gaussian(rng, (40, 18), real) @ interference.reshape(18, dim)
    snapshots += gaussian(rng, (40, dim), real)
    parts = reconstruct(snapshots, dictionary, interference, pfa, "em")
    # A rotation changes no likelihood, but joins all the channels.
    turn = np.linalg.qr(gaussian(rng, (dim, dim), real))[0]
    whole = reconstruct(
        snapshots @ turn, dictionary @ turn, interference @ turn, pfa, "em"
    )
    assert set(parts.support) >= {8, 55, 70}
    assert_allclose(parts.costs, whole.costs, atol=1e-8)
    assert_allclose(parts.powers, whole.powers, atol=1e-8)
    assert_allclose(parts.amplitudes, whole.amplitudes, atol=1e-4)
    assert_allclose(turn.T @ parts.background @ turn.conj(), whole.background, atol=1e-8)


def test_two_sources_seven_degrees_apart_are_both_found(rng):
    frames = np.sqrt(10 / 8) * gaussian(rng, (50, 64, 2)) @ ARRAY[[90, 97]] + gaussian(
        rng, (50, 64, 8)
    )
    for support in reconstruct(frames, ARRAY).support:
        assert np.abs(support - 90).min() <= 3 and np.abs(support - 97).min() <= 3


@pytest.mark.parametrize("db", [30, 50, 70])
def test_a_source_between_atoms_is_one_detection(rng, db):
    source = 10 ** (db / 20) * clutter.line_array(8, 10.4)
    result = reconstruct(
        gaussian(rng, (64, 1)) * source + gaussian(rng, (64, 8)), ARRAY, pfa=1e-5
    )
    assert result.support.tolist() == [100]
    assert result.positions[0] == pytest.approx(100.4, abs=0.15)


def test_coherent_sources_and_echoes_stay_apart(rng):
    snapshots = gaussian(rng, (64, 1)) * (100 * ARRAY[70] + 10 * ARRAY[110]) + gaussian(
        rng, (64, 8)
    )
    assert reconstruct(snapshots, ARRAY, pfa=1e-5).support.tolist() == [70, 110]


@pytest.mark.parametrize("dim, sources", [(16, 14), (8, 7), (8, 5)])
def test_many_equal_sources_do_not_pass_for_noise(rng, dim, sources):
    bins = clutter.doppler_bins(dim)
    frames = 10 * gaussian(rng, (20, 128, sources)) @ bins[:sources] + gaussian(
        rng, (20, 128, dim)
    )
    for support in reconstruct(frames, bins).support:
        assert set(support) >= set(range(sources))


def test_many_tones_do_not_pass_for_correlated_noise(rng):
    atoms = [30, 58, 80, 100, 122, 150]
    tones = np.exp(1j * np.arange(64)[:, None] * rng.uniform(0, 6, (20, 1, 6)))
    frames = 5 * tones @ ARRAY[atoms] + gaussian(rng, (20, 64, 8))
    found = [s for s in reconstruct(frames, ARRAY).support if len(s) == 6]
    assert len(found) >= 18 and np.abs(np.subtract(found, atoms)).max() <= 2


def test_effective_snapshots_follow_the_oversampling(rng):
    worth = reconstruct(
        Noise(band=0.25).draw(rng, (20, 400, 8)), ARRAY
    ).effective_snapshots
    assert 90 < worth.mean() < 130


@pytest.mark.parametrize("method", ["search", "plain_search"])
@pytest.mark.parametrize("count", [1, 3, 64])
@pytest.mark.parametrize("atoms", [[90], [60, 120]])
def test_tones_without_noise(method, count, atoms):
    waveforms = np.exp(1j * np.outer(1 + np.arange(count), [0.3, 1.1][: len(atoms)]))
    result = reconstruct(single(waveforms @ ARRAY[atoms]), ARRAY, method=method)
    assert result.support.tolist() == atoms
    assert_allclose(result.amplitudes[:, atoms], waveforms, atol=1e-4)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("scale", [1e-15, 1e15])
def test_scale_changes_nothing(rng, method, scale):
    snapshots, dictionary, _ = scene(rng)
    plain = reconstruct(snapshots, dictionary, method=method)
    scaled = reconstruct(scale * snapshots, dictionary, method=method)
    assert_array_equal(scaled.support, plain.support)
    assert_allclose(scaled.powers, scale**2 * plain.powers, rtol=1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_bad_snapshots_and_channels_get_a_status(rng, method):
    snapshots, dictionary, _ = scene(rng)
    snapshots[:, 4], snapshots[:, 9] = 0, snapshots[:, 2]
    snapshots[0], snapshots[1, 0] = 0, np.nan
    result = reconstruct(snapshots, dictionary, pfa=1e-6, method=method)
    assert (
        result.status == Status.DROPPED_SNAPSHOTS | Status.RANK_DEFICIENT
        and result.rank == 10
    )
    assert result.support.tolist() == [7, 31]
    assert np.isfinite(result.amplitudes).all() and not result.amplitudes[:2].any()
    nothing = reconstruct(snapshots[:2], dictionary, method=method)
    assert nothing.status & Status.NO_ESTIMATE and len(nothing.support) == 0


def test_batches_equal_single_calls(rng):
    snapshots, dictionary, _ = scene(rng, count=20 * 30)
    batch = snapshots.reshape(20, 30, 12)
    batch[4, :, 3], batch[9] = 0, np.nan
    result = reconstruct(batch, dictionary, threads=2)
    for number, frame in enumerate(batch):
        alone = reconstruct(frame, dictionary)
        for field in ("support", "powers", "amplitudes", "background", "status"):
            assert_array_equal(getattr(result, field)[number], getattr(alone, field))


@pytest.mark.parametrize(
    "keywords, words",
    [
        ({"method": "lasso"}, 'method is "lasso"'),
        ({"pfa": None}, "unless the method is em"),
        ({"pfa": 2}, "pfa is 2"),
        ({"dictionary": np.eye(3)}, "length of the atoms is 3"),
        ({"interference": np.ones((2, 4))}, r"\(J, Q, N\)"),
        ({"interference": np.ones((1, 1, 3))}, "vectors in interference is 3"),
        (
            {"snapshots": np.ones((1, 4)), "interference": np.eye(4)[None]},
            "to determine the background",
        ),
    ],
)
def test_bad_settings_are_named(keywords, words):
    with pytest.raises(ValueError, match=words):
        reconstruct(**{"snapshots": np.eye(4), "dictionary": np.eye(4), **keywords})


@pytest.mark.parametrize("method", METHODS[:2])
def test_many_equal_sources_in_real_samples_of_a_complex_type(rng, method):
    dictionary = linalg.qr(gaussian(rng, (16, 16), True))[0]
    x = 30 * gaussian(rng, (48, 14), True) @ dictionary[:14] + gaussian(
        rng, (48, 16), True
    )
    for samples in (x, x + 0j):
        found = reconstruct(samples, dictionary, method=method)
        assert_array_equal(found.support, range(14))


@pytest.mark.parametrize("scale", [1e-90, 1e90])
def test_twin_channels_are_seen_at_any_scale(rng, scale):
    x, dictionary, _ = scene(rng)
    x[:, 5] = x[:, 2]
    found = reconstruct(scale * x, dictionary)
    assert found.status & Status.RANK_DEFICIENT
    assert_array_equal(found.support, [7, 31])


@pytest.mark.parametrize("method", METHODS[:2])
def test_snapshots_whose_mean_was_removed(rng, method):
    bins = clutter.doppler_bins(8)
    x = gaussian(rng, (2, 64, 8))
    x[1] += 3 * gaussian(rng, (64, 1)) * bins[2]
    x = single(x - x.mean(axis=2, keepdims=True))
    found = reconstruct(x, bins, method=method)
    assert [list(support) for support in found.support] == [[], [2]]
    assert list(found.rank) == [7, 7]


def test_twelve_tones_without_noise_are_not_taken_for_a_notch(rng):
    bins = clutter.doppler_bins(16)
    assert_array_equal(
        reconstruct(gaussian(rng, (64, 12)) @ bins[1:13], bins).support, range(1, 13)
    )
