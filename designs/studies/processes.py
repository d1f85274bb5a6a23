"""Local workers. Their processes survive an evaluation's crash, and never outlive the study."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from multiprocessing.connection import Connection
from typing import ParamSpec, TypeVar

import psutil

from designs.problems.programs import end_descendants
from designs.problems.trees import SECONDS_BETWEEN_LOOKS, is_alive

P = ParamSpec("P")
T = TypeVar("T")


class WorkerCrashed(RuntimeError):
    """The process that ran a job died."""


class Threads(ThreadPoolExecutor):
    """A pool of threads that says how wide it is."""

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.width = width


class Processes(Threads):
    """Each thread drives one process of its own, so that a crash points to one job and harms no other."""

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self._context = multiprocessing.get_context("spawn")
        # The workers exit once our end of this pipe closes, as it also does if this process is killed.
        self._their_end, self._our_end = self._context.Pipe(duplex=False)
        self._pools: dict[int, ProcessPoolExecutor] = {}

    def submit(self, function: Callable[P, T], /, *arguments: P.args, **keywords: P.kwargs) -> Future[T]:
        """Run the function in a worker process. Its future raises `WorkerCrashed` if that process dies."""
        return super().submit(self._run, partial(function, *arguments, **keywords))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """End the processes at once, whatever they are running."""
        self._our_end.close()
        super().shutdown(wait, cancel_futures=True)
        for pool in self._pools.values():
            pool.shutdown(wait)
        self._their_end.close()

    def _run(self, job: Callable[[], T]) -> T:
        if self._our_end.closed:
            raise WorkerCrashed
        thread = threading.get_ident()
        if thread not in self._pools:
            self._pools[thread] = ProcessPoolExecutor(1, self._context, _start_worker, (self._their_end,))
        try:
            return self._pools[thread].submit(job).result()
        except BrokenExecutor:
            self._pools.pop(thread).shutdown()
            raise WorkerCrashed from None


@cache
def exit_with_study(study_pid: int) -> None:
    """In a worker of the user's own pool: exit if the study's process started this one, and is ended."""
    parent = multiprocessing.parent_process()
    if parent is None or parent.pid != study_pid:
        return

    def wait_for_its_end() -> None:
        with suppress(psutil.NoSuchProcess):
            study = psutil.Process(study_pid)
            while is_alive(study):
                time.sleep(SECONDS_BETWEEN_LOOKS)

    _exit_after(wait_for_its_end)


def _start_worker(lifeline: Connection) -> None:
    def wait_until_cut() -> None:
        with suppress(EOFError, OSError):  # Windows may call it a broken pipe.
            lifeline.recv()

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the study's to handle.
    _exit_after(wait_until_cut)


def _exit_after(wait: Callable[[], None]) -> None:
    def watch() -> None:
        wait()
        try:
            end_descendants()
        finally:
            os._exit(0)

    threading.Thread(target=watch, daemon=True).start()
