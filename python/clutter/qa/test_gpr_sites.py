# SPDX-License-Identifier: GPL-3.0-or-later
"""From GPR lines to a plan: their places, their links, and the files that are written."""
import csv
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from gnuradio import clutter
from gnuradio.clutter import _native, cli
from survey_writers import gga, write_dt1, write_dzt, write_mala

DT_NS, DX_M, TRACES, SAMPLES = 0.25, 0.02, 200, 128
SPACING = ["--dt-ns", DT_NS, "--dx-m", DX_M]
LENGTH_M = (TRACES - 1) * DX_M
#: Metres in a degree of longitude and of latitude, at 45 degrees north.
DEGREE = np.array([78846.8, 111131.8])
ORIGIN = np.array([10.0, 45.0])


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def ricker(times):
    age = (np.pi * 0.4 * times) ** 2
    return (1 - 2 * age) * np.exp(-age)


def line_over(pipes, seed, strength=1.0, positions=DX_M * np.arange(TRACES)):
    """Pipes of (position, depth) in noisy ground of permittivity 9, at 400 MHz."""
    times = DT_NS * np.arange(SAMPLES) - 4
    traces = 5 * ricker(times) + 0.05 * np.random.default_rng(seed).normal(
        size=(len(positions), SAMPLES)
    )
    for position, depth in pipes:
        ranges = np.hypot(depth, positions - position)[:, None]
        traces += strength * (depth / ranges) ** 2 * ricker(times - ranges / 0.05)
    return traces


def save_lines(pipes_of, count, strength=1.0, prefix="line", zigzag=False):
    names = [f"{prefix}{number:02}.npy" for number in range(count)]
    for number, name in enumerate(names):
        traces = line_over(pipes_of(number), number + len(prefix) * 100, strength)
        np.save(name, traces[::-1] if zigzag and number % 2 else traces)
    return names


def run(*arguments):
    try:
        return cli.main(["gpr", *map(str, arguments), "--out", "out"])
    except SystemExit as stop:
        return stop.code


def table(name):
    with open(f"out/{name}.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    return {
        key: np.array(
            [row[key] if key == "file" else float(row[key] or "nan") for row in rows]
        )
        for key in (rows[0] if rows else ["feature"])
    }


def oblique(number):
    return [(1 + 0.15 * number, 0.6)]


@pytest.mark.parametrize("zigzag", [False, True])
def test_a_grid_links_its_rows_into_pipes(zigzag):
    names = save_lines(lambda number: [*oblique(number), (3.2, 0.9)], 6, zigzag=zigzag)
    assert run(*names, *SPACING, "--line-spacing", 0.5, *["--zigzag"] * zigzag) == 0
    rows, crossings = table("detections"), table("features")
    assert len(rows["x_m"]) == 12 and crossings["is_detected"].sum() == 12
    shallow = rows["depth_m"] < 0.75
    assert rows["x_m"][shallow] == pytest.approx(1 + 0.3 * rows["y_m"][shallow], abs=0.03)
    assert {len(set(rows["feature"][part])) for part in (shallow, ~shallow)} == {1}
    assert set(rows["feature"]) == {0, 1}
    assert np.ptp(rows["permittivity"]) == 0 and rows["permittivity"][0] == pytest.approx(
        9, rel=0.1
    )
    assert all(Path(f"out/overview{page}.png").exists() for page in ("", "_2", "_4"))


def test_a_pipe_that_is_faint_on_every_line_is_found():
    names = save_lines(lambda number: [(1.2 + 0.05 * number, 0.7)], 24, 0.022)
    assert run(*names, *SPACING, "--line-spacing", 0.25, "--permittivity", 9) == 0
    crossings = table("features")
    assert set(crossings["feature"]) == {0} and len(crossings["x_m"]) >= 12
    assert crossings["is_detected"].sum() <= 6
    assert np.median(abs(crossings["x_m"] - 1.2 - 0.2 * crossings["y_m"])) < 0.08
    assert np.median(crossings["depth_m"]) == pytest.approx(0.7, abs=0.07)


