# SPDX-License-Identifier: GPL-3.0-or-later
"""SigMF's formats, captures, archives and antennas, as the source block plays them."""
import shutil
import tarfile

import numpy as np
import pytest
from gnuradio import clutter
from harness import make, play, single
from numpy.testing import assert_allclose, assert_array_equal
from recording_writers import write_archive, write_collection, write_sigmf
from simulation import gaussian

NOON = 1704110400


def at(seconds):
    return {"datetime": f"2024-01-01T12:00:{seconds}Z"}


def times_in(tags):
    return [(offset, sum(value)) for offset, key, value in tags if key == "rx_time"]


@pytest.mark.parametrize(
    "datatype, stored, full_scale, zero",
    [
        ("f32_le", "<f4", 1, 0),
        ("f64_be", ">f8", 1, 0),
        ("i16_le", "<i2", 2**15, 0),
        ("i32_be", ">i4", 2**31, 0),
        ("u16_be", ">u2", 2**15, 2**15),
        ("i8", "i1", 128, 0),
        ("f32", "<f4", 1, 0),
        ("i16", "<i2", 2**15, 0),
    ],
)
def test_sigmf_reads_every_format(
    tmp_path, rng, real, datatype, stored, full_scale, zero
):
    values = rng.integers(-128, 128, (50, 6)) / 128
    raw = (values * full_scale + zero).astype(stored).tobytes()
    path = write_sigmf(
        tmp_path / "x", raw, datatype="cr"[real] + datatype, num_channels=6 if real else 3
    )
    for streams in (False, True):
        played, _ = play(make("sigmf_source", real, path, streams), real)
        assert_array_equal(played, values if real else values.view(complex))


def test_sigmf_tags_each_capture_and_skips_its_header(tmp_path, rng):
    x = single(gaussian(rng, (40, 2)))
    captures = [
        {
            "sample_start": 0,
            "frequency": 1e9,
            "datetime": "2024-01-01T00:00:01.25Z",
            "header_bytes": 3,
        },
        {
            "sample_start": 18,
            "frequency": 2e9,
            "datetime": "2023-12-31T20:31:00-03:30",
            "header_bytes": 5,
        },
    ]
    raw = b"abc" + x[:18].tobytes() + b"defgh" + x[18:].tobytes() + b"cut"
    path = write_sigmf(
        tmp_path / "take one", raw, captures=captures, num_channels=2, sample_rate=8
    )
    assert clutter.describe_sigmf(path)["partial_bytes"] == 3
    played, tags = play(clutter.sigmf_source_c(path, pulses=4, channel=1))
    assert_array_equal(played, x[:, 1].reshape(10, 4))
    assert sorted(tags) == [
        (0, "rx_freq", 1e9),
        (0, "rx_rate", 2),
        (0, "rx_time", (1704067201, 0.25)),
        (5, "rx_freq", 2e9),
        (5, "rx_rate", 2),
        (5, "rx_time", (1704067260, 0.25)),
    ]
    assert_array_equal(
        play(clutter.sigmf_source_c(path, repeat=True), count=100)[0],
        np.tile(x, (3, 1))[:100],
    )


def test_sigmf_opens_as_people_save_it(tmp_path, rng):
    x = single(gaussian(rng, (10, 2)))
    path = write_sigmf(tmp_path / "take one", x.tobytes(), num_channels=2.0)
    text = path.read_text().upper().replace("\n", "\r\n\r\n")
    path.unlink()
    path.with_suffix(".SIGMF-META").write_bytes(text.encode("utf-8-sig"))
    for name in (path, path.with_suffix(".sigmf-data"), path.with_suffix("")):
        assert_array_equal(play(clutter.sigmf_source_c(name))[0], x)


