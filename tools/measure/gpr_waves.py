# SPDX-License-Identifier: GPL-3.0-or-later
"""Radar lines over thin bars and over pipes, from Maxwell's equations in two dimensions.

The antennas are line sources over uniform ground. Each bar carries the current that
makes the field on it zero, so the traces hold the lateral wave and every bounce between
bars and the surface. No code is shared with the detector. Units are metres and ns.
"""
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special
from simulation import Array

LIGHT_M_PER_NS = 0.299792458
OHMS_OF_VACUUM = 376.73


@dataclass(frozen=True)
class Waves:
    """The plane waves exp(j kx x - decay z) in the ground, at one frequency."""

    k_air: complex
    k_ground: complex
    kx: Array
    decay: Array
    #: (traces, waves): their amplitudes for a line source at each of the two antennas.
    sent: Array
    received: Array
    #: (waves, bars): their values on each bar's axis.
    at_axes: Array
    #: (bars, waves): what the surface returns of a line source on each bar's axis.
    bounced: Array


@dataclass(frozen=True)
class Slab:
    #: The position and the cover of each bar.
    bars: list[tuple[float, float]]
    radius_m: float = 0.005
    permittivity: float = 7
    conductivity: float = 0.02
    frequency_ghz: float = 1.6
    separation_m: float = 0.06
    height_m: float = 0
    traces: int = 130
    dx_m: float = 0.008
    samples: int = 256
    dt_ns: float = 0.022
    #: How far along the line a row may lie from its bar.
    reach_m: float = 0.02

    @property
    def time_zero_ns(self) -> float:
        return 1.5 / self.frequency_ghz

    def response(self, omega: complex) -> Array:
        """The field at the receiver for each trace, by sums over plane waves."""
        k = omega / LIGHT_M_PER_NS
        inside = np.sqrt(
            k * (k * self.permittivity - 1j * self.conductivity * OHMS_OF_VACUUM)
        )
        xs, covers = np.transpose(self.bars)
        zs, half = covers + self.radius_m, self.separation_m / 2
        # The sums repeat along the line, so far away that nothing returns in a trace.
        repeat = (
            np.ptp(np.r_[xs, 0, self.traces * self.dx_m])
            + 4 * LIGHT_M_PER_NS * self.samples * self.dt_ns
        )
        last = abs(inside) + 8 / zs.min()
        kx = np.arange(-last, last, 2 * np.pi / repeat)
        air, ground = np.sqrt(kx**2 - k**2), np.sqrt(kx**2 - inside**2)
        reflection, lift = (air - ground) / (air + ground), np.exp(-air * self.height_m)
        down, along = np.exp(-np.outer(ground, zs)), np.exp(1j * np.outer(kx, xs))
        midpoints = np.exp(-1j * np.outer(self.dx_m * np.arange(self.traces), kx))
        sent, received = (
            midpoints * (np.exp(-1j * offset * kx) * lift / (air + ground) / repeat)
            for offset in (-half, half)
        )
        waves = Waves(
            k,
            inside,
            kx,
            ground,
            sent,
            received,
            down * along,
            (down / along).T * (reflection / 2 / ground) / repeat,
        )
        direct = special.hankel2(0, k * self.separation_m) / 4j
        direct += (
            np.sum(np.cos(2 * kx * half) * reflection * lift**2 / 2 / air) / repeat
        )
        return np.asarray(direct + self.scattered(waves))

    def scattered(self, waves: Waves) -> Array:
        xs, zs = np.transpose(self.bars)
        apart = np.hypot(xs - xs[:, None], zs - zs[:, None])
        apart += self.radius_m * np.eye(len(xs))
        coupling = special.hankel2(0, waves.k_ground * apart) / 4j
        coupling[np.diag_indices(len(xs))] /= special.jv(
            0, waves.k_ground * self.radius_m
        )
        coupling -= waves.bounced @ waves.at_axes
        currents = np.linalg.solve(coupling, (waves.sent @ waves.at_axes).T).T
        return np.asarray(-np.sum(currents * (waves.received @ waves.at_axes), axis=1))

    def line(
        self, seed: int = 0, jitter_periods: float = 0, rings: bool = False
    ) -> Array:
        """(traces, samples), for a Ricker pulse of current, with noise 66 dB down."""
        random, size = np.random.default_rng(seed), 2 * self.samples
        damping = 4 / (size * self.dt_ns)
        frequencies = np.fft.rfftfreq(size, self.dt_ns)
        omegas = (
            2 * np.pi * frequencies[frequencies < 3.2 * self.frequency_ghz] - 1j * damping
        )
        ratios = omegas / (2 * np.pi * self.frequency_ghz)
        pulse = 1j * ratios**3 * np.exp(-(ratios**2))
        if rings:
            pulse /= 1 + 2j * (ratios - 1 / ratios)
        delays = self.time_zero_ns + jitter_periods / self.frequency_ghz * random.normal(
            size=self.traces
        )
        spectra = np.transpose([self.response(omega) for omega in omegas])
        spectra *= pulse * np.exp(-1j * np.outer(delays, omegas))
        times = self.dt_ns * np.arange(self.samples)
        traces = np.fft.irfft(spectra, size)[:, : self.samples] * np.exp(damping * times)
        noise = 5e-4 * random.normal(size=traces.shape)
        return np.asarray(traces / np.abs(traces).max() + noise)

    def crossed(self) -> list[tuple[float, float]]:
        """The bars that lie well inside the line."""
        return [bar for bar in self.bars if self.is_inside(bar[0])]

    def is_inside(self, position_m: float) -> bool:
        margin = 1.5 * self.reach_m
        return margin < position_m < self.traces * self.dx_m - margin

    def match(self, rows: Array) -> tuple[list[tuple[Array, float]], int]:
        """Rows within reach and 35% of a bar, with its cover; and how many others."""
        pairs, free = [], list(rows)
        for position, cover in self.bars:
            for number, row in enumerate(free):
                if (
                    abs(row["position_m"] - position) < self.reach_m
                    and abs(row["depth_m"] / cover - 1) < 0.35
                ):
                    pairs += [(free.pop(number), cover)][: self.is_inside(position)]
                    break
        return pairs, sum(self.is_inside(row["position_m"]) for row in free)


