# SPDX-License-Identifier: GPL-3.0-or-later
"""Fit the sparse search's count of independent snapshots to the rate that it delivers."""
from fitting import Array, fit  # isort: skip

import numpy as np
from numpy.random import Generator, default_rng
from simulation import Noise, unit_rows
from sparse_rates import supports

#: For each requested rate: how many scenes, and the false alarms that each should give.
SCENES = {1e-3: (70, 80), 1e-4: (12, 40)}


def random_scene(rng: Generator, pfa: float, events: int) -> tuple[Array, Array, int]:
    """A dictionary, frames whose noise is spiky or correlated, and their sources."""
    dim, atoms, real = rng.integers(6, 19), rng.integers(40, 121), rng.random() < 0.5
    count = int(2 ** (4.3 + 2.7 * rng.random() ** 2))
    noise = [
        Noise(texture=rng.uniform(0.4, 1.5)),
        Noise(pole=0.92 - 0.42 * rng.random() ** 2),
        Noise(band=0.2 + 0.4 * rng.random() ** 2),
    ][rng.integers(3)]
    frames = noise.draw(rng, (round(events / (atoms * pfa)), count, dim), real)
    dictionary, sources = unit_rows(rng, atoms, dim, real), int(rng.integers(2))
    frames += (
        10 * sources * noise.draw(rng, (len(frames), count, 1), real) * dictionary[0]
    )
    return dictionary, frames.astype("f4" if real else "c8"), sources


def main() -> None:
    rng = default_rng(1)
    scenes = [
        (pfa, events, *random_scene(rng, pfa, events))
        for pfa, (count, events) in SCENES.items()
        for _ in range(count)
    ]

    def errors() -> Array:
        ratios = []
        for pfa, events, atoms, frames, sources in scenes:
            found = supports(frames, atoms, pfa=pfa, threads=1)
            ratios.append(
                (0.5 + sum(max(0, len(each) - sources) for each in found)) / events
            )
        # The goal is a band that every scene keeps, so the worst ones count most.
        return np.array(np.log(ratios) * np.abs(np.log(ratios)))

    start = {
        "weighting_noise": 1.3,
        "correlation_gain": 0.85,
        "few_snapshots_allowance": 0.5,
        "complex_skew_gain": 1.75,
        "real_skew_gain": 2,
    }
    fit("lib/core/sparse/fitted.h", start, errors, step=0.15, iterations=2)


if __name__ == "__main__":
    main()