@pytest.mark.parametrize(
    "fields, words",
    [
        ({"datatype": "cf16"}, 'core:datatype is "cf16"'),
        ({"datatype": None}, "no core:datatype"),
        ({"num_channels": 0}, "core:num_channels is 0"),
        ({"num_channels": 1e12}, "core:num_channels"),
        ({"sample_rate": "fast"}, "core:sample_rate.*a number"),
        ({"captures": [{"datetime": "yesterday"}]}, "core:datetime"),
        ({"captures": [{"datetime": "24-05-17T09:30:00Z"}]}, "core:datetime"),
        ({"captures": [{"global_index": -1}]}, "core:global_index is -1"),
        ({"captures": [{"spatial:phase_offset": [0, 1]}]}, "phase_offset.*a number"),
        ({"captures": [{"spatial:element_geometry": [{"point": [1]}]}]}, "x, y, z"),
        ({"extensions": [{"name": "warp", "optional": False}]}, 'extension "warp"'),
        ({"captures": [{"datetime": "2023-02-30T00:00:00Z"}]}, "core:datetime"),
        ({"sample_rate": 1e-300}, "core:sample_rate.*from 1e-6"),
        ({"dataset": "other.bin"}, "other.bin: no such file"),
    ],
)
def test_bad_sigmf_metadata_is_named(tmp_path, fields, words):
    with pytest.raises(ValueError, match=words):
        clutter.sigmf_source_c(write_sigmf(tmp_path / "take one", b"", **fields))


@pytest.mark.parametrize(
    "text", [b"", b"{", b"[]", b"{}", b"\xff\xfe{\0", b"[" * 100_000]
)
def test_sigmf_metadata_that_is_not_json_is_named(tmp_path, text):
    path = write_sigmf(tmp_path / "take one", b"")
    path.write_bytes(text)
    with pytest.raises(ValueError, match="take one.sigmf-meta: "):
        clutter.describe_sigmf(path)


@pytest.mark.parametrize("datatype", ["cu8", "ru8"])
def test_unsigned_bytes_are_centred_between_two_codes(tmp_path, datatype):
    path = write_sigmf(tmp_path / "x", bytes([0, 255, 127, 128]), datatype=datatype)
    played = play(clutter.sigmf_source_c(path))[0].ravel() * 128
    parts = played.view(float) if datatype == "cu8" else played.real
    assert parts.tolist() == [-127.5, 127.5, -0.5, 0.5]


@pytest.mark.parametrize(
    "first, second, rate, gap",
    [
        ({}, {}, 1e6, None),
        (at("00"), {"global_index": 1000}, 1e6, None),
        (at("00"), at("00.001"), 1e6, None),
        # Times that are rounded, cut, or read from a computer's clock
        (at("00.000000"), at("00.000417"), 2.4e6, None),
        (at("00.000000"), at("00.000416"), 2.4e6, None),
        (at("00"), at("00"), 1e6, None),
        (at("00"), {"global_index": 1000, **at("00.004")}, 1e6, None),
        ({"global_index": 2**60 + 1}, {"global_index": 2**60 + 1001}, 1e6, None),
        (at("00"), {"global_index": 1007}, 1e6, NOON + 0.001007),
        (at("00"), {"global_index": 1007, **at("00.004")}, 1e6, NOON + 0.001007),
        ({}, {"global_index": 1007}, 1e6, 0.001007),
        (at("00"), at("00.001001"), 1e6, NOON + 0.001001),
        (at("00"), at("00.002"), 1e6, NOON + 0.002),
        (at("00"), at("01"), 1e6, NOON + 1),
        (at("00"), at("02"), 600, NOON + 2),
        (at("00"), {"global_index": 1000, **at("30")}, 1e6, NOON + 30),
        (at("30"), at("00"), 1e6, NOON),
        ({"frequency": 1e8, **at("00")}, {"frequency": 2e8}, 1e6, NOON + 0.001),
    ],
)
def test_only_a_gap_or_a_retune_parts_two_captures(tmp_path, first, second, rate, gap):
    captures = [{"frequency": 1e8} | first, {"sample_start": 1000} | second]
    path = write_sigmf(tmp_path / "x", np.ones(2000), captures, sample_rate=rate)
    played, tags = play(clutter.sigmf_source_c(path))
    assert len(played) == 2000
    assert {offset for offset, *_ in tags} == ({0, 1000} if gap else {0})
    assert clutter.describe_sigmf(path)["segments"] == (2 if gap else 1)
    if gap:
        assert times_in(tags)[-1] == (1000, pytest.approx(gap, rel=0, abs=3e-7))


