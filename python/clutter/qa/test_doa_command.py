# SPDX-License-Identifier: GPL-3.0-or-later
import json

import numpy as np
import pytest
from array_rates import WINDOW, waves
from gnuradio import clutter
from gnuradio.clutter.cli import main
from harness import single
from simulation import gaussian

ONE_METRE = ["--frequency", 299792458]
CIRCLE = ["--array", "uca:5:0.35", *ONE_METRE]


def recording(rng, windows, array="uca:5:0.35"):
    """`windows` has the azimuths and powers of each one's sources."""
    x = np.concatenate([waves(rng, array, *sources) for sources in windows])
    return single(x + gaussian(rng, x.shape))


def save_sigmf(name, samples, frequency=299792458, starts=(0,)):
    samples.tofile(f"{name}.sigmf-data")
    facts = {"core:datatype": "cf32_le", "core:sample_rate": 1e6}
    captures = [{"core:sample_start": i, "core:frequency": frequency} for i in starts]
    with open(f"{name}.sigmf-meta", "w") as file:
        json.dump({"global": facts, "captures": captures}, file)


@pytest.mark.parametrize(
    "name, options, azimuth, tolerance",
    [
        ("mountaintop/jammer", "--array ula:14:0.333", 42, 1),
        *(
            (f"powder/{name}", "--array ula:4:0.07935 --sector -32 32", azimuth, 1.5)
            for name, azimuth in (("x1", -11.7), ("x4", 14.4), ("reference", 0))
        ),
    ],
)
def test_recordings(job, data, capsys, name, options, azimuth, tolerance):
    found = job("doa", data / name, *options.split())["azimuth_deg"]
    assert abs(found[0] - azimuth) < tolerance and len(found) <= 2
    assert ("grating lobes" in capsys.readouterr().out) == ("powder" in name)


def test_one_row_for_a_lasting_a_moving_and_a_brief_source(job, rng):
    windows = [
        ([179.9, 30 + k / 2, -90], [-3, 10, 25 if k == 7 else -99]) for k in range(60)
    ]
    np.save("air.npy", recording(rng, windows))
    table = job("doa", "air.npy", *CIRCLE)
    assert abs(table["azimuth_deg"]) == pytest.approx([90, 45, 180], abs=1)
    assert table["power_db"] == pytest.approx([25, 10, -3], abs=1)
    assert table["index"][0] == table["last_index"][0] == 7 * WINDOW


