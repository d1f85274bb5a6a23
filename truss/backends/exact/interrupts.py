"""Ctrl-C for compiled code.

Python handles a signal only on its main thread, and only between calls. So long work goes to other threads, and
the kernels there watch a flag that the waiting thread raises when it is interrupted.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextvars import ContextVar
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Item = TypeVar("Item")
Answer = TypeVar("Answer")

POLL_SECONDS = 0.1  # Windows cannot interrupt a wait that has no time limit.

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
            answers = []
            for future in futures:
                while not wait([future], POLL_SECONDS).done:
                    check_stop()
                answers.append(future.result())
            return answers
        finally:
            flag[0] = True
            pool.shutdown(cancel_futures=True)
