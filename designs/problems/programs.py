"""Runs an external program so that nothing it starts outlives the run, or the process that ran it."""

import os
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

import psutil

from designs.problems import trees

_CLOCK_SLACK_SECONDS = 2.0  # The times at which processes began are coarse.
_SECONDS_BETWEEN_WAKES = 0.25  # On Windows, Ctrl-C is only noticed between waits.

# A program is set apart from the terminal's Ctrl-C, which would otherwise be recorded as its failure.
if sys.platform == "win32":
    _HAS_SESSIONS = False
    _PROGRAM_FLAGS = subprocess.CREATE_NEW_PROCESS_GROUP
    _WATCHDOG_FLAGS = subprocess.CREATE_NO_WINDOW  # Closing the study's console must not end it too.
else:
    _HAS_SESSIONS = True
    _PROGRAM_FLAGS = 0
    _WATCHDOG_FLAGS = 0


def new_mark() -> str:
    """The name of an environment variable that no process has yet. Windows keeps such names in capitals."""
    return f"QUIETFRAME_{uuid.uuid4().hex.upper()}"


def run_program(
    arguments: Sequence[str], folder: Path, output: IO[bytes], errors: IO[bytes], seconds: float, family: str
) -> int | None:
    """The exit status of a program run in `folder`, or None if it took more than `seconds`.

    However the run ends, every process that it started has ended too. `family` is a mark for `end_family`.
    """
    watchdog = _watchdog()
    mark = new_mark()
    process = None
    session = None
    try:
        watchdog.tell(f"began {mark}")
        process = subprocess.Popen(
            arguments,
            cwd=folder,
            env=os.environ | {family: "1", mark: "1"},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=errors,
            start_new_session=_HAS_SESSIONS,
            creationflags=_PROGRAM_FLAGS,
        )
        _families[process] = family
        if _HAS_SESSIONS:  # The session also holds processes that have cleared their environment.
            session = process.pid
            watchdog.tell(f"began {mark} {session}")
        return _wait(process, seconds)
    finally:
        trees.end_tree(mark, session, _since())
        if process is not None:
            _families.pop(process, None)
            process.kill()
            process.wait()
        watchdog.tell(f"ended {mark}")


def end_family(family: str) -> bool:
    """End the runs of one family, in this process and in any other on this machine. True if there were any."""
    found_any = trees.end_tree(family, None, _since())
    for process, its_family in _families.copy().items():
        if its_family == family and process.poll() is None:  # It has cleared its environment.
            process.kill()
            found_any = True
    return found_any


def end_descendants() -> None:
    """Before this process exits: end all that it has started, except the watchdog, which ends the orphans."""
    descendants = set(psutil.Process().children(recursive=True))
    if watchdog := _watchdogs.get(os.getpid()):
        with suppress(psutil.NoSuchProcess):
            launcher = psutil.Process(watchdog.process.pid)  # In a Windows venv, Python is a child of this.
            descendants -= {launcher, *launcher.children()}
    trees.end(descendants)


class _Watchdog:
    """A process that ends this one's runs if this one is ended. Unlike a signal handler, it sees every end."""

    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", trees.__file__, str(os.getpid()), repr(_since())],
            bufsize=0,
            cwd=Path(sys.executable).parent,  # Windows cannot delete a folder that a process works in.
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=_HAS_SESSIONS,
            creationflags=_WATCHDOG_FLAGS,
        )

    def tell(self, line: str) -> None:
        assert self.process.stdin is not None
        with suppress(OSError):  # Someone ended it. The next run starts another.
            self.process.stdin.write(f"{line}\n".encode())


_families: dict[subprocess.Popen[bytes], str] = {}
_watchdogs: dict[int, _Watchdog] = {}  # By process, since a forked worker inherits this and needs its own.
_starting = threading.Lock()


def _watchdog() -> _Watchdog:
    pid = os.getpid()
    with _starting:
        if pid not in _watchdogs or _watchdogs[pid].process.poll() is not None:
            _watchdogs[pid] = _Watchdog()
        return _watchdogs[pid]


def _since() -> float:
    """No run began before this process did."""
    return psutil.Process().create_time() - _CLOCK_SLACK_SECONDS


def _wait(process: subprocess.Popen[bytes], seconds: float) -> int | None:
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        with suppress(subprocess.TimeoutExpired):
            return process.wait(min(left, _SECONDS_BETWEEN_WAKES))
    return process.poll()
