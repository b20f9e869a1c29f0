# SPDX-License-Identifier: GPL-3.0-or-later
"""Print a recording's sizes as one JSON object."""
import argparse
import json

from . import options
from .recordings import describe


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_recording(parser)


def run(settings: argparse.Namespace) -> None:
    print(json.dumps(describe(settings.file)))
