# SPDX-License-Identifier: GPL-3.0-or-later
"""Masked samples are left out, and a mask on anything else is refused."""
import numpy as np
import pytest
from gnuradio import clutter
from gnuradio.clutter import Status
from harness import hidden
from numpy.testing import assert_allclose, assert_array_equal
from simulation import gaussian

BANK = clutter.doppler_bins(8)


@pytest.mark.parametrize("estimator", ["tyler", "sample"])
@pytest.mark.parametrize("form", [np.ma.asarray, list], ids=["array", "list"])
@pytest.mark.parametrize("kind", [complex, np.float32, np.int16])
def test_a_masked_value_drops_its_snapshot(rng, estimator, form, kind):
    x = 100 * gaussian(rng, (64, 8))
    x = x if kind is complex else x.real.astype(kind)
    masked = hidden(x, (slice(20), 3))
    found = clutter.estimate_covariance(form(masked), 0.1, estimator)
    expected = clutter.estimate_covariance(x[20:], 0.1, estimator)
    assert_allclose(found.matrix, expected.matrix, rtol=1e-6)
    assert found.status == Status.DROPPED_SNAPSHOTS and masked.data[0, 3] == -9999


def test_each_problem_of_a_batch_has_its_own_mask(rng):
    x = gaussian(rng, (2, 64, 8))
    masked = hidden(x, (1, slice(None), 2))
    for batch in (masked, [list(problem) for problem in masked]):
        found = clutter.estimate_covariance(batch)
        assert found.rank.tolist() == [8, 7]
        assert_allclose(found.matrix[0], clutter.estimate_covariance(x[0]).matrix)


def test_masked_cells_are_not_tested_and_masked_training_is_not_used(rng):
    cells, training = gaussian(rng, (5, 8)), gaussian(rng, (60, 8))
    found = clutter.anmf(hidden(cells, (1, 4)), BANK, hidden(training, slice(10)))
    expected = clutter.anmf(cells, BANK, training[10:]).statistic
    expected[1] = 0
    assert_allclose(found.statistic, expected, atol=1e-6)
    assert found.status == Status.DROPPED_SNAPSHOTS | Status.BAD_CELLS
    assert not clutter.anmf(hidden(cells[:1], (0, 4)), BANK, training).statistic.any()


def test_a_channel_that_is_masked_throughout_is_dead(rng):
    x = gaussian(rng, (65, 8))
    x[0] += 30 * BANK[3]
    masked = hidden(x, (slice(None), 5))
    found = clutter.anmf(masked[0], BANK, masked[1:])
    assert found.detected[0].nonzero()[0].tolist() == [3] and found.rank == 7


def test_masked_snapshots_bring_no_atoms(rng):
    x = 3 * gaussian(rng, (64, 1)) * BANK[2] + gaussian(rng, (64, 8))
    found = clutter.reconstruct(hidden(x, slice(30)), BANK, pfa=1e-6)
    assert found.support.tolist() == [2] and not found.amplitudes[:30].any()


def test_a_mask_that_hides_nothing_is_accepted_anywhere(rng):
    x = gaussian(rng, (32, 8))
    found = clutter.anmf(np.ma.array(x), np.ma.array(BANK, mask=False), np.ma.array(x))
    assert_array_equal(found.statistic, clutter.anmf(x, BANK, x).statistic)


ATOMS, MATRIX, LIST = (
    hidden(BANK, (0, 0)),
    hidden(np.eye(8), (0, 1)),
    hidden(np.ones(8), 0),
)
REFUSED = {
    "steering": lambda: clutter.anmf(BANK, list(ATOMS), BANK),
    "dictionary": lambda: clutter.sparse_reconstructor_c(ATOMS, 8),
    "interference": lambda: clutter.reconstruct(BANK, BANK, ATOMS[None, :2]),
    "background": lambda: clutter.design_compression(BANK, MATRIX, 2),
    "prior": lambda: clutter.compressor_c(BANK, 2, prior=LIST),
    "array": lambda: clutter.array_positions(LIST),
    "azimuth_deg": lambda: clutter.line_array(4, LIST),
    "angles": lambda: clutter.direction_spectrum_c(BANK, angles=LIST),
    "waveform": lambda: clutter.burst_framer(4, 16, waveform=LIST),
    "covariance": lambda: clutter.find_directions(
        covariance=MATRIX, steering=clutter.line_array(8, range(9))
    ),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_mask_on_a_setting_is_refused_by_name(name):
    with pytest.raises(ValueError, match=f"{name} has masked values"):
        REFUSED[name]()
