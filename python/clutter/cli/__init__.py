# SPDX-License-Identifier: GPL-3.0-or-later
"""The gr_clutter command. Each job is a module with add_arguments() and run()."""
import argparse
import sys
from typing import NoReturn, Sequence

from .. import __version__
from . import demo, detect, info, reconstruct

JOBS = {"demo": demo, "detect": detect, "reconstruct": reconstruct, "info": info}


class OneLineParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def make_parser() -> argparse.ArgumentParser:
    parser = OneLineParser(
        prog="gr_clutter", description="Find weak signals in clutter and interference."
    )
    parser.add_argument("--version", action="version", version=__version__)
    jobs = parser.add_subparsers(required=True, metavar="JOB")
    for name, job in JOBS.items():
        options = jobs.add_parser(name, help=job.__doc__, description=job.__doc__)
        job.add_arguments(options)
        options.set_defaults(run=job.run)
    return parser


def describe(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "out of memory"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return " ".join(str(error).split())


def main(arguments: Sequence[str] | None = None) -> int:
    options = make_parser().parse_args(arguments)
    try:
        options.run(options)
    except KeyboardInterrupt:
        print("gr_clutter: interrupted; no result was written", file=sys.stderr)
        return 130
    except (ValueError, OSError, RuntimeError, MemoryError) as error:
        print(f"gr_clutter: {describe(error)}", file=sys.stderr)
        return 1
    return 0
