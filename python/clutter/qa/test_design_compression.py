# SPDX-License-Identifier: GPL-3.0-or-later
import numpy as np
import pytest
import reference
from gnuradio import clutter
from gnuradio.clutter import design_compression
from numpy.testing import assert_allclose
from scipy import linalg, optimize
from simulation import gaussian, jammed, unit_rows


def problem(rng, real):
    dictionary, prior = unit_rows(rng, 30, 8, real), rng.gamma(1, 1, 30)
    background = jammed(rng, 8, 2, real, db=10)
    wanted = dictionary.T * prior**2 @ dictionary.conj()
    return (
        dictionary,
        background,
        prior,
        wanted,
        dictionary.T * prior @ dictionary.conj() + background,
    )


def explained(matrix, wanted, total, noise=0):
    received = matrix @ total @ matrix.conj().T + noise * np.eye(len(matrix))
    return np.trace(np.linalg.solve(received, matrix @ wanted @ matrix.conj().T)).real


def test_a_prior_gives_the_digital_optimum(rng, real):
    dictionary, background, prior, wanted, total = problem(rng, real)
    matrix = design_compression(dictionary, background, 3, prior)
    assert np.isrealobj(matrix) == real
    assert_allclose(matrix @ matrix.conj().T, np.eye(3), atol=1e-12)
    assert explained(matrix, wanted, total) == pytest.approx(
        linalg.eigvalsh(wanted, total)[-3:].sum()
    )


def test_no_optimiser_beats_water_filling(rng):
    dictionary, background, prior, wanted, total = problem(rng, True)
    matrix = design_compression(
        dictionary, background, 3, prior, noise_after=0.5, energy=4
    )
    assert np.sum(matrix**2) == pytest.approx(4)

    def loss(values):
        return -explained(
            2 * values.reshape(3, 8) / np.linalg.norm(values), wanted, total, 0.5
        )

    best = min(optimize.minimize(loss, rng.standard_normal(24)).fun for _ in range(2))
    assert explained(matrix, wanted, total, 0.5) > -best * (1 - 1e-4)


def test_water_filling_leaves_rows_unused_when_energy_is_scarce(rng):
    dictionary, background, prior, *_ = problem(rng, False)
    matrix = design_compression(
        dictionary, background, 6, prior, noise_after=100, energy=1
    )
    assert matrix.shape == (6, 8) and matrix[0].any() and not matrix[-1].any()


def test_no_sector_is_blind_unless_a_prior_asks():
    dictionary, white = clutter.line_array(14, np.arange(-90, 91), 0.483), np.eye(14)
    matrix = design_compression(dictionary, white, 8)
    assert_allclose(matrix @ matrix.conj().T, np.eye(8), atol=1e-12)
    assert reference.sinr_loss_db(matrix, dictionary, white).max() < 3
    flat = design_compression(dictionary, white, 8, prior=np.ones(181))
    assert reference.sinr_loss_db(flat, dictionary, white).max() > 10


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
def test_dropping_what_jammers_occupy_is_free(rng, scale):
    dictionary, background = unit_rows(rng, 40, 10), jammed(rng, 10, 3, db=50)
    matrix = design_compression(dictionary, scale * background, 7)
    assert reference.sinr_loss_db(matrix, dictionary, background).max() < 0.05


def test_a_background_without_noise_is_nulled(rng):
    jammer = gaussian(rng, (6, 1))
    matrix = design_compression(unit_rows(rng, 20, 6), jammer @ jammer.conj().T, 3)
    assert np.linalg.norm(matrix @ jammer) < 1e-4


def test_a_dead_channel_is_not_taken_for_a_quiet_one(rng):
    dictionary, background = clutter.line_array(8, np.arange(-60, 61)), jammed(rng, 8, 1)
    background[3], background[:, 3] = 0, 0
    matrix = design_compression(dictionary, background, 4)
    assert np.abs(matrix[:, 3]).max() < 1e-9
    live = np.arange(8) != 3
    loss = reference.sinr_loss_db(
        matrix[:, live], dictionary[:, live], background[live][:, live]
    )
    assert loss.max() < 3


@pytest.mark.parametrize("prior", [None, np.ones(6), np.eye(6)[2]], ids=str)
def test_an_atom_that_lies_on_a_dead_channel_alone(prior):
    matrix = design_compression(np.eye(6), np.diag([1, 1, 0, 1, 1, 1.0]), 3, prior=prior)
    assert np.allclose(matrix @ matrix.T, np.eye(3)) and not matrix[:, 2].any()


@pytest.mark.parametrize(
    "keywords, words",
    [
        ({"dim_out": 5}, "dim_out is 5.*1 to 4"),
        ({"dim_out": 2.5}, "dim_out is 2.5"),
        ({"background": np.eye(3)}, "background is 3 x 3"),
        ({"background": np.triu(np.ones((4, 4)))}, "not Hermitian"),
        ({"background": -np.eye(4)}, "indefinite"),
        ({"background": np.full((4, 4), np.nan)}, "not finite"),
        ({"prior": [1, 1]}, "length of prior is 2"),
        ({"prior": [1, -1, 1, 1]}, "prior is negative"),
        ({"noise_after": 0}, "noise_after is 0"),
        ({"energy": 2}, "unless noise_after"),
    ],
)
def test_bad_settings_are_named(keywords, words):
    with pytest.raises(ValueError, match=words):
        design_compression(
            **{"dictionary": np.eye(4), "background": np.eye(4), "dim_out": 2, **keywords}
        )
