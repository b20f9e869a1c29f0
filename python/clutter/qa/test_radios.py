# SPDX-License-Identifier: GPL-3.0-or-later
"""Overflows, retunes and restarts, through the Soapy source and a replay driver."""

import numpy as np
import pmt
import pytest
from gnuradio import blocks, clutter, gr
from harness import single, wait_until
from simulation import gaussian, messages_of, post

ARRAY = "uca:5:0.2"
RATE, START_SECONDS, WINDOW = 1e6, 1000, 1000


pytestmark = pytest.mark.usefixtures("replay_driver")


def scene(rng, azimuth, count, frequency=433e6):
    vector = np.array(clutter.array_steering(ARRAY, azimuth, frequency))
    return 10 * gaussian(rng, (count, 1)) * vector + gaussian(rng, (count, 5))


class Station:
    """A radio, which plays only as far as it is told, and a direction finder."""

    def __init__(self, folder, scenes, **driver):
        single(np.concatenate(scenes)).tofile(folder / "air")
        arguments = {
            "driver": "replay",
            "file": folder / "air",
            "channels": 5,
            "until": 0,
            **driver,
        }
        device = ",".join(f"{key}={value}" for key, value in arguments.items())
        self.source = clutter.soapy_array_source(device, 5, RATE, 433e6)
        self.calibrator = clutter.calibrator_c(5, streams=True)
        self.estimator = clutter.covariance_estimator_c(5, WINDOW, streams=True)
        self.finder = clutter.direction_spectrum_c(
            clutter.array_steering(ARRAY, range(360), 433e6)
        )
        self.store, self.graph = blocks.message_debug(), gr.top_block()
        for port in range(5):
            self.graph.connect((self.source, port), (self.calibrator, port))
            self.graph.connect((self.calibrator, port), (self.estimator, port))
        self.graph.connect(self.estimator, self.finder, blocks.null_sink(4 * 360))
        self.graph.msg_connect(self.finder, "detections", self.store, "store")

    def __enter__(self):
        self.graph.start()
        return self

    def __exit__(self, *_):
        self.graph.stop()
        self.graph.wait()

    def play(self, until, windows, taken=0):
        self.source.radio.write_setting("until", str(until))
        wait_until(
            lambda: self.store.num_messages() >= windows
            and self.estimator.nitems_read(0) >= taken
        )

    def found(self):
        """Each window's bearing, and its start in samples on the air."""
        return [
            (
                round(one["azimuth_deg"]),
                round((one["rx_time"][0] - START_SECONDS + one["rx_time"][1]) * RATE),
            )
            for one in messages_of(self.store)
        ]


def test_an_overflow_restarts_the_window(rng, tmp_path):
    scenes = scene(rng, 40, 2500), scene(rng, 200, 2777)
    with Station(tmp_path, scenes, overflow_at=2500, lost=777) as station:
        station.play(5277, windows=5)
    assert station.found() == [(40, 0), (40, 1000), (40, 2000), (200, 3277), (200, 4277)]


def test_an_overflow_of_a_radio_without_a_clock(rng, tmp_path):
    scenes = scene(rng, 40, 1500), scene(rng, 200, 1010)
    with Station(tmp_path, scenes, overflow_at=1500, lost=10, clock=0) as station:
        station.play(2510, windows=3)
    found = messages_of(station.store)
    assert [(round(one["azimuth_deg"]), one["index"]) for one in found] == [
        (40, 0),
        (40, 1000),
        (200, 1500),
    ]
    assert not any("rx_time" in one for one in found)


def test_a_retune_restarts_the_window_and_moves_the_steering(rng, tmp_path):
    with Station(
        tmp_path, [scene(rng, 40, 1500), scene(rng, 90, 1000, 200e6)]
    ) as station:
        station.play(1500, windows=1, taken=1500)
        station.source.set_frequency(200e6)
        station.play(2500, windows=3)
    assert station.found() == [(40, 0), (40, 1000), (90, 1500)]
    assert messages_of(station.store)[-1]["statistic"] > 0.99


@pytest.mark.parametrize("cause", ["lock", "reset"])
def test_a_restart_keeps_the_time(rng, tmp_path, cause):
    with Station(tmp_path, [scene(rng, 40, 1500), scene(rng, 200, 2000)]) as station:
        station.play(1500, windows=1, taken=1500)
        if cause == "lock":
            station.graph.lock()
            station.graph.unlock()
        else:
            post(station.estimator, "reset", pmt.PMT_T)
        station.play(1500, windows=2)
        station.play(3500, windows=4)
    assert station.found() == [(40, 0), (40, 1000), (200, 1500), (200, 2500)]
