"""Finds and ends every process that a run of a command has started.

A run's processes are told by a mark, an environment variable that they inherit. It stays with those whose
parent has exited, which no walk down from the first process would reach.

Run as a script, this file is the watchdog that ends the runs of a study whose own process was ended.
It therefore imports nothing of the project.
"""

import os
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress

import psutil

SECONDS_BETWEEN_LOOKS = 0.1
_ROUNDS = 100  # A process may start another just before it is ended, so the search is repeated.
_SECONDS_BETWEEN_ROUNDS = 0.01


def end_tree(mark: str, session: int | None, since: float) -> bool:
    """End the processes that carry `mark` or belong to the POSIX `session`, and their descendants.

    Those that began before the time `since` are not looked at. Returns whether any was found.
    """
    found_any = False
    for _ in range(_ROUNDS):
        members = _members(mark, session, since)
        if not members:
            break
        found_any = True
        end(members)
        time.sleep(_SECONDS_BETWEEN_ROUNDS)
    return found_any


def end(processes: Iterable[psutil.Process]) -> None:
    """Kill each process that is still there."""
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


def is_alive(process: psutil.Process) -> bool:
    """False once the process has ended, even if its parent has yet to notice."""
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _members(mark: str, session: int | None, since: float) -> list[psutil.Process]:
    members: dict[int, psutil.Process] = {}
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):  # It has ended meanwhile, or is another user's.
            process = psutil.Process(pid)
            if pid in members or process.create_time() < since:
                continue
            in_session = session is not None and os.getsid(pid) == session
            if (in_session or mark in process.environ()) and is_alive(process):
                members[pid] = process
                members.update((child.pid, child) for child in process.children(recursive=True))
    return list(members.values())


def _watch(study_pid: int, since: float) -> None:
    """Follow the lines "began MARK [SESSION]" and "ended MARK" on standard input, until the study is gone."""
    sessions: dict[str, int | None] = {}

    def listen() -> None:
        with open(sys.stdin.fileno(), "rb", buffering=0) as lines:
            for line in lines:
                match line.decode().split():
                    case ["began", mark]:
                        sessions[mark] = None
                    case ["began", mark, session]:
                        sessions[mark] = int(session)
                    case ["ended", mark]:
                        sessions.pop(mark, None)

    listener = threading.Thread(target=listen, daemon=True)
    listener.start()
    # The pipe closes with the study, unless a forked worker still holds it.
    with suppress(psutil.NoSuchProcess):
        study = psutil.Process(study_pid)
        while listener.is_alive() and is_alive(study):
            listener.join(SECONDS_BETWEEN_LOOKS)
    listener.join(SECONDS_BETWEEN_LOOKS)
    for mark, session in sessions.copy().items():
        end_tree(mark, session, since)


if __name__ == "__main__":
    _watch(int(sys.argv[1]), float(sys.argv[2]))