def test_empty_ground_and_a_lone_object_give_no_feature():
    names = save_lines(lambda number: [(2, 0.6)] * (number == 5), 16)
    assert run(*names, *SPACING, "--line-spacing", 0.25) == 0
    assert len(table("features")["feature"]) == 0
    assert np.isnan(table("detections")["feature"]).all()


@pytest.mark.parametrize("significance, is_pipe", [(4.2, False), (12, True)])
def test_two_rows_make_a_pipe_only_if_they_are_clear(significance, is_pipe):
    def line(number):
        places = np.c_[0.08 * np.arange(50), np.full(50, 0.25 * number)]
        rows = [(25, 14)] * (number in (3, 5))
        objects, significances = np.reshape(rows, (-1, 2)), [significance] * len(rows)
        return places, np.zeros((50, 22)), 1.2, objects, significances

    links = _native.link_lines([line(number) for number in range(9)])
    assert list(links["line"]) == [3, 4, 5] * is_pipe


def test_crossed_grids_see_one_pipe_once():
    def diagonal(number):
        return [(0.5 * number, 0.6)] * (number > 0)

    along, across = (save_lines(diagonal, 7, prefix=name) for name in ("a", "bb"))
    assert run(*along, *SPACING, "--line-spacing", 0.5, "--across", *across) == 0
    rows = table("detections")
    assert len(rows["x_m"]) == 12 and rows["x_m"] == pytest.approx(rows["y_m"], abs=0.03)
    assert set(table("features")["feature"]) == {0}


def test_a_mesh_gives_a_feature_for_each_bar():
    names = save_lines(lambda _: [(0.5 + 0.6 * bar, 0.4) for bar in range(6)], 4)
    assert run(*names, *SPACING, "--line-spacing", 0.3) == 0
    crossings = table("features")
    assert np.bincount(crossings["feature"].astype(int)).tolist() == [4] * 6


ENDS = [
    (100, 200 + 0.5 * number, 100 + LENGTH_M, 200 + 0.5 * number) for number in range(3)
]


@pytest.mark.parametrize(
    "head, form",
    [
        ("file,x0,y0,x1,y1", "line0{n}.npy,{0},{1},{2},{3}"),
        ("", "{0} {1} {2} {3}"),
        ("y1,x1,y0,x0,file", "{3},{2},{1},{0},line0{n}.npy"),
        (
            "\ufeffCar park, east side\r\n\r\nName;Start X;Start Y;End X;End Y",
            "LINE0{n};{0};{1};{2};{3}\r",
        ),
        (
            "End northing\tEnd easting\tz\tLine\tStart northing\tStart easting",
            "{3}\t{2}\t7\t{n}\t{1}\t{0}",
        ),
    ],
)
def test_a_table_of_ends_places_the_lines_and_gives_their_spacing(head, form):
    names = save_lines(oblique, 3)
    rows = [form.format(*ends, n=number) for number, ends in enumerate(ENDS)]
    text = "\n".join([head, *rows])
    Path("ends.csv").write_text(text.replace(".", ",") if ";" in head else text)
    assert run(*names, "--dt-ns", DT_NS, "--lines", "ends.csv") == 0
    found = table("features")
    assert found["x_m"] == pytest.approx([101, 101.15, 101.3], abs=0.03)
    assert found["y_m"] == pytest.approx([200, 200.5, 201])


def test_a_table_has_its_units():
    Path("feet.csv").write_text("x1 (ft),y1 (ft),x2 (ft),y2 (ft)\n0,1,10,1\n")
    assert _native.read_line_table("feet.csv")[0][0][1:] == pytest.approx(
        (0, 0.3048, 3.048, 0.3048)
    )
    Path("degrees.csv").write_text("lat0,lon0,lat1,lon1\n45,10,45.001,10\n")
    assert _native.read_line_table("degrees.csv") == ([(b"", 10, 45, 10, 45.001)], True)


