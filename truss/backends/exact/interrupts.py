"""Ctrl-C for compiled code.

Python handles a signal only on its main thread, and only between calls. So long work goes to other threads, and
the kernels there watch a flag that the waiting thread raises when it is interrupted.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextvars import ContextVar, copy_context
from threading import Thread
from traceback import clear_frames
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Item = TypeVar("Item")
Answer = TypeVar("Answer")

POLL_SECONDS = 0.1  # Windows cannot interrupt a wait that has no time limit.
MANY_UNKNOWNS = 2000  # SciPy factorises fewer within a second or so, however they are connected.

_stop: ContextVar[NDArray | None] = ContextVar("stop", default=None)


def new_flag() -> NDArray:
    """A flag that is down, in a form that the kernels can read."""
    return np.zeros(1, bool)


def stop_flag() -> NDArray | None:
    """The flag that this thread must watch, if `in_threads` started it."""
    return _stop.get()


def check_stop() -> None:
    """Raise `CancelledError` if this thread has been told to stop."""
    flag = stop_flag()
    if flag is not None and flag[0]:
        raise CancelledError


def in_threads(function: Callable[[Item], Answer], items: Iterable[Item], threads: int) -> list[Answer]:
    """`function` of each item, in order. An error or Ctrl-C drops the waiting items and stops running kernels."""
    flag = new_flag()
    with ThreadPoolExecutor(threads, initializer=_stop.set, initargs=(flag,)) as pool:
        try:
            futures = [pool.submit(function, item) for item in items]
            return [_result(future) for future in futures]
        finally:
            flag[0] = True
            pool.shutdown(cancel_futures=True)


def abandonable(job: Callable[[], Answer], unknowns: int) -> Answer:
    """The result of a job that factorises so many unknowns in SciPy, which watches no flag.

    A large job runs on a thread of its own, which Ctrl-C leaves to finish unheeded. The job must not return its
    factor: SciPy frees that memory only on the thread that took it.
    """
    if unknowns < MANY_UNKNOWNS:
        return job()
    future: Future[Answer] = Future()

    def run() -> None:
        try:
            future.set_result(job())
        except BaseException as error:
            clear_frames(error.__traceback__)  # They hold the factor.
            future.set_exception(error)

    # Not a daemon: Python would free the memory under SciPy as it exits.
    Thread(target=copy_context().run, args=(run,)).start()
    return _result(future)


def _result(future: Future[Answer]) -> Answer:
    while not wait([future], POLL_SECONDS).done:
        check_stop()
    return future.result()
