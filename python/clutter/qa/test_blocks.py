# SPDX-License-Identifier: GPL-3.0-or-later
"""What each block computes."""
import numpy as np
import pmt
import pytest
import reference
from gnuradio import blocks, clutter, gr, pdu
from gnuradio.clutter import Status
from harness import as_pdu, deliver, detect, make, run, single, tag, wait_until
from numpy.testing import assert_allclose, assert_array_equal
from simulation import GAUSSIAN, SPIKY, gaussian, jammed, post, shape_of, unit_rows


def stream(rng, count, dim=6, real=False):
    return single(SPIKY.coloured(rng, (count,), jammed(rng, dim, 2, real, db=20), real))


def test_covariances_equal_the_functions_down_to_the_tail(rng, real):
    x = stream(rng, 130, real=real)
    result = run(
        x, make("covariance_estimator", real, 6, 50.0, tolerance=1e-5), port="covariance"
    )
    assert len(result.outputs[0]) == len(result.messages) == 3
    for number, (item, (facts, values)) in enumerate(
        zip(result.outputs[0], result.messages)
    ):
        expected = clutter.estimate_covariance(
            x[50 * number : 50 * number + 50], tolerance=1e-5
        ).matrix
        assert_allclose(item.reshape(6, 6).T, expected, rtol=1e-6)
        assert_array_equal(values, item)
        assert (facts["index"], facts["shape"]) == (50 * number, (6, 6))
    assert result.tags("index") == [(0, 0), (1, 50), (2, 100)]


@pytest.mark.parametrize("length", [16_384, 1_048_576])
def test_long_windows_need_no_buffer_tuning(rng, length):
    x = single(gaussian(rng, (length + 100, 2)))
    matrices = run(x, clutter.covariance_estimator_c(2, length)).outputs[0]
    assert len(matrices) == 2
    assert_allclose(matrices[0], [1, 0, 0, 1], atol=0.05)
    amplitudes = run(x, clutter.sparse_reconstructor_c(np.eye(2), length)).outputs[0]
    assert len(amplitudes) == len(x)
    statistics = detect(x, clutter.anmf_detector_c([1, 1], length)).outputs[0]
    assert not statistics[:length].any() and statistics[length:].all()


