# SPDX-License-Identifier: GPL-3.0-or-later
"""The options that describe an antenna array."""
import argparse
from pathlib import Path

from ..arrays import array_positions
from ..results import Array


def add_antenna_files(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        type=Path,
        nargs="+",
        metavar="FILE",
        help="a SigMF recording or a .npy array of (samples, channels); or one file for"
        " each antenna, in the order of the elements",
    )


def add_array(parser: argparse.ArgumentParser, required: bool) -> None:
    parser.add_argument(
        "--array",
        required=required,
        metavar="ARRAY",
        help="ula:N:SPACING_M, uca:N:RADIUS_M, uca:N:RADIUS_M:cw or a CSV of x, y, z",
    )
    parser.add_argument(
        "--frequency",
        type=float,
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


def positions_for(settings: argparse.Namespace, path: Path, channels: int) -> Array:
    """The positions that --array gives for a recording of so many channels."""
    positions = array_positions(settings.array)
    if len(positions) != channels:
        raise ValueError(
            f"--array has {len(positions)} elements, but {path} has {channels} channels"
        )
    return positions
