"""One way to run a function of the problem on any executor, sending the problem to each worker once."""

import pickle
import threading
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, cached_property
from typing import Any

import cloudpickle
import joblib
from threadpoolctl import ThreadpoolController

from designs.problems.problem import Problem
from designs.studies.processes import Processes

MAX_WORKERS = 1024
_PROBLEMS_KEPT = 4
_received: dict[str, Problem] = {}
_receiving = threading.Lock()


@cache
def thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  Loads SciPy's own BLAS, so that the controller finds it.

    return ThreadpoolController()


class ProblemNotReceived(Exception):
    """This worker has not seen the problem yet, so the job must be sent again with it."""


class PoolLink:
    """A `concurrent.futures` executor. The problem is pickled only if the executor pickles its jobs."""

    closed = False  # A broken pool says so through its futures.

    def __init__(self, executor: Executor, problem: Problem) -> None:
        self.width: int = getattr(executor, "_max_workers", None) or joblib.cpu_count()
        self.problem, self.token = problem, uuid.uuid4().hex
        self._executor, self._submitted = executor, 0

    @cached_property
    def payload(self) -> bytes:
        return _pickled(self.problem)

    def submit(self, function: Callable[..., Any], *arguments: Any, resend: bool = False) -> Any:
        self._submitted += 1
        parcel = _Parcel(self, whole=resend or self._submitted <= self.width)
        return self._executor.submit(_call, function, parcel, *arguments)


class DaskLink:
    """A Dask client. As a shared dependency, the problem would draw jobs to the workers that hold it."""

    def __init__(self, client: Any, problem: Problem) -> None:
        self.width: int = max(sum(client.nthreads().values()), 1)
        self._client, self._token, self._payload = client, uuid.uuid4().hex, _pickled(problem)
        # Unlike Dask's own futures, these fetch their results together and in the background.
        self._executor, self._submitted = client.get_executor(pure=False), 0

    @property
    def closed(self) -> bool:
        return self._client.status == "closed"

    def submit(self, function: Callable[..., Any], *arguments: Any, resend: bool = False) -> Any:
        self._submitted += 1
        payload = self._payload if resend or self._submitted <= self.width else None
        return self._executor.submit(_evaluate, function, self._token, payload, *arguments)


Link = PoolLink | DaskLink


def link_to(executor: Any, problem: Problem) -> Link:
    if hasattr(executor, "nthreads"):
        return DaskLink(executor, problem)
    if hasattr(executor, "submit"):
        return PoolLink(executor, problem)
    raise ValueError(f"executor must be a concurrent.futures executor or a Dask client, not {executor!r}")


@contextmanager
def open_executor(workers: int | None = None, scheduler: str | None = None, threads: bool = False) -> Iterator[Any]:
    """Local worker processes (or threads), a client of a Dask scheduler, or None if neither is asked for."""
    if workers is not None and scheduler is not None:
        raise ValueError("give a number of workers or a scheduler, not both")
    if workers is not None and not 1 <= workers <= MAX_WORKERS:
        raise ValueError(f"the number of workers must be between 1 and {MAX_WORKERS}, not {workers}")
    if scheduler is not None:
        try:
            from distributed import Client
        except ImportError as error:
            raise ValueError('a scheduler needs Dask: pip install "quietframe[dask]"') from error
        with Client(scheduler, timeout=10, set_as_default=False) as client:
            yield client
    elif workers is None:
        yield None
    elif threads:
        with ThreadPoolExecutor(workers) as thread_pool:
            yield thread_pool
    else:
        with Processes(workers) as processes:
            yield processes


class _Parcel:
    """Arrives in another process as the problem itself, or as None if that has never been sent there."""

    def __init__(self, link: PoolLink, whole: bool) -> None:
        self.link, self.whole = link, whole

    def __reduce__(self) -> tuple[Any, ...]:
        return _receive, (self.link.token, self.link.payload if self.whole else None)


def _receive(token: str, payload: bytes | None) -> Problem | None:
    with _receiving:
        if payload and token not in _received:
            _received[token] = pickle.loads(payload)
            if _received[token].vectorised or _received[token].has_gradient:
                thread_pools().limit(limits=1)  # The workers already fill the cores.
            for old in list(_received)[:-_PROBLEMS_KEPT]:
                del _received[old]
        return _received.get(token)


def _evaluate(function: Callable[..., Any], token: str, payload: bytes | None, *arguments: Any) -> Any:
    return _call(function, _receive(token, payload), *arguments)


def _call(function: Callable[..., Any], parcel: _Parcel | Problem | None, *arguments: Any) -> Any:
    if parcel is None:
        raise ProblemNotReceived
    return function(parcel.link.problem if isinstance(parcel, _Parcel) else parcel, *arguments)


def _pickled(problem: Problem) -> bytes:
    try:
        return cloudpickle.dumps(problem)
    except (TypeError, pickle.PicklingError) as error:
        raise ValueError(f"the objective cannot be sent to other processes: {error}") from error
