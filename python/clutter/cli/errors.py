# SPDX-License-Identifier: GPL-3.0-or-later
"""Turns a failure into the one line that names its cause."""
import sys

from .text import printable

#: What bad input or a lack of resources raises, as opposed to a bug.
FAILURES = (ValueError, OSError, RuntimeError, MemoryError)


class JobFailure(RuntimeError):
    """No fault of one input, so a job over many files does not go on to the next."""


def describe(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "out of memory"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return " ".join(str(error).split())


def report(error: Exception) -> None:
    print(f"gr_clutter: {printable(describe(error))}", file=sys.stderr)
