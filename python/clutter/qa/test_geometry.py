# SPDX-License-Identifier: GPL-3.0-or-later
import copy
import pickle

import numpy as np
import pytest
from gnuradio import clutter
from harness import run, single, tag

LIGHT = 299792458
POSITIONS = np.array([[0.25, 0, 0], [0, 0.5, 0.125], [-0.25, -1, 0]])


def test_phases_follow_the_convention():
    azimuth, elevation = np.radians([30, 20])
    towards = [
        np.cos(azimuth) * np.cos(elevation),
        np.sin(azimuth) * np.cos(elevation),
        np.sin(elevation),
    ]
    steering = clutter.array_steering(POSITIONS, [10, 30], 1e8, [0, 20])
    assert np.allclose(
        steering[3], np.exp(2j * np.pi * POSITIONS @ towards * 1e8 / LIGHT)
    )
    assert steering.angles.tolist() == [[10, 0], [30, 0], [10, 20], [30, 20]]


def test_lines_and_circles():
    assert np.allclose(
        clutter.array_positions("ULA: 3 :0,5"), [[0, y, 0] for y in (0, 0.5, 1)]
    )
    assert np.allclose(clutter.array_positions("uca:4:2")[:2], [[2, 0, 0], [0, 2, 0]])
    assert np.allclose(clutter.array_positions("uca:4:2:cw")[:2], [[2, 0, 0], [0, -2, 0]])
    assert np.allclose(
        clutter.line_array(4, 20), clutter.tones(4, np.sin(np.radians(20)) / 2)
    )


def test_compass_bearings_run_clockwise_from_the_heading():
    bearing = clutter.array_steering("uca:5:0.3", 100, compass=True, heading_deg=70)
    assert np.allclose(bearing, clutter.array_steering("uca:5:0.3", -30))


COPIES = {
    "method": lambda bank: bank.copy(),
    "copy": copy.copy,
    "deepcopy": lambda bank: copy.deepcopy([bank])[0],
    "pickle": lambda bank: pickle.loads(pickle.dumps(bank)),
    "oldest pickle": lambda bank: pickle.loads(pickle.dumps(bank, 0)),
    "newest pickle": lambda bank: pickle.loads(pickle.dumps(bank, -1)),
    "astype": lambda bank: bank.astype(np.complex64),
    "slice": lambda bank: bank[20:200:2],
    "choice": lambda bank: bank[bank.angles[:, 0] < 200],
    "elements": lambda bank: bank[:, [0, 3, 2, 4]],
}


@pytest.mark.parametrize("name", COPIES)
def test_copies_and_parts_follow_a_retune(name):
    """The gains that were put into the vectors go with them."""
    gains, compass = np.exp(1j * np.arange(5)), {"compass": True, "heading_deg": 33}
    bank = clutter.array_steering("uca:5:0.2", range(360), 433e6, **compass)
    bank *= gains
    wave = gains * clutter.array_steering("uca:5:0.2", 70, 300e6, **compass)[0]
    wave = wave[[0, 3, 2, 4]] if name == "elements" else wave
    matrix = 100 * np.outer(wave, wave.conj()) + np.eye(len(wave))
    found = run(
        single(matrix.T.reshape(1, -1)),
        clutter.direction_spectrum_c(COPIES[name](bank)),
        floats=(0,),
        tags=[tag(0, "rx_freq", 300e6)],
        port="detections",
    )
    assert [one["azimuth_deg"] for one in found.messages] == pytest.approx([70], abs=0.1)


def test_a_row_knows_its_direction_and_a_copy_has_its_own_values():
    bank = clutter.array_steering("uca:5:0.3", [10, 30], elevation_deg=[0, 20])
    assert bank[-1].angles.tolist() == bank[3][:4].angles.tolist() == [[30, 20]]
    assert not any(np.shares_memory(bank, COPIES[n](bank)) for n in ("method", "copy"))


def test_derived_arrays_carry_no_geometry():
    steering = clutter.array_steering("uca:5:0.3", range(360))
    for other in (steering.T, steering[:, 0], steering[[1, 2], [3, 4]], steering[None]):
        assert other.angles is None and other.copy().angles is None
    assert type(2 * steering) is np.ndarray and isinstance(steering.real.max(), float)
    steering *= 2
    assert len(steering.angles) == 360


@pytest.mark.parametrize(
    "array, azimuths, cause",
    [
        ("ula:4:0.94", range(-90, 91), "grating lobes"),
        ("ula:16:0.6", range(-90, 91), "grating lobes"),
        ("uca:4:0.6", range(360), "grating lobes"),
        ("ula:4:0.4", range(360), "mirror image"),
    ],
)
def test_ambiguity_is_told(array, azimuths, cause):
    with pytest.warns(clutter.AmbiguityWarning, match=cause):
        clutter.array_steering(array, azimuths)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "array, azimuths",
    [
        ("ula:2:0.5", range(-90, 91)),
        ("ula:4:0.94", range(-30, 31)),
        ("uca:5:0.35", range(361)),
    ],
)
def test_a_sound_array_gets_no_warning(array, azimuths):
    assert len(clutter.array_steering(array, azimuths)) == len(azimuths)


