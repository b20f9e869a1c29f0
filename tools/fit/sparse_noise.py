# SPDX-License-Identifier: GPL-3.0-or-later
"""Fit the sparse search's count of independent snapshots to the rate that it delivers."""
from fitting import Array, fit  # isort: skip

import numpy as np
from numpy.random import Generator, default_rng
from simulation import Noise, unit_rows
from sparse_rates import supports

#: For each requested rate: how many scenes, and the false alarms that each should give.
SCENES = {1e-3: (80, 100), 1e-4: (30, 40)}


def random_scene(rng: Generator, pfa: float, events: int) -> tuple[Array, Array]:
    """A dictionary, and frames of noise that is spiky or correlated in time."""
    dim, atoms, real = rng.integers(6, 19), rng.integers(40, 121), rng.random() < 0.5
    count = int(2 ** rng.uniform(4.2, 7))
    noise = [
        Noise(texture=rng.uniform(0.4, 1.5)),
        Noise(pole=rng.uniform(0.5, 0.92)),
        Noise(band=rng.uniform(0.2, 0.6)),
    ][rng.integers(3)]
    frames = noise.draw(rng, (round(events / (atoms * pfa)), count, dim), real)
    return unit_rows(rng, atoms, dim, real), frames.astype("f4" if real else "c8")


def main() -> None:
    rng = default_rng(1)
    scenes = [
        (pfa, events, *random_scene(rng, pfa, events))
        for pfa, (count, events) in SCENES.items()
        for _ in range(count)
    ]

    def log_ratios() -> Array:
        ratios = [
            (0.5 + sum(map(len, supports(frames, atoms, pfa=pfa, threads=1)))) / events
            for pfa, events, atoms, frames in scenes
        ]
        return np.array(np.log(ratios))

    start = {
        "weighting_noise": 1,
        "correlation_gain": 1,
        "few_snapshots_allowance": 0.5,
        "complex_skew_gain": 1.5,
        "real_skew_gain": 1.5,
    }
    fit("lib/core/sparse/fitted.h", start, log_ratios, step=0.15)


if __name__ == "__main__":
    main()
