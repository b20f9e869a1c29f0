# SPDX-License-Identifier: GPL-3.0-or-later
"""The GPR detector on exact solutions of Maxwell's equations, and on faulty traces."""
from dataclasses import replace

import numpy as np
import pytest
from gnuradio import clutter
from gnuradio.clutter import cli
from gpr_waves import Slab, mesh

PLAIN = Slab(mesh(0.2, 0.07))


@pytest.fixture(scope="module")
def plain():
    return PLAIN.line()


def search(slab, traces, **settings):
    return clutter.find_objects(
        traces, slab.dt_ns, slab.dx_m, separation_m=slab.separation_m, **settings
    )


def assert_finds_the_bars(slab, rows, tolerance=0.12):
    pairs, others = slab.match(rows)
    assert (len(pairs), others) == (len(slab.crossed()), 0)
    for row, cover in pairs:
        assert row["depth_m"] == pytest.approx(cover, rel=tolerance)
        assert abs(row["depth_m"] - cover) < 3 * row["depth_sigma_m"] < 0.6 * cover
    return [row for row, _ in pairs]


@pytest.mark.parametrize(
    "spacing, cover", [(0.1, 0.04), (0.1, 0.06), (0.2, 0.04), (0.2, 0.1)]
)
def test_a_welded_mesh_is_one_layer_of_bars(spacing, cover):
    slab = Slab(mesh(spacing, cover))
    traces = slab.line()
    for row in assert_finds_the_bars(slab, search(slab, traces)):
        assert row["permittivity"] == pytest.approx(7, rel=0.25)
    for row in assert_finds_the_bars(slab, search(slab, traces, permittivity=7), 0.08):
        assert row["permittivity"] == pytest.approx(7)
        way = 2 * np.hypot(cover + 0.005, 0.03) - 0.01
        assert row["time_ns"] == pytest.approx(way * 7**0.5 / 0.2998, abs=0.08)


def test_a_second_layer_is_no_bounce_of_the_first():
    slab = Slab(mesh(0.2, 0.05) + mesh(0.2, 0.14, 0.11))
    assert_finds_the_bars(slab, search(slab, slab.line()))


@pytest.mark.parametrize("spacing, height", [(0.19, 0.08), (0.21, 0.11), (0.23, 0.09)])
def test_a_bounce_under_raised_antennas_is_no_second_layer(spacing, height):
    slab = Slab(mesh(spacing, 0.045), radius_m=0.009, height_m=height)
    pairs, others = slab.match(search(slab, slab.line(), permittivity=7))
    assert (len(pairs), others) == (len(slab.crossed()), 0)


def test_the_pulse_of_an_antenna_that_rings_is_learnt():
    assert_finds_the_bars(PLAIN, search(PLAIN, PLAIN.line(rings=True)))


@pytest.mark.parametrize("height", [0.08, 0.15])
def test_the_height_is_found_from_the_surface_or_given(height, tmp_path, capsys):
    slab = Slab(mesh(0.35, 0.07, 0.15), height_m=height)
    traces = slab.line()
    assert_finds_the_bars(slab, search(slab, traces), 0.25)
    assert_finds_the_bars(slab, search(slab, traces, height_m=height, permittivity=7))
    np.save(tmp_path / "a.npy", traces)
    sizes = f"--dt-ns {slab.dt_ns} --dx-m {slab.dx_m} --separation-m 0.06 --out"
    assert cli.main(["gpr", str(tmp_path / "a.npy"), *sizes.split(), str(tmp_path)]) == 0
    said = capsys.readouterr().out.partition(" m over the surface")[0].split()[-1]
    assert float(said) == pytest.approx(height, abs=0.01)


