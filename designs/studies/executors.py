"""The executors that the command line opens, and the limit on BLAS's threads."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

from designs.problems.problem import Pool
from designs.studies.processes import Processes, Threads
from truss.errors import whole_number

MAX_WORKERS = 1024
_SECONDS_TO_CONNECT = 10


@cache
def thread_pools() -> ThreadpoolController:
    """The controller of NumPy's and SciPy's BLAS threads. Finding them is slow, so it is done once."""
    import scipy.linalg  # noqa: F401  Loads SciPy's own BLAS, so that the controller finds it.

    return ThreadpoolController()


@contextmanager
def open_executor(
    workers: int | None = None, scheduler: str | None = None, threads: bool = False
) -> Iterator[Pool | None]:
    """Local worker processes (or `threads`), a client of a Dask scheduler, or None if neither is asked for."""
    if workers is not None and scheduler is not None:
        raise ValueError("give a number of workers or a scheduler, not both")
    if scheduler is not None:
        try:
            from distributed import Client
        except ImportError as error:
            raise ValueError('a scheduler needs Dask: pip install "quietframe[dask]"') from error
        with Client(scheduler, timeout=_SECONDS_TO_CONNECT, set_as_default=False) as client:
            yield client
    elif workers is not None:
        width = whole_number("the number of workers", workers, 1, MAX_WORKERS)
        with Threads(width) if threads else Processes(width) as pool:
            yield pool
    else:
        yield None
