# SPDX-License-Identifier: GPL-3.0-or-later
"""The GPR detector on pipes that are as wide as a wavelength."""
from dataclasses import asdict, replace

import numpy as np
import pytest
from gnuradio import clutter
from gpr_waves import Pipes, Slab, random_pipes


def test_thin_pipes_scatter_as_bars_do():
    bar = Slab([(0.5, 0.03), (0.53, 0.05)], radius_m=0.0005)
    omega = 2 * np.pi * bar.frequency_ghz - 0.3j
    echoes = [each.response(omega) for each in (bar, Pipes(**asdict(bar)))]
    assert np.abs(np.subtract(*echoes)).max() < 0.01 * np.ptp(echoes[0].real)


@pytest.mark.parametrize("seed, is_air_filled", [(1, False), (2, True)])
def test_pipes_are_found_with_their_cover(seed, is_air_filled):
    site = random_pipes(seed, is_air_filled)
    traces = site.line(seed, jitter_periods=0.03)
    for permittivity in (None, site.permittivity):
        rows = clutter.find_objects(
            traces,
            site.dt_ns,
            site.dx_m,
            separation_m=site.separation_m,
            permittivity=permittivity,
        )
        pairs, others = site.match(rows)
        assert (len(pairs), others) == (2, 0)
        for row, cover in pairs:
            assert row["permittivity"] == pytest.approx(site.permittivity, rel=0.2)
            assert row["depth_m"] == pytest.approx(cover, rel=0.1)


def test_a_bounce_between_wide_pipes_is_no_object_where_the_record_cuts_its_limbs_off():
    site = replace(
        random_pipes(0),
        bars=[(1.2, 0.68), (2.6, 0.8)],
        radius_m=0.18,
        permittivity=11,
        conductivity=0.002,
        samples=240,
        dt_ns=0.21,
    )
    traces = site.line()
    for samples in (175, 180, 185, 190, 225):
        rows = clutter.find_objects(
            traces[:, :samples], site.dt_ns, site.dx_m, separation_m=site.separation_m
        )
        pairs, others = site.match(rows)
        assert (len(pairs), others) == (2, 0)