def test_jitter_and_a_jump_of_the_trigger_are_undone(plain):
    traces = PLAIN.line(jitter_periods=0.1)
    traces[70:] = np.roll(traces[70:], 20, axis=1)
    rows = assert_finds_the_bars(PLAIN, search(PLAIN, traces))
    usual = np.median(search(PLAIN, plain)["sample"])
    for row in rows:
        assert row["sample"] == pytest.approx(usual + 20 * (row["trace"] >= 70), abs=8)


def test_a_late_direct_wave_is_still_time_zero(plain):
    quiet = 5e-4 * np.random.default_rng(0).normal(size=(len(plain), 400))
    assert_finds_the_bars(PLAIN, search(PLAIN, np.hstack([quiet, plain])))


def test_without_a_direct_wave_there_is_no_depth_until_time_zero_is_given():
    slab = replace(PLAIN, bars=[(0.3, 0.1), (0.7, 0.1)])
    traces = slab.line()
    traces -= np.median(traces, axis=0)
    rows = search(slab, traces)
    assert sorted(rows["position_m"]) == pytest.approx([0.3, 0.7], abs=0.01)
    for name in ("depth_m", "permittivity", "depth_sigma_m", "time_ns"):
        assert np.isnan(rows[name]).all()
    assert rows.status & clutter.Status.UNCALIBRATED
    assert_finds_the_bars(slab, search(slab, traces, time_zero_ns=slab.time_zero_ns))


@pytest.mark.parametrize("size", [1, 1e6, 1e38])
def test_one_huge_sample_is_dropped(plain, size):
    traces = plain.copy()
    traces[60, 150], traces[100, -1] = size, -size
    assert_finds_the_bars(PLAIN, search(PLAIN, traces))


def test_a_wild_trace_and_a_dead_one_are_dropped(plain):
    traces = plain.copy()
    traces[60, 150:153] = 1e20
    traces[20] *= 1e-3
    assert_finds_the_bars(PLAIN, search(PLAIN, traces))


def test_a_direct_wave_that_changes_at_the_ends_is_no_object():
    slab = replace(PLAIN, bars=[(0.52, 0.1)])
    traces = slab.line()
    direct, lifted = (
        np.median(traces, axis=0),
        replace(slab, height_m=0.01, traces=1).line()[0],
    )
    from_end = np.minimum(np.arange(130), np.arange(130)[::-1])
    traces += np.outer(np.exp(-((from_end / 8) ** 2)), 1.3 * lifted - direct)
    rows = search(slab, traces)
    assert len(rows) == len(assert_finds_the_bars(slab, rows)) == 1


def test_one_cylinder_on_a_short_line_in_3_ns():
    slab = Slab(
        [(0.06, 0.08)],
        0.006,
        6,
        0,
        1.5,
        0.04,
        traces=60,
        dx_m=0.002,
        samples=150,
        dt_ns=0.02,
    )
    rows = search(slab, slab.line())
    assert len(rows) == 1 and rows["position_m"][0] == pytest.approx(0.06, abs=0.005)
    assert rows["depth_m"][0] == pytest.approx(0.08, rel=0.15)


@pytest.mark.parametrize("order", [1, -1])
def test_a_sounding_is_refused_by_name(order, tmp_path, capsys):
    apart, times = 0.5 + 0.1 * np.arange(100)[:, None], 0.4 * np.arange(600) - 15
    arrivals = [
        (apart / 0.3, apart**-1.5),
        (apart / 0.1, 1 / apart),
        (np.hypot(apart, 6) / 0.1, 0.05),
    ]
    ages = [((np.pi * 0.1 * (times - time)) ** 2, size) for time, size in arrivals]
    np.save(
        tmp_path / "a.npy",
        sum(size * (1 - 2 * age) * np.exp(-age) for age, size in ages)[::order],
    )
    with pytest.raises(SystemExit):
        cli.main(
            [
                "gpr",
                str(tmp_path / "a.npy"),
                *"--dt-ns 0.4 --dx-m 0.1 --out".split(),
                str(tmp_path),
            ]
        )
    assert "CMP or WARR sounding" in capsys.readouterr().err
