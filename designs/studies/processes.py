"""Local worker processes that survive an evaluation's crash, and never outlive their parent."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any


class KilledWorker(RuntimeError):
    """The process that ran a job died. The name is Dask's for the same thing."""


class Processes(ThreadPoolExecutor):
    """Each thread drives one process of its own, so that a crash points to one job and harms no other."""

    def __init__(self, workers: int) -> None:
        super().__init__(workers)
        self._context = multiprocessing.get_context("spawn")
        self._lifeline, self._held = self._context.Pipe(duplex=False)
        self._pools: dict[int, ProcessPoolExecutor] = {}

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        return super().submit(self._run, function, arguments, keywords)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Ends the processes at once, whatever they are running."""
        self._held.close()
        super().shutdown(wait, cancel_futures=True)
        for pool in self._pools.values():
            pool.shutdown(wait)
        self._lifeline.close()

    def _run(self, function: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        thread = threading.get_ident()
        if not self._held.closed:
            if thread not in self._pools:
                self._pools[thread] = ProcessPoolExecutor(1, self._context, _exit_when_cut, (self._lifeline,))
            try:
                return self._pools[thread].submit(function, *arguments, **keywords).result()
            except BrokenExecutor:
                self._pools.pop(thread).shutdown()
        raise KilledWorker


def _exit_when_cut(lifeline: Connection) -> None:
    def watch() -> None:
        with suppress(EOFError):
            lifeline.recv()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=watch, daemon=True).start()