@pytest.mark.parametrize(
    "text, options, cause",
    [
        ("a title", [], "holds no line"),
        ("0,0,4,0\n0,1,4,1", [], "2 lines for 1 files"),
        ("other,0,0,4,0", [], "no row for line00.npy"),
        ("line00,0,0,4,0\nline00,0,1,4,1", [], "2 rows for line00.npy"),
        ("file,x0,y0,x1,y1\nline00,0,0,#REF!,0", [], "line 2 has no number in column 4"),
        ("0,0,0,4,0,0", [], "line 1 has 6 values"),
        ("1,1,1,1", [], "starts where it ends"),
        ("lat0,lon0,lat1,lon1\n145,10,45,10", [], "from -90 to 90"),
        ("0,0,4,0", ["--crs", "UTM"], "like EPSG"),
        ("0,0,4,0", ["--zigzag"], "need --line-spacing"),
    ],
)
def test_a_bad_layout_is_refused_by_its_cause(text, options, cause, capsys):
    Path("ends.csv").write_text(text)
    assert run(*save_lines(oblique, 1), *SPACING, "--lines", "ends.csv", *options) == 1
    assert cause in capsys.readouterr().err


def write_with_gps(kind, number, positions, is_timed=False):
    """A line that runs east, with a fix at every fifth trace, and one wild fix."""
    traces = 5000 * line_over(oblique(number), number, positions=positions)
    places = np.c_[positions, np.full(len(positions), 0.5 * number)]
    places[50] += 30
    fixes = list(enumerate(ORIGIN + places / DEGREE))[::5]
    path = Path(f"line{number}.{kind}")
    if kind == "dzt":
        write_dzt(
            path,
            (traces + 32768).astype("<u2"),
            windows=[32],
            per_metre=50 * (not is_timed),
        )
        side, lines = ".DZG", [
            f"$GSSIS,{trace},-1\n{gga(*place)}" for trace, place in fixes
        ]
    elif kind == "dt1":
        write_dt1(path, traces.astype("<i2"), {"TOTAL TIME WINDOW": 32})
        side, lines = ".GPS", [
            f"Trace #{trace + 1} at position 0\n$GPZDA,1{gga(*place)}"
            for trace, place in fixes
        ]
    else:
        write_mala(path, traces.astype("<i2"), {"TIMEWINDOW": 32, "FREQUENCY": 4000})
        side, lines = ".cor", [
            f"{trace + 1}\t2020-01-01\t10:00:00\t{y:.9f}\tN\t{x:.9f}\tE\t9\tM\t1"
            for trace, (x, y) in fixes
        ]
    path.with_suffix(side).write_text("\r\n".join(lines))
    return path


@pytest.mark.parametrize("kind", ["dzt", "dt1", "rd3"])
def test_gps_files_place_the_lines(kind):
    assert (
        run(*(write_with_gps(kind, n, DX_M * np.arange(TRACES)) for n in range(3))) == 0
    )
    found = table("features")
    places = (np.c_[found["longitude"], found["latitude"]] - ORIGIN) * DEGREE
    np.testing.assert_allclose(places, [[1, 0], [1.15, 0.5], [1.3, 1]], atol=0.04)


@pytest.mark.parametrize("separator, end", [(",", "\n"), ('";"', "\n"), ("\t", "\r")])
def test_a_cor_file_may_come_from_a_spreadsheet(separator, end):
    paths = [write_with_gps("rd3", n, DX_M * np.arange(TRACES)) for n in range(3)]
    quote = '"' * ('"' in separator)
    for side in (path.with_suffix(".cor") for path in paths):
        rows = side.read_text().replace("\t", separator).splitlines()
        side.write_text(end.join(quote + row + quote for row in rows), newline="")
    assert run(*paths) == 0
    assert len(table("features")["latitude"]) == 3


def test_gps_gives_the_spacing_of_an_uneven_walk(capsys):
    positions = LENGTH_M * np.linspace(0, 1, 400) ** 1.6
    assert run(write_with_gps("dzt", 0, positions, is_timed=True)) == 0
    rows = table("detections")
    assert "resampled" in capsys.readouterr().out
    assert rows["position_m"] == pytest.approx([1], abs=0.04)
    assert positions[int(rows["trace"][0])] == pytest.approx(1, abs=0.03)
    assert rows["depth_m"] == pytest.approx([0.6], rel=0.1)