def test_short_pauses_between_pulses_are_not_taken_for_rounding(tmp_path):
    captures = [{"sample_start": 800 * k, **at(f"00.{k:03}")} for k in range(8)]
    path = write_sigmf(tmp_path / "x", np.ones(6400), captures)
    assert clutter.describe_sigmf(path)["segments"] == 8


def test_a_gap_shows_without_a_rate_and_a_later_time_reaches_back(tmp_path):
    later = {"sample_start": 500, "global_index": 600}
    path = write_sigmf(tmp_path / "x", bytes(8000), [{}, later])
    assert [offset for offset, *_ in play(clutter.sigmf_source_c(path))[1]] == [0, 500]
    path = write_sigmf(
        tmp_path / "x", np.ones(999), [{}, {"sample_start": 500} | at("01")]
    )
    assert times_in(play(clutter.sigmf_source_c(path))[1]) == [(0, NOON + 0.9995)]


def test_calibration_segments_are_played_only_for_a_calibrator(tmp_path):
    tone = {"sample_start": 10, "spatial:calibration": {"caltype": "tone"}}
    path = write_sigmf(
        tmp_path / "x", np.arange(40), [at("00"), tone, {"sample_start": 25}]
    )
    played, tags = play(clutter.sigmf_source_c(path))
    assert played.ravel().tolist() == [*range(10), *range(25, 40)]
    assert times_in(tags) == [(0, NOON), (10, NOON + 25e-6)]
    assert "15 samples of calibration" in clutter.describe_sigmf(path)["notes"][0]
    played, tags = play(clutter.sigmf_source_c(path, calibration=True))
    assert len(played) == 40 and [t[0] for t in tags if t[1] == "calibrate"] == [10]


def test_each_capture_loses_its_own_phase_offset(tmp_path):
    captures = [{"spatial:phase_offset": 90}, {"sample_start": 2}]
    captures.append({"sample_start": 3, "spatial:phase_offset": -180})
    required = [{"name": "spatial", "optional": False}, {"name": "x", "optional": True}]
    x = np.array([1j, 1j, 1, -1])
    played, tags = play(
        clutter.sigmf_source_c(
            write_sigmf(tmp_path / "x", x, captures, extensions=required)
        )
    )
    assert_allclose(played, 1, atol=1e-6)
    assert {offset for offset, *_ in tags} == {0}


@pytest.mark.parametrize("clock", ["datetime", "global_index"])
def test_antennas_are_aligned_where_all_have_samples(tmp_path, clock):
    def capture(start, count):
        stamp = (
            at(f"00.{count:06}") if clock == "datetime" else {clock: 10**9 + int(count)}
        )
        return {"sample_start": start} | stamp

    stream = np.arange(100)
    kept = {"a": stream[3:], "b": np.delete(stream, range(40, 50)), "c": stream[7:90]}
    captures = {name: [capture(0, samples[0])] for name, samples in kept.items()}
    captures["b"].append(capture(40, 50))
    paths = [write_sigmf(tmp_path / name, kept[name], captures[name]) for name in kept]
    for path in (paths, write_collection(tmp_path / "all.sigmf-collection", paths)):
        played, tags = play(clutter.sigmf_source_c(path))
        assert played.T.tolist() == [[*range(7, 40), *range(50, 90)]] * 3
        start = NOON + 7e-6 if clock == "datetime" else 0
        assert times_in(tags) == [
            (0, start),
            (33, pytest.approx(start + 43e-6, abs=3e-7)),
        ]


