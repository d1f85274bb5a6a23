"""One way to run jobs on any executor, sending the problem to each worker once."""

import os
import pickle
import threading
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from concurrent.futures import Executor, Future
from contextlib import suppress
from functools import cached_property
from typing import Protocol, runtime_checkable

import cloudpickle
import joblib

from designs.problems.problem import Pool, Problem
from designs.studies.executors import thread_pools
from designs.studies.jobs import Job, Report
from designs.studies.processes import Threads, WorkerCrashed, exit_with_study

_PROBLEMS_KEPT = 4

# In a worker: the latest problems that it was sent, by their links' tokens.
_received: dict[str, Problem] = {}
_receiving = threading.Lock()


class ProblemNotReceived(Exception):
    """This worker has not seen the problem yet, so the job must be sent again with it."""


@runtime_checkable
class DaskClient(Protocol):
    """What is used of `distributed.Client`, which need not be installed."""

    status: str

    def nthreads(self) -> Mapping[str, int]:
        """The threads of each worker."""

    def get_executor(self, *, pure: bool) -> Executor:
        """The cluster as a standard executor."""

    def run(self, function: Callable[[str], bool], token: str, /, *, on_error: str) -> Mapping[str, object]:
        """Call a function on every worker, beside its jobs."""


class ExecutorLink(ABC):
    """The way from one problem to the workers of one executor."""

    #: How many jobs run at once, or None if the executor does not say.
    width: int | None = None
    #: What a job's future raises if its worker died.
    crash: type[Exception] = WorkerCrashed

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.token = uuid.uuid4().hex
        self._submitted = 0

    @cached_property
    def likely_width(self) -> int:
        """`width`, or else the number of cores."""
        return self.width or joblib.cpu_count()

    @cached_property
    def payload(self) -> bytes:
        """The pickled problem."""
        try:
            return cloudpickle.dumps(self.problem)
        except (TypeError, pickle.PicklingError) as error:
            raise ValueError(f"the objective cannot be sent to other processes: {error}") from error

    @property
    def closed(self) -> bool:
        """Whether the workers are known to be out of reach. A broken pool says so through its futures instead."""
        return False

    def submit(self, job: Job, resend: bool = False) -> Future[Report]:
        """Start a job. The first few carry the problem with them, as does one that is sent again."""
        self._submitted += 1
        return self._submit(job, with_problem=resend or self._submitted <= self.likely_width)

    def abandon(self) -> bool:
        """Stop the problem's running evaluations. True if any was stopped."""
        return self.problem.abandon()

    @abstractmethod
    def _submit(self, job: Job, with_problem: bool) -> Future[Report]: ...


class PoolLink(ExecutorLink):
    """A `concurrent.futures` executor. The problem is pickled only if the executor pickles its jobs."""

    def __init__(self, pool: Pool, problem: Problem) -> None:
        super().__init__(problem)
        self._pool = pool
        if isinstance(pool, Threads):
            self.width = pool.width

    def _submit(self, job: Job, with_problem: bool) -> Future[Report]:
        return self._pool.submit(_run_parcel, job, _Parcel(self, with_problem))


class DaskLink(ExecutorLink):
    """A Dask client. As a shared dependency, the problem would draw jobs to the workers that hold it."""

    def __init__(self, client: DaskClient, problem: Problem) -> None:
        from distributed import KilledWorker

        super().__init__(problem)
        self.width = max(sum(client.nthreads().values()), 1)
        self.crash = KilledWorker
        self._client = client
        # Unlike Dask's own futures, these fetch their results together and in the background.
        self._executor = client.get_executor(pure=False)

    @property
    def closed(self) -> bool:
        """Whether the client has been closed."""
        return self._client.status == "closed"

    def abandon(self) -> bool:
        """Stop the problem's running evaluations on every worker that can still be reached."""
        if self._client.status == "running":
            with suppress(OSError):
                stopped = self._client.run(_abandon_received, self.token, on_error="ignore")
                return any(stopped.values())
        return False

    def _submit(self, job: Job, with_problem: bool) -> Future[Report]:
        return self._executor.submit(_run_payload, job, self.token, self.payload if with_problem else None)


def link_to(executor: Pool, problem: Problem) -> ExecutorLink:
    """The link that suits `executor`. Raises ValueError if that is no executor."""
    if isinstance(executor, DaskClient):
        return DaskLink(executor, problem)
    if isinstance(executor, Pool):
        return PoolLink(executor, problem)
    raise ValueError(f"executor must be a concurrent.futures executor or a Dask client, not {executor!r}")


class _Parcel:
    """Arrives in another process as the problem itself, or as None if that has never been sent there."""

    def __init__(self, link: ExecutorLink, with_problem: bool) -> None:
        self.link = link
        self._with_problem = with_problem

    def __reduce__(self) -> tuple[Callable[..., Problem | None], tuple[object, ...]]:
        payload = self.link.payload if self._with_problem else None
        return _unpack_parcel, (self.link.token, payload, os.getpid())


def _unpack_parcel(token: str, payload: bytes | None, study_pid: int) -> Problem | None:
    exit_with_study(study_pid)
    return _receive(token, payload)


def _receive(token: str, payload: bytes | None) -> Problem | None:
    with _receiving:
        if payload and token not in _received:
            problem = pickle.loads(payload)
            if problem.vectorised or problem.has_gradient:
                thread_pools().limit(limits=1)  # The workers already fill the cores.
            _received[token] = problem
            for old in list(_received)[:-_PROBLEMS_KEPT]:
                del _received[old]
        return _received.get(token)


def _run_payload(job: Job, token: str, payload: bytes | None) -> Report:
    return _run_parcel(job, _receive(token, payload))


def _run_parcel(job: Job, parcel: _Parcel | Problem | None) -> Report:
    if parcel is None:
        raise ProblemNotReceived
    return job.run(parcel.link.problem if isinstance(parcel, _Parcel) else parcel)


def _abandon_received(token: str) -> bool:
    problem = _received.get(token)
    return problem is not None and bool(problem.abandon())