def test_sources_that_take_turns_get_a_row_each(job, rng):
    np.save(
        "air.npy", recording(rng, [([[20, 35, 27][k // 4 % 3]], [20]) for k in range(24)])
    )
    assert sorted(job("doa", "air.npy", *CIRCLE)["azimuth_deg"]) == pytest.approx(
        [20, 27, 35], abs=0.5
    )


def test_a_tone_without_noise(job):
    np.save(
        "air.npy",
        np.exp(0.1j * np.arange(4096))[:, None]
        * clutter.array_steering("uca:5:0.35", 20),
    )
    assert job("doa", "air.npy", *CIRCLE)["azimuth_deg"] == pytest.approx([20], abs=0.1)


def test_two_channels_of_unequal_noise_give_no_rows(job, rng):
    np.save("air.npy", gaussian(rng, (50_000, 2)) * [1, 2.5])
    assert (
        len(job("doa", "air.npy", "--array", "ula:2:0.5", *ONE_METRE)["azimuth_deg"]) == 0
    )


def test_noise_gives_no_rows(job, rng):
    np.save("air.npy", gaussian(rng, (50_000, 5)) * [1, 1.4, 0.8, 1, 1.2])
    assert len(job("doa", "air.npy", *CIRCLE)["azimuth_deg"]) == 0


@pytest.mark.parametrize("form", ["npy", "cfile", "sigmf-meta", "sigmf-collection"])
def test_one_file_for_each_antenna(job, rng, form):
    x = recording(rng, [([123], [10])] * 3)
    names = [f"antenna{number}.{form}" for number in range(5)]
    for number, samples in enumerate(x.T):
        np.save(f"antenna{number}.npy", samples[: len(samples) - number])
        samples.tofile(f"antenna{number}.cfile")
        save_sigmf(f"antenna{number}", samples)
    if "collection" in form:
        streams = [{"name": f"antenna{number}", "hash": ""} for number in range(5)]
        with open(names[0], "w") as file:
            json.dump({"collection": {"core:streams": streams}}, file)
        del names[1:]
    options = CIRCLE[:2] if "sigmf" in form else CIRCLE
    assert job("doa", *names, *options)["azimuth_deg"] == pytest.approx([123], abs=0.5)


def test_several_recordings_and_a_bad_one(job, rng, tmp_path, capsys):
    for azimuth in (10, 20):
        np.save(f"+{azimuth}.npy", recording(rng, [([azimuth], [azimuth])]))
    with pytest.raises(SystemExit, match="1"):
        main(["doa", "none.npy", "+10.npy", "+20.npy", *map(str, CIRCLE)])
    rows = (tmp_path / "gr_clutter_out/detections.csv").read_text().splitlines()
    assert [row.split(",")[-1] for row in rows] == ["file", "./+20.npy", "./+10.npy"]
    summary, errors = capsys.readouterr()
    assert "none.npy" in errors and "1 of 3 files failed" in summary


def test_antennas_whose_captures_differ_and_whose_names_have_dots(job, rng):
    x = recording(rng, [([123], [20])] * 10)
    for number, samples in enumerate(x.T):
        save_sigmf(f"rx.{number}", samples, starts=range(0, len(x), len(x) >> number))
    table = job("doa", *(f"rx.{number}" for number in range(5)), *CIRCLE[:2])
    assert table["azimuth_deg"] == pytest.approx([123], abs=0.5)


def test_compass_elevation_and_calibration(job, rng, tmp_path):
    (tmp_path / "array.csv").write_text(
        "x;y;z\n0,3;0;0\n0;0,3;0\n-0,3;0;0\n0;-0,3;0\n0;0;0,3\n"
    )
    vector = np.array(clutter.array_steering("array.csv", -50, None, 25))
    x = 5 * gaussian(rng, (3000, 1)) * vector + gaussian(rng, (3000, 5))
    x[:, 1] = 1j * np.roll(x[:, 1], 2000)
    np.save("air.npy", np.tile(x, (3, 1)))
    channels = [
        {"gain_db": 0, "phase_deg": 90 * (i == 1), "delay": 2000 * (i == 1)}
        for i in range(5)
    ]
    saved = {"format": "gr-clutter calibration", "version": 1, "channels": channels}
    (tmp_path / "receiver.json").write_text(json.dumps(saved))
    options = (
        "--array array.csv --compass 200 --elevation -60 60 --calibration receiver.json"
    )
    table = job("doa", "air.npy", *options.split(), *ONE_METRE)
    assert [*table["azimuth_deg"], *table["elevation_deg"]] == pytest.approx(
        [250, 25], abs=1
    )


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("air.npy --array ula:4:0.5 --frequency 3e8", "4 elements"),
        ("air.npy --array uca:5:0.3", "--frequency"),
        ("air.npy --array uca:5:0.3 --frequency 3e8 --sector 10 -10", "--sector"),
        ("air.npy --array uca:5:0.3 --frequency 3e8 --subarray 3", "uniform line"),
        ("air.npy --array uca:5:0.3 --frequency 3e8 --sources 5", "num_sources"),
        ("real.npy --array uca:5:0.3 --frequency 3e8", "I/Q"),
        ("zero.npy --array uca:5:0.3 --frequency 3e8", "zero"),
        ("a1.npy a10.npy a2.npy --array ula:3:0.3 --frequency 3e8", "alphabet"),
        ("a1.npy a1.npy --array ula:2:0.3 --frequency 3e8", "twice"),
        ("a1.npy air.npy --array ula:2:0.3 --frequency 3e8", "5 channels"),
    ],
)
def test_refusals(job, rng, capsys, arguments, cause):
    x = gaussian(rng, (100, 5))
    for name, values in {"air": x, "real": x.real, "zero": 0 * x, "a1": x[:, 0]}.items():
        np.save(name, values)
    assert main(["doa", *arguments.split()]) == 1
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(
    "text, cause",
    [
        (
            '\ufeff{"Collection": //\r\n{"Core:Streams": [["a"], {"Name": "b"}]}}',
            "",
        ),
        ('{"collection": {"core:streams": [\n{"name": "a"},]}}', "line 2"),
        ('{"collection": {"core:streams": [{"name": "a"}, []]}}', "entry 2"),
        ("[]", "no list core:streams"),
    ],
)
def test_collections_as_people_save_them(job, rng, tmp_path, capsys, text, cause):
    for name in "ab":
        save_sigmf(name, single(gaussian(rng, (9,))))
    (tmp_path / "all.sigmf-collection").write_bytes(text.encode())
    assert main(["info", "all.sigmf-collection"]) == bool(cause)
    output, errors = capsys.readouterr()
    assert cause in errors if cause else json.loads(output)["channels"] == 2


def test_a_last_window_of_one_sample_does_not_halve_a_share(job, rng):
    np.save("air.npy", recording(rng, [([70], [20])] * 2)[:1025])
    assert job("doa", "air.npy", *CIRCLE)["share_of_windows"].tolist() == [1]