@dataclass(frozen=True)
class Pipes(Slab):
    """Cylinders of any radius, as sums of harmonics."""

    is_air_filled: bool = False

    def coefficients(self, orders: Array, waves: Waves) -> Any:
        """Each outgoing harmonic's amplitude over the incident one's."""
        outer, inner = waves.k_ground * self.radius_m, waves.k_air * self.radius_m
        incident, outgoing = special.jv(orders, outer), special.hankel2(orders, outer)
        if not self.is_air_filled:
            return -incident / outgoing
        # The field and its radial derivative are continuous across the wall.
        slope = inner * special.jvp(orders, inner) / special.jv(orders, inner)
        return -(outer * special.jvp(orders, outer) - slope * incident) / (
            outer * special.h2vp(orders, outer) - slope * outgoing
        )

    def scattered(self, waves: Waves) -> Array:
        most = int(abs(waves.k_ground) * self.radius_m) + 3
        orders = np.arange(-most, most + 1)
        # The Jacobi-Anger expansion of each plane wave about an axis.
        harmonics = (1j * (waves.kx + waves.decay) / waves.k_ground)[:, None] ** orders
        # (waves, cylinders x orders), in the order of every vector below.
        about = np.hstack([at_axis[:, None] * harmonics for at_axis in waves.at_axes.T])
        strengths = 4j * (-1.0) ** orders
        returned = np.vstack(
            [(row[:, None] * harmonics * strengths).T for row in waves.bounced]
        )
        coupling = self.translations(orders, waves) - returned @ about
        responses = np.tile(self.coefficients(orders, waves), len(self.bars))
        outgoing = np.linalg.solve(
            np.eye(len(responses)) - (coupling * responses).T,
            (waves.sent @ about * responses).T,
        ).T
        shape = (self.traces, len(self.bars), len(orders))
        heard = (waves.received @ about).reshape(shape)[..., ::-1] * strengths
        return np.asarray(np.sum(outgoing.reshape(shape) * heard, axis=(1, 2)))

    def translations(self, orders: Array, waves: Waves) -> Array:
        """Each cylinder's outgoing harmonics about the others, by Graf's theorem."""
        steps, axes = orders[:, None] - orders, [complex(*bar) for bar in self.bars]

        def block(apart: complex) -> Any:
            if apart == 0:
                return np.zeros(steps.shape)
            radial = special.hankel2(steps, waves.k_ground * abs(apart))
            return radial * (apart / abs(apart)) ** steps

        return np.block([[block(to - start) for to in axes] for start in axes])


def mesh(
    spacing_m: float, cover_m: float, first_m: float = 0.05
) -> list[tuple[float, float]]:
    """Bars that go on past both ends of a line."""
    start = first_m - spacing_m * np.ceil(0.4 / spacing_m)
    return [(float(x), cover_m) for x in np.arange(start, 1.45, spacing_m)]


def random_slab(seed: int, is_raised: bool = False) -> Slab:
    random = np.random.default_rng(seed)
    height = random.uniform(0.05, 0.15) * is_raised
    spacing, error = random.uniform(0.09, 0.25) + height, random.choice([0, 0.001, 0.004])
    bars = mesh(spacing, random.uniform(0.035, 0.11), spacing * random.random())
    return Slab(
        [(x + error * random.normal(), z + error / 2 * random.normal()) for x, z in bars],
        radius_m=random.uniform(0.003, 0.006),
        permittivity=random.uniform(5, 10),
        conductivity=random.uniform(0.01, 0.04),
        frequency_ghz=random.uniform(1.5, 2),
        separation_m=random.choice([0.04, 0.06]),
        height_m=height,
    )


def random_pipes(seed: int, is_air_filled: bool = False) -> Pipes:
    """Two pipes of 50 to 400 mm in soil, under an antenna of 400 MHz."""
    random = np.random.default_rng(seed)
    return Pipes(
        [(x + random.uniform(-0.2, 0.2), random.uniform(0.4, 1.2)) for x in (1.1, 2.9)],
        radius_m=random.uniform(0.025, 0.2),
        permittivity=random.uniform(5, 14),
        conductivity=random.uniform(0.001, 0.005),
        frequency_ghz=0.4,
        separation_m=0.16,
        traces=100,
        dx_m=0.04,
        dt_ns=0.16,
        reach_m=0.1,
        is_air_filled=is_air_filled,
    )
