# SPDX-License-Identifier: GPL-3.0-or-later
"""Turns a failure into the one line that names its cause."""
import sys

#: What bad input or a lack of resources raises, as opposed to a bug.
FAILURES = (ValueError, OSError, RuntimeError, MemoryError)


def describe(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "out of memory"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return " ".join(str(error).split())


def report(error: Exception) -> None:
    print(f"gr_clutter: {describe(error)}", file=sys.stderr)
