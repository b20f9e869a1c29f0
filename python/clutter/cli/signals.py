# SPDX-License-Identifier: GPL-3.0-or-later
"""Ends the command at Ctrl-C or a request to terminate, and leaves nothing half done.

The handler ends the process itself. An exception would have to wait for the flowgraph's
longest fit, and the libraries that it passed through could swallow it.
"""
import os
import shutil
import signal
import tempfile
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterator

WORDS = {
    signal.SIGINT: "interrupted",
    signal.SIGTERM: "terminated",
    signal.SIGHUP: "hung up",
}


@dataclass
class Progress:
    scratch_folders: set[Path] = field(default_factory=set)
    is_delivering: bool = False
    has_delivered: bool = False
    deferred_signal: int | None = None


progress = Progress()


def end_process(number: int, _frame: object = None) -> None:
    if progress.is_delivering:
        progress.deferred_signal = number
        return
    for folder in list(progress.scratch_folders):
        shutil.rmtree(folder, ignore_errors=True)
    outcome = (
        "the results are whole" if progress.has_delivered else "no result was written"
    )
    # A progress bar may be on the line, and its stream may be in the middle of a write.
    clear = "\r\033[K" if os.isatty(2) else ""
    with suppress(OSError):
        words = WORDS[signal.Signals(number)]
        os.write(2, f"{clear}gr_clutter: {words}; {outcome}\n".encode())
    os._exit(128 + number)


@contextmanager
def handled() -> Iterator[None]:
    progress.has_delivered = False
    # What the caller ignores, as nohup does, stays ignored.
    earlier = {
        number: signal.signal(number, end_process)
        for number in WORDS
        if threading.current_thread() is threading.main_thread()
        and signal.getsignal(number) != signal.SIG_IGN
    }
    # The script holds them back while the libraries load.
    mask = signal.pthread_sigmask(signal.SIG_UNBLOCK, WORDS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        for number, handler in earlier.items():
            signal.signal(number, handler)


@contextmanager
def delivering() -> Iterator[None]:
    """A signal waits while the results are put in their places."""
    progress.is_delivering = True
    try:
        yield
        progress.has_delivered = True
    finally:
        progress.is_delivering = False
        if progress.deferred_signal:
            end_process(progress.deferred_signal)


@contextmanager
def scratch_folder(prefix: str, parent: Path | None = None) -> Iterator[Path]:
    """A temporary folder that a signal does not leave behind."""
    with tempfile.TemporaryDirectory(prefix=prefix, dir=parent) as name:
        progress.scratch_folders.add(Path(name))
        try:
            yield Path(name)
        finally:
            progress.scratch_folders.remove(Path(name))