def test_files_of_several_channels_are_ordered_and_placed(tmp_path):
    def write(first, geometry):
        points = [{"point": [0, y, 0]} for y in geometry]
        return write_sigmf(
            tmp_path / str(first),
            np.full((5, 2), [first, first + 1]),
            [{"spatial:element_geometry": points}] * bool(points),
            **{"spatial:channel_index": first, "spatial:num_elements": 6},
        )

    def places(path):
        return [y for _, y, _ in clutter.describe_sigmf(path)["positions"]]

    nominal = {"spatial:element_geometry": [{"point": [0, y, 0]} for y in range(6)]}
    assert clutter.describe_sigmf(write(2, []))["positions"] is None
    assert places([write(4, [40, 50]), write(0, [0, 10])]) == [0, 10, 40, 50]
    paths = [write(4, []), write(0, range(10, 16))]
    assert play(clutter.sigmf_source_c(paths))[0][0].tolist() == [0, 1, 4, 5]
    assert places(paths) == [10, 11, 14, 15]
    paths = [write(4, [0, 0]), write(0, [0, 0])]
    path = write_collection(tmp_path / "all.sigmf-collection", paths, **nominal)
    assert places(path) == [0, 1, 4, 5]


@pytest.mark.parametrize(
    "capture, fields, words",
    [
        (at("05"), {}, "share no sample"),
        ({"frequency": 2e8}, {}, "frequency is 200000000"),
        ({}, {"sample_rate": 2e6}, "sample_rate is 2000000"),
        ({}, {"spatial:channel_index": 0}, "holds that channel too"),
        ({}, {"spatial:channel_index": None}, "the other has none"),
        ({}, {"datatype": "rf32"}, "is real"),
    ],
)
def test_antennas_that_do_not_belong_together(tmp_path, capture, fields, words):
    def write(index, capture, fields):
        usual = {"frequency": 1e8, **at("00")}
        fields = {"spatial:channel_index": index} | fields
        return write_sigmf(tmp_path / str(index), np.ones(9), [usual | capture], **fields)

    with pytest.raises(ValueError, match=words):
        clutter.describe_sigmf([write(0, {}, {}), write(1, capture, fields)])


@pytest.mark.parametrize("kind", ["", ".gz", ".xz", ".zip"])
def test_archives_play_as_their_contents(tmp_path, rng, kind):
    x = single(gaussian(rng, (30_000, 2)))
    folder = tmp_path / "unpacked"
    folder.mkdir()
    whole = write_sigmf(folder / "météo", x, [at("00")])
    antennas = [write_sigmf(folder / name, x[:, i]) for i, name in enumerate("ba")]
    collection = write_collection(folder / "all.sigmf-collection", antennas)
    one = write_archive(tmp_path / f"one.sigmf{kind}", [whole])
    both = write_archive(tmp_path / f"both.sigmf{kind}", antennas[::-1], collection)
    loose = write_archive(tmp_path / f"loose.sigmf{kind}", antennas)
    shutil.rmtree(folder)

    played, tags = play(clutter.sigmf_source_c(one, repeat=True), count=45_000)
    assert_array_equal(played, np.tile(x, (2, 1))[:45_000])
    assert times_in(tags)[0] == (0, NOON)
    assert_array_equal(play(clutter.sigmf_source_c(both))[0], x)
    with pytest.raises(ValueError, match="holds 2 recordings"):
        clutter.describe_sigmf(loose)
    one.write_bytes(one.read_bytes()[:100_000])
    with pytest.raises(ValueError, match="not a whole tar or zip archive"):
        clutter.describe_sigmf(one)


def test_an_archive_is_refused_by_the_size_that_it_declares(tmp_path):
    member = tarfile.TarInfo("a.sigmf-meta")
    member.size = 1 << 30
    (tmp_path / "a.sigmf").write_bytes(member.tobuf() + bytes(1024))
    with pytest.raises(ValueError, match="limit of 256 MiB"):
        clutter.describe_sigmf(tmp_path / "a.sigmf")
