# SPDX-License-Identifier: GPL-3.0-or-later
import csv
import json

import numpy as np
import pmt
import pytest
from gnuradio import blocks, clutter, gr
from harness import make, single, source, tag
from numpy.testing import assert_allclose, assert_array_equal
from simulation import gaussian, post


def play(block, real=False, count=10**6):
    """The snapshots and the tags of a source with either kind of ports."""
    graph, sinks = gr.top_block(), []
    size = block.output_signature().sizeof_stream_item(0)
    length = size // (4 if real else 8)
    for port in range(block.output_signature().min_streams()):
        sinks.append((blocks.vector_sink_f if real else blocks.vector_sink_c)(length))
        graph.connect((block, port), blocks.head(size, count), sinks[-1])
    graph.run()
    tags = [(t.offset, str(t.key), pmt.to_python(t.value)) for t in sinks[-1].tags()]
    return np.hstack([np.reshape(sink.data(), (-1, length)) for sink in sinks]), tags


def write_sigmf(folder, raw, datatype="cf32_le", captures=(), name="take one", **fields):
    overall = {
        f"core:{key}": value for key, value in {"datatype": datatype, **fields}.items()
    }
    captures = [
        {f"core:{key}": value for key, value in each.items()} for each in captures
    ]
    (folder / f"{name}.sigmf-data").write_bytes(bytes(raw))
    path = folder / f"{name}.sigmf-meta"
    path.write_text(json.dumps({"global": overall, "captures": captures}, indent=2))
    return path


def test_scene_is_seeded_and_has_the_powers_asked_for(real):
    def draw(**keywords):
        settings = {"clutter_db": -100, "target_frequencies": [], **keywords}
        return play(make("scene_source", real, 8, **settings), real, 20_000)[0]

    assert_array_equal(draw(seed=3), draw(seed=3, streams=True))
    assert not np.array_equal(draw(seed=3), draw(seed=4))
    assert np.mean(
        np.abs(draw(jammer_frequencies=0.25, jammer_db=10)) ** 2
    ) == pytest.approx(11, rel=0.05)
    spiky = draw(clutter_db=30, clutter_correlation=0.9)
    power = np.abs(spiky[:, 0]) ** 2
    assert power.mean() == pytest.approx(1001, rel=0.08)
    assert np.mean(spiky[:, 1] * spiky[:, 0].conj()).real / power.mean() == pytest.approx(
        0.9, abs=0.02
    )
    assert np.mean(power**2) / power.mean() ** 2 > 4.5
    loud = (
        np.abs(
            draw(target_frequencies=0.25, target_db=40, target_period=50, target_length=2)
        )[:, 0]
        > 50
    )
    assert np.flatnonzero(loud)[:4].tolist() == [25, 26, 75, 76]


@pytest.mark.parametrize(
    "datatype, stored, full_scale, zero",
    [
        ("f32_le", "<f4", 1, 0),
        ("f64_be", ">f8", 1, 0),
        ("i16_le", "<i2", 2**15, 0),
        ("i32_be", ">i4", 2**31, 0),
        ("u16_be", ">u2", 2**15, 2**15),
        ("i8", "i1", 128, 0),
        ("u8", "u1", 128, 128),
    ],
)
def test_sigmf_reads_every_format(
    tmp_path, rng, real, datatype, stored, full_scale, zero
):
    values = rng.integers(-128, 128, (50, 6)) / 128
    raw = (values * full_scale + zero).astype(stored).tobytes()
    path = write_sigmf(
        tmp_path, raw, ("r" if real else "c") + datatype, num_channels=6 if real else 3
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
    path = write_sigmf(tmp_path, raw, captures=captures, num_channels=2, sample_rate=8)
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
    path = write_sigmf(tmp_path, x.tobytes(), num_channels=2.0)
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
        ({"captures": [{"datetime": "1970-01-01T00:30:00+01:00"}]}, "from 1970 on"),
        ({"captures": [{"datetime": "2023-02-30T00:00:00Z"}]}, "core:datetime"),
        ({"sample_rate": 1e-300}, "core:sample_rate.*from 1e-6"),
        ({"dataset": "other.bin"}, "other.bin: no such file"),
    ],
)
def test_bad_sigmf_metadata_is_named(tmp_path, fields, words):
    with pytest.raises(ValueError, match=words):
        clutter.sigmf_source_c(write_sigmf(tmp_path, b"", **fields))


@pytest.mark.parametrize(
    "text", [b"", b"{", b"[]", b"{}", b"\xff\xfe{\0", b"[" * 100_000]
)
def test_sigmf_metadata_that_is_not_json_is_named(tmp_path, text):
    path = write_sigmf(tmp_path, b"")
    path.write_bytes(text)
    with pytest.raises(ValueError, match="take one.sigmf-meta: "):
        clutter.describe_sigmf(path)


@pytest.mark.parametrize("name", ["log.csv", "log.JSONL"])
def test_logger_loses_nothing_from_senders_that_end_at_different_times(
    tmp_path, rng, name
):
    logger, graph, expected = (
        clutter.detection_logger(tmp_path / name),
        gr.top_block(),
        [],
    )
    tags = [tag(0, "rx_rate", 1e3), tag(0, "rx_time", (1_800_000_000, 0))]
    for count in (100, 5000):
        detector = clutter.anmf_detector_c([1, 1], 8, pfa=0.2)
        expected.append([blocks.vector_sink_f(), blocks.vector_sink_f()])
        graph.connect(source(gaussian(rng, (count, 2)), tags), detector, expected[-1][0])
        graph.connect((detector, 1), expected[-1][1])
        graph.msg_connect(detector, "detections", logger, "detections")
    graph.run()
    with open(tmp_path / name) as file:
        rows = list(
            csv.DictReader(file) if name.endswith("csv") else map(json.loads, file)
        )
    alarms = np.concatenate(
        [np.flatnonzero(np.greater(a.data(), b.data())) for a, b in expected]
    )
    assert sorted(int(row["index"]) for row in rows) == sorted(
        alarms
    ) and logger.count() == len(rows)
    times = [np.sum(np.array(row["rx_time"], float)) for row in rows]
    assert_allclose(
        times,
        [1_800_000_000 + int(row["index"]) / 1e3 for row in rows],
        rtol=0,
        atol=1e-6,
    )


def test_logger_keeps_unknown_keys_as_text_and_skips_other_messages(tmp_path, rng):
    logger = clutter.detection_logger(tmp_path / "log.csv")
    detection = {
        "index": 1,
        "id": 2,
        "statistic": 0.5,
        "threshold": 0.25,
        "label": '=1+1,"x"\n',
    }
    for message in ("text", {"index": 1}, np.ones(3), detection):
        post(logger, "detections", pmt.to_pmt(message))
    detector, graph = clutter.anmf_detector_c([1, 1], 8), gr.top_block()
    graph.connect(source(gaussian(rng, (4, 2))), detector, blocks.null_sink(4))
    graph.msg_connect(detector, "detections", logger, "detections")
    graph.run()
    [row] = csv.DictReader((tmp_path / "log.csv").read_text().splitlines())
    assert row["statistic"] == "0.5" and json.loads(row["other"]) == {
        "label": detection["label"]
    }


def test_logger_names_a_file_that_it_cannot_write(tmp_path):
    with pytest.raises(ValueError, match="missing/log.csv: cannot be written"):
        clutter.detection_logger(tmp_path / "missing/log.csv")