def test_fixes_that_are_void_or_damaged_are_left_out():
    good = gga(-10.5, -45.25)
    sentences = [
        good,
        gga(1, 2, quality=0),
        good.replace("4515", "4516"),
        "$GPGGA,,,,,,0,02,,,M,,M,,*64",
        "$GPRMC,1,A,0100.0,N,00230.0,E,0",
    ]
    Path("a.dzg").write_text(
        "".join(f"$GSSIS,{n},0\n{text}\n" for n, text in enumerate(sentences))
    )
    assert _native.read_gps_fixes("a.dzt").tolist() == [[0, -10.5, -45.25], [4, 2.5, 1]]


def test_a_line_that_cannot_be_placed_is_named_and_keeps_its_rows(capsys):
    paths = [write_with_gps("dzt", n, DX_M * np.arange(TRACES)) for n in range(3)]
    paths[1].with_suffix(".DZG").unlink()
    paths[2].with_suffix(".DZG").write_text("$GSSIS,0,0\n" + gga(*ORIGIN))
    assert run(*paths) == 0
    summary = capsys.readouterr().out
    assert (
        "line1.dzt: has no GPS file" in summary and "number of GPS fixes is 1" in summary
    )
    assert np.isnan(table("detections")["x_m"]).sum() == 2


def test_a_known_depth_calibrates_every_line(capsys):
    names = save_lines(lambda number: [(1, 0.6), (3, 0.9 + 0.1 * number)], 2)
    assert (
        run(*names, *SPACING, "--known-depth", 3.02, 1.2, "--known-line", names[1]) == 0
    )
    rows = table("detections")
    assert sorted(rows["depth_m"]) == pytest.approx([0.72, 0.72, 1.08, 1.2], abs=0.02)
    assert max(rows["depth_m"]) == pytest.approx(1.2, abs=1e-3)
    for known, cause in (
        ((2, 1), "has no object"),
        ((1, 50), "no permittivity from 1 to 100"),
    ):
        assert run(*names, *SPACING, "--known-depth", *known) == 1
        assert cause in capsys.readouterr().err


def test_two_materials_keep_their_own_permittivities():
    slow = line_over([(1.4, 0.9), (4.2, 0.8)], 1, positions=0.03 * np.arange(TRACES))
    rows = clutter.find_objects(
        np.vstack([line_over([(1, 0.6), (3, 0.8)], 0), slow]), DT_NS, DX_M
    )
    assert np.sort(rows, order="trace")["permittivity"] == pytest.approx(
        [9, 9, 20.25, 20.25], rel=0.15
    )


def test_every_channel_is_searched_or_named(capsys):
    channels = [line_over([], 0), line_over([(2, 0.6)], 1), np.zeros((TRACES, SAMPLES))]
    write_dzt(
        Path("a.dzt"),
        *((5000 * each + 32768).astype("<u2") for each in channels),
        windows=[32] * 3,
    )
    assert run("a.dzt") == 0
    assert table("detections")["channel"].tolist() == [1]
    summary = capsys.readouterr().out
    assert (
        "channel 0: 0 objects" in summary
        and "channel 2 was not searched: every" in summary
    )


def test_maps_hold_the_site_and_names_stay_text():
    names = save_lines(oblique, 3, prefix='=a"\n0\nEOF')
    assert run(*names, *SPACING, "--line-spacing", 0.5) == 0
    items = json.loads(Path("out/plan.geojson").read_text())["features"]
    assert [item["properties"]["kind"] for item in items] == ["feature"] + 3 * [
        "object"
    ] + 3 * ["line"]
    np.testing.assert_allclose(
        items[0]["geometry"]["coordinates"], [[1, 0], [1.15, 0.5], [1.3, 1]], atol=0.03
    )
    assert items[-1]["properties"]["file"] == './=a"\\n0\\nEOF02.npy'
    assert Path("out/plan.dxf").read_text().count("EOF") == 1


@pytest.mark.skipif(
    shutil.which("ogrinfo") is None, reason="GDAL's ogrinfo is not installed"
)
@pytest.mark.parametrize("name", ["plan.geojson", "plan.dxf"])
def test_gdal_opens_the_maps(name):
    assert run(*save_lines(oblique, 3), *SPACING, "--line-spacing", 0.5) == 0
    done = subprocess.run(
        ["ogrinfo", "-ro", "-al", f"out/{name}"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stderr == "" and done.stdout.count("LINESTRING") == 4
    assert "WGS 84" not in done.stdout
