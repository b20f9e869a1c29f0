# SPDX-License-Identifier: GPL-3.0-or-later
"""The options that describe an antenna array."""
import argparse
import re
from pathlib import Path

from ..arrays import array_positions
from ..results import Array
from .apertures import levelled
from .recordings import Recording

PREFIXES = {"": 1, "k": 1e3, "m": 1e6, "g": 1e9}


def hertz(text: str) -> float:
    """A number, perhaps with a unit such as M or MHz."""
    parts = re.fullmatch(r"(.*?)([kmg]?)(?:hz)?", text.strip().lower(), re.DOTALL)
    assert parts
    return float(parts[1]) * PREFIXES[parts[2]]


def add_antenna_files(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        type=Path,
        nargs="+",
        metavar="FILE",
        help="SigMF, WAV, .iqf, bare I/Q, or a .npy or .mat array of (samples, channels);"
        " or one file for each antenna, in the order of the elements",
    )


def add_array(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--array",
        metavar="ARRAY",
        help="ula:N:SPACING_M, uca:N:RADIUS_M, uca:N:RADIUS_M:cw or a CSV of x, y, z"
        " (default: the recording's)",
    )
    parser.add_argument(
        "--frequency",
        type=hertz,
        metavar="HZ",
        help="the carrier frequency (default: the recording's)",
    )


def add_sector(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument(
        "--sector",
        type=float,
        nargs=2,
        metavar=("MIN", "MAX"),
        help=f"the azimuths to search (default: {default})",
    )


def given_elements(settings: argparse.Namespace) -> int | None:
    return None if settings.array is None else len(array_positions(settings.array))


def positions_for(
    settings: argparse.Namespace, recording: Recording, channels: int
) -> Array | None:
    """Those of --array, or else the recording's."""
    array = recording.facts.get("positions") if settings.array is None else settings.array
    if array is None:
        return None
    positions = array_positions(array)
    if len(positions) != channels:
        # A radar's (pulses, cells) have one channel.
        doubt = recording.doubt_on_axes() if channels > 1 else ""
        raise ValueError(
            f"--array has {len(positions)} elements,"
            f" but {recording.path} has {channels} channels{doubt}"
        )
    return levelled(positions, recording)