def around(cell, total, length, guard):
    before, after = list(range(cell - guard)), list(range(cell + guard + 1, total))
    later = min(len(after), length - min(length // 2, len(before)))
    return before[max(0, len(before) - (length - later)) :] + after[:later]


TRAINING_SETS = {
    "sliding": ({}, lambda cell: range(cell - 12, cell) if cell >= 12 else None),
    "guarded": (
        {"guard": 3},
        lambda cell: range(cell - 15, cell - 3) if cell >= 15 else None,
    ),
    "every fifth": (
        {"refit_interval": 5},
        lambda cell: range((cell - 12) // 5 * 5, (cell - 12) // 5 * 5 + 12)
        if cell >= 12
        else None,
    ),
    "hold": ({"training_mode": "hold"}, lambda cell: range(12) if cell >= 12 else None),
    "both sides": (
        {"training_mode": "both_sides", "guard": 2},
        lambda cell: around(cell, 90, 12, 2),
    ),
}


@pytest.mark.parametrize("mode", TRAINING_SETS)
def test_detector_trains_on_the_right_snapshots(rng, real, mode):
    keywords, training_of = TRAINING_SETS[mode]
    x, steering = stream(rng, 90, real=real), gaussian(rng, (3, 6), real)
    statistics, thresholds = detect(
        x, make("anmf_detector", real, steering, 12, tolerance=1e-5, **keywords)
    ).outputs
    assert statistics.shape == (90, 3)
    for cell in range(90):
        chosen = training_of(cell)
        if chosen is None:
            assert not statistics[cell].any() and (thresholds[cell] == 1).all()
            continue
        expected = clutter.anmf(x[cell], steering, x[list(chosen)], tolerance=1e-5)
        assert_allclose(statistics[cell], expected.statistic[0], atol=1e-6)
        assert_allclose(thresholds[cell], expected.threshold, atol=1e-6)


@pytest.mark.parametrize(
    "lead, available", [(0, 60), (0, 30), (12, 60), (12, 12), (12, 9)]
)
def test_detector_follows_a_training_stream_and_holds_when_it_ends(rng, lead, available):
    both, steering = stream(rng, 120), gaussian(rng, (3, 6))
    x, training = both[:60], both[60 : 60 + available]
    detector = clutter.anmf_detector_c(
        steering, 12, training_mode="stream", training_lead=lead, tolerance=1e-5
    )
    statistics = detect(x, detector, training=training).outputs[0]
    assert len(statistics) == 60 and not statistics[: 12 - lead].any()
    for cell in range(12 - lead, 60):
        expected = clutter.anmf(
            x[cell], steering, training[: cell + lead][-12:], tolerance=1e-5
        )
        assert_allclose(statistics[cell], expected.statistic[0], atol=1e-6)


def test_messages_carry_the_thresholds_in_force(rng):
    x = stream(rng, 3000)
    result = detect(
        x,
        clutter.anmf_detector_c(
            gaussian(rng, (4, 6)), 12, pfa=0.01, training_mode="hold"
        ),
    )
    statistics, thresholds = result.outputs
    assert len(np.unique(thresholds[12:, 0])) > 10
    assert [[m["index"], m["id"]] for m in result.messages] == np.argwhere(
        statistics > thresholds
    ).tolist()
    for message in result.messages:
        place = message["index"], message["id"]
        assert (message["statistic"], message["threshold"]) == (
            statistics[place],
            thresholds[place],
        )


@pytest.mark.parametrize("arrival", [32, 2000])
@pytest.mark.parametrize("db", [-1, 10])
def test_a_target_that_stays_does_not_teach_a_held_threshold(rng, arrival, db):
    steering = clutter.doppler_bins(8)
    x = gaussian(rng, (30_000, 8))
    x[arrival:20_000] += 10 ** (db / 20) * steering[2]
    learnt, fixed = (
        detect(
            single(x),
            clutter.anmf_detector_c(steering, 32, training_mode="hold", calibrate=on),
        ).outputs
        for on in (True, False)
    )
    alarms = learnt[0] > learnt[1]
    exact_threshold = np.quantile(fixed[0][20_000:, 2], 1 - 1e-3)
    assert alarms[arrival:20_000, 2].mean() > 0.8 * np.mean(
        fixed[0][arrival:20_000, 2] > exact_threshold
    )
    assert alarms[20_000:].mean() < 2e-3


@pytest.mark.parametrize(
    "mode, dim, share",
    [("sliding", 16, 0.1), ("sliding", 8, 0.03), ("hold", 8, 0.04), ("hold", 8, 0.06)],
)
def test_targets_that_recur_do_not_teach_the_threshold(rng, mode, dim, share):
    steering, x = clutter.doppler_bins(dim), gaussian(rng, (8000, dim))
    where = 64 + np.flatnonzero(rng.random(len(x) - 64) < share)
    x[where] += 2 * np.exp(2j * np.pi * rng.random((len(where), 1))) * steering[2]
    rates = []
    for on in (True, False):
        block = clutter.anmf_detector_c(
            steering, 64, training_mode=mode, refit_interval=8, calibrate=on
        )
        rates.append(
            np.greater(*detect(single(x), block).outputs)[where[-150:], 2].mean()
        )
    assert rates[0] > 0.85 * rates[1] > 0.5


def test_a_signal_that_has_passed_leaves_the_threshold_as_it_was(rng):
    steering, x = clutter.doppler_bins(16), gaussian(rng, (7000, 16))
    x[:5000] += 10 * np.exp(2j * np.pi * rng.random((5000, 1))) * steering[2]
    x[1000:1400] += 30 * steering[7]
    learnt, law = (
        detect(
            single(x),
            clutter.anmf_detector_c(
                steering, 64, guard=400, refit_interval=8, calibrate=on
            ),
        ).outputs[1][6000:]
        for on in (True, False)
    )
    assert_allclose(learnt.mean(axis=0), law.mean(axis=0), rtol=0.2)


@pytest.mark.parametrize("length", [32, 200])
def test_reconstructor_allows_for_a_background_that_was_estimated(rng, length):
    dictionary, alarms = unit_rows(rng, 40, 8), 0
    for _ in range(80):
        x = single(GAUSSIAN.coloured(rng, (length + 640,), jammed(rng, 8, 1, db=30)))
        chain = clutter.compressor_c(
            dictionary, 8, num_training=length
        ), clutter.sparse_reconstructor_c(dictionary, 64, pfa=3e-3, dim_in=8)
        alarms += sum(
            m["index"] >= 256 for m in run(x, *chain, port="detections").messages
        )
    assert alarms < 2 * 3e-3 * 40 * 80 * (length + 640 - 256) / 64


def test_reconstructor_equals_the_function_down_to_the_tail(rng, real):
    dictionary = unit_rows(rng, 25, 8, real)
    x = single(
        10 * gaussian(rng, (100, 2), real) @ dictionary[[3, 20]]
        + gaussian(rng, (100, 8), real)
    )
    result = run(
        x,
        make("sparse_reconstructor", real, dictionary, 40),
        floats=(1,),
        outputs=2,
        port="detections",
    )
    amplitudes, powers = result.outputs
    for frame, first in enumerate(range(0, 100, 40)):
        expected = clutter.reconstruct(x[first : first + 40], dictionary)
        assert_allclose(amplitudes[first : first + 40], expected.amplitudes, rtol=1e-6)
        assert_allclose(powers[first : first + 40] - expected.powers, 0, atol=1e-4)
        messages = [
            m for m in result.messages if (m["index"], m["frame"]) == (first, frame)
        ]
        assert [m["id"] for m in messages] == expected.support.tolist()
        assert_allclose([m["position_sigma"] for m in messages], expected.position_sigmas)
        assert all(m["statistic"] > m["threshold"] for m in messages)
        assert_allclose(
            [10 ** (m["power_db"] / 10) for m in messages],
            expected.powers[expected.support],
        )


@pytest.mark.parametrize("route", ["matrix", "message", "setter"])
def test_compressor_applies_and_announces_its_design(rng, real, route):
    dictionary, background = unit_rows(rng, 25, 6, real), jammed(rng, 6, 1, real)
    x = stream(rng, 50, real=real)
    block = make(
        "compressor", real, dictionary, 3, background if route == "matrix" else None
    )
    if route == "message":
        post(
            block,
            "covariance",
            pmt.cons(pmt.make_dict(), pmt.to_pmt(background.T.ravel())),
        )
    elif route == "setter":
        block.set_background(background)
    result = run(x, block)
    matrix = clutter.design_compression(dictionary, background, 3)
    assert_allclose(result.outputs[0], x @ matrix.T, atol=1e-4)
    [(offset, carried)] = result.tags("compression")
    assert offset == 0
    assert_allclose(carried.reshape(6, 3).T, matrix, atol=1e-6)
    loss = reference.sinr_loss_db(matrix, dictionary, background)
    assert (
        block.worst_loss_db()
        == pytest.approx(loss.max())
        == result.tags("compression_loss_db")[0][1]
    )


def test_reconstructor_follows_the_compressor_on_the_same_sample(rng):
    dictionary = unit_rows(rng, 40, 12)
    halves = [GAUSSIAN.coloured(rng, (1010,), jammed(rng, 12, 2)) for _ in range(2)]
    x, amplitudes = np.concatenate(halves), np.zeros(2020)
    amplitudes[[*range(900, 1010), *range(1900, 2020)]] = 50
    x += amplitudes[:, None] * dictionary[17]
    result = run(
        single(x),
        clutter.compressor_c(dictionary, 8, num_training=800),
        clutter.sparse_reconstructor_c(dictionary, 50, pfa=1e-6, dim_in=8),
        tags=[tag(1010, "rx_freq", 2e9)],
        port="detections",
    )
    assert [offset for offset, _ in result.tags("compression")] == [0, 1010]
    assert {m["id"] for m in result.messages} == {17}
    assert 1000 in [m["index"] for m in result.messages]
    assert_allclose(result.outputs[0][:, 17], amplitudes, atol=7)


@pytest.mark.parametrize("noise", [0, 0.5])
def test_rows_of_unequal_gain_bring_no_false_atoms(rng, noise):
    dictionary = unit_rows(rng, 40, 12)
    x = single(5 * gaussian(rng, (640, 1)) * dictionary[9] + gaussian(rng, (640, 12)))
    prior = np.where(np.arange(40) < 12, 30.0, 1)
    compressed = run(x, clutter.compressor_c(dictionary, 8, prior=prior, noise_after=0.5))
    y = single(compressed.outputs[0] + np.sqrt(noise) * gaussian(rng, (640, 8)))
    block = clutter.sparse_reconstructor_c(dictionary, 64, pfa=1e-5, dim_in=8)
    result = run(y, block, tags=compressed.raw_tags, port="detections")
    assert [m["id"] for m in result.messages] == [9] * 10


@pytest.mark.parametrize("jammers", [[3], [3, 11], [3.5]])
def test_training_without_noise_brings_no_false_atoms(jammers):
    bins = clutter.doppler_bins(16)
    waveforms = np.exp(0.37j * np.outer(np.arange(256), jammers))
    x = waveforms @ clutter.tones(16, np.divide(jammers, 16))
    x[192:] += 0.1 * bins[5]
    result = run(
        single(x),
        clutter.compressor_c(bins, 8, num_training=64),
        clutter.sparse_reconstructor_c(bins, 32, dim_in=8),
        port="detections",
    )
    assert [(m["frame"], m["id"]) for m in result.messages] == [(6, 5), (7, 5)]


def test_compressed_input_without_its_tag_gives_zeros_and_a_status(rng):
    block = clutter.sparse_reconstructor_c(unit_rows(rng, 20, 12), 10, dim_in=6)
    output = run(stream(rng, 25), block, tags=[tag(3, "compression", "rubbish")]).outputs[
        0
    ]
    assert output.shape == (25, 20) and not output.any()
    assert block.status() == Status.NO_ESTIMATE


@pytest.mark.parametrize(
    "build, words",
    [
        (lambda: clutter.covariance_estimator_c(4, 32.5), "num_snapshots is 32.5.*whole"),
        (lambda: clutter.covariance_estimator_c(0, 32), "dim is 0"),
        (
            lambda: clutter.covariance_estimator_c(4, 1e12),
            "num_snapshots is 1000000000000",
        ),
        (lambda: clutter.anmf_detector_f([[1j, 1]], 8), "steering is complex"),
        (lambda: clutter.anmf_detector_c([[1, 1], [1]], 8), "rectangular"),
        (
            lambda: clutter.anmf_detector_c([1, 1], 8, training_mode="ahead"),
            "training_mode",
        ),
        (lambda: clutter.anmf_detector_c([1, 1], 8, guard=-1), "guard is -1"),
        (lambda: clutter.anmf_detector_c([1, 1], 8).set_steering([1, 1, 1]), "as before"),
        (lambda: clutter.anmf_detector_c([1, 1], 8).set_pfa(3), "pfa is 3"),
        (lambda: clutter.compressor_c(np.eye(4), 5), "dim_out is 5"),
        (lambda: clutter.sparse_reconstructor_c(np.eye(4), 8, dim_in=5), "dim_in is 5"),
        (lambda: clutter.scene_source_c(4, target_db=[1, 2]), "length of target_db"),
    ],
)
@pytest.mark.filterwarnings("ignore:Creating an ndarray from ragged")
def test_bad_settings_are_named(build, words):
    with pytest.raises(ValueError, match=words):
        build()


def test_steering_vectors_and_atoms_on_a_dead_channel_alone(rng):
    x = single(gaussian(rng, (600, 6)) * [1, 20, 0, 1, 1, 1])
    detector = clutter.anmf_detector_c(np.eye(6), 24, pfa=0.05)
    found = detect(x, detector)
    assert np.isfinite(found.outputs).all()
    assert {message["id"] for message in found.messages} == {0, 1, 3, 4, 5}

    chain = (
        clutter.compressor_c(np.eye(6), 5, background=np.diag([1, 1, 0, 1, 1, 1.0])),
        clutter.sparse_reconstructor_c(np.eye(6), 100, dim_in=5),
    )
    assert np.flatnonzero(run(x, *chain).outputs[0].any(axis=0)).tolist() == [1]


def test_a_covariance_past_32_bits_keeps_its_shape(rng):
    x = single(1e25 * gaussian(rng, (20, 3)))
    result = run(x, clutter.covariance_estimator_c(3, 20), port="covariance")
    assert np.array_equal(result.messages[0][1], result.outputs[0][0])
    matrix = result.outputs[0].reshape(3, 3).T.astype(complex)
    expected = clutter.estimate_covariance(x).matrix
    assert_allclose(shape_of(matrix), shape_of(expected), atol=0.03)


def test_a_background_that_is_set_replaces_one_that_waits(rng):
    dictionary, x = clutter.line_array(4, [0, 30]), single(gaussian(rng, (8, 4)))
    block, newer = clutter.compressor_c(dictionary, 2), np.diag([1, 9, 1, 1.0])
    graph = gr.top_block()
    feed = pdu.pdu_to_tagged_stream(gr.types.complex_t)
    sink = blocks.vector_sink_c(2)
    graph.connect(feed, blocks.stream_to_vector(8, 4), block, sink)
    graph.start()
    deliver(block, "covariance", as_pdu(np.diag([9, 1, 1, 1]).astype("c8")))
    block.set_background(newer)
    expected = block.matrix()
    post(feed, "pdus", as_pdu(x))
    wait_until(sink.data)
    graph.stop()
    graph.wait()
    assert np.array_equal(block.matrix(), expected)


def test_compression_of_snapshots_whose_mean_was_removed(rng):
    atoms = clutter.line_array(8, np.arange(-80, 81, 2))
    x = gaussian(rng, (512, 8))
    x[256:] += 10 * gaussian(rng, (256, 1)) * atoms[50]
    chain = (
        clutter.compressor_c(atoms, 6, num_training=256),
        clutter.sparse_reconstructor_c(atoms, 64, dim_in=6),
    )
    amplitudes = run(single(x - x.mean(axis=1, keepdims=True)), *chain).outputs[0]
    assert (np.abs(amplitudes[256:]).mean(axis=0) > 1).nonzero()[0].tolist() == [50]


@pytest.mark.parametrize("level", [0.3, 0.01])
def test_a_channel_without_its_antenna_is_left_out(rng, level):
    wanted, signal = clutter.line_array(8, 20), 3 * gaussian(rng, (4096, 1))
    x = single(signal * wanted + gaussian(rng, (4096, 8)))
    x[:, 3] = level * gaussian(rng, (4096,))
    beamformer = clutter.beamformer_c(8, steering=wanted)
    assert np.var(run(x, beamformer).outputs[0] - signal) < 0.25
    finder = clutter.direction_spectrum_c(clutter.line_array(8, np.arange(-80, 81)))
    chain = clutter.covariance_estimator_c(8, 1024), finder
    found = run(x, *chain, floats=(0,), port="detections").messages
    assert [one["azimuth_deg"] for one in found] == pytest.approx([20] * 4, abs=0.5)
    assert beamformer.status() == finder.status() == Status.RANK_DEFICIENT