@pytest.mark.parametrize(
    "text",
    [
        "0.25,0,0\n0,0.5,0.125\n-0.25,-1,0",
        "\ufeffX;Y;Z\r\n0,25;0;0\r\n;;\r\n0;0,5;0,125\r\n\r\n\u22120,25;-1;0\r\n",
        "Roof array, 3 elements\n\nname\tz (cm)\ty_mm\tx [m]\n"
        "A\t0\t0\t.25\nB\t12.5\t500\t0\nC\t0\t-1000\t-.25",
        "# x y z\n2.5e-1  0 0\n0 +0.5 0.125\n# 9 9 9\n-0.25 -1 0\n",
        "Mast 2\n0,25 0 0\n0 0,5 0,125\n-0,25 -1 0\nmeasured by tape",
        '"x","y","z"\n"0,25","0","0"\n"0","0,5","0,125"\n"-0,25","-1","0"',
        "1, 0.25, 0, 0\n2, 0, 0.5, 0.125\n3, -0.25, -1, 0",
        "n,x,y,z\n,mm,(m),m\n#1,250,0,0\n#2,0,.5,.125\n#3,-250,-1,0\nTotal,0,-.5,.125",
        "X in Meter,y in millimetres,z (cm) in frame\n.25,0,0\n0,500,12.5\n-.25,-1e3,0",
        "x y z\n0.25 0 0\n# y arm\n0 0.5 0.125\n-0.25 -1 0",
        "# x (mm) y [cm] z (m)\n250 0 0\n0 50 0.125\n-250 -100 0",
        "Mast of 30 ft\nx,y,z,cable (cm)\n.25,0,0,9\n0,.5,.125,9\n-.25,-1,0,9",
        "# at the foot of the mast, in metres\n.25 0 0\n0 .5 .125\n-.25 -1 0",
        "# CMS, Ft. Collins (lambda/2)\nname pol x y z way\n"
        "A (V) .25 0 0 in\nB (H) 0 .5 .125 out\nC (V) -.25 -1 0 in",
        ",x,y,z\n0,0.25,0,0\n1,0,0.5,0.125\n2,-0.25,-1,0",
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    (tmp_path / "array.csv").write_bytes(text.encode())
    assert np.allclose(clutter.array_positions(tmp_path / "array.csv"), POSITIONS)


@pytest.mark.parametrize(
    "text, cause",
    [
        ("", "no row of numbers"),
        ("0,0\n0,5\n1,0", "one decimal number"),
        ("1,0.1,0\n2,0.2,0\n3,0.3,0", "element's number"),
        ("radius,angle\n0.5,0.0\n0.5,90.0", "names other columns"),
        ("x,y\n0.1,0\nn/a,0\n0.3,0", 'line 3 has "n/a" for x'),
        ("x,y\n0,1,0,2\n0,3,0,4", "decimal commas"),
        ("0.1,0,0\n0.2,0\n0.3,0,0", "line 2 has 2 values"),
        ("#DIV/0!,0,0\n0.2,0,0", "line 1"),
        ("x (furlongs),y\n0.5,0", "the unit must be"),
        ("x (wavelengths),y\n0.5,0", "wavelengths"),
        ("# x y z (mm)\n250 0 0", "line 1 says mm, but not for each axis"),
        ("# x y z in inches\n250 0 0", "says inches"),
        ("x,y,z [cm]\n25,0,0", "says cm"),
        ("Positions in MM\nx;y\n250;0", "says mm"),
        ("0.5 0\n1.5 0\n# units: ft", "line 3 says ft"),
        ("Places in wavelengths\n0.5\n1.5", "says wavelengths"),
        ("x,y,z,unit\n200,10,0,mm", "line 2 says mm"),
        ("200 mm 10 mm\n300 mm 15 mm", "line 1 says mm"),
        ("All dimensions mm unless stated\nx,y\n200,10", "says mm"),
        ("x_wl,y_wl\n0.5,0", "the unit must be"),
        ("x,y,height\n0.5,0,1", "name it z"),
        ("# radius,angle\n0.5,0.0\n0.5,90.0", "names other columns"),
        ("x,0.1,0.2,0.3\ny,0.5,0.6,0.7", "each row must be an element"),
        ("11,0.1,0\n12,0.2,0\n13,0.3,0", "element's number"),
        ("0.5\n" * 5000, "limit"),
    ],
    ids=lambda value: value[:20],
)
def test_doubtful_tables_are_refused(tmp_path, text, cause):
    (tmp_path / "array.csv").write_text(text)
    with pytest.raises(ValueError, match=cause):
        clutter.array_positions(tmp_path / "array.csv")


@pytest.mark.parametrize(
    "array, keywords, cause",
    [
        ("ula:4", {}, "ula:N:SPACING_M"),
        ("uca:4.5:1", {}, "uca:N:RADIUS_M"),
        ("ula:4:-1", {}, "spacing"),
        ("missing.csv", {}, "no such file"),
        (np.ones((3, 4)), {}, "shape"),
        ([0, np.nan], {}, "position"),
        ("ula:4:1", {"frequency": 0}, "frequency"),
        ("ula:4:1", {"heading_deg": 10}, "compass"),
    ],
)
def test_bad_settings(array, keywords, cause):
    with pytest.raises(ValueError, match=cause):
        clutter.array_steering(array, 0, **keywords)
