"""Runs tasks here or on an executor. Where and in what chunks they run never changes their outcomes."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, CancelledError, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from queue import Empty, SimpleQueue
from typing import Any, Self

import joblib
import numpy as np
from numpy.typing import ArrayLike

from designs.problems.problem import Problem
from designs.search.local import Journal, LocalSearch
from designs.search.outcomes import Outcome, Outcomes, assess, failure
from designs.search.study import Point, Task
from designs.studies.executors import Link, PoolLink, ProblemNotReceived, link_to

Answers = list[tuple[int, Outcome | Journal]]

SECONDS_A_CHUNK = 0.1
SLOW_SECONDS = 1e-3
_LARGEST_CHUNK = 1024
_JOBS_IN_FLIGHT = 64  # At least; a cluster may still be growing when the study starts.
_LOST = "the workers or their scheduler were lost; a stored study resumes when it is run again"


@dataclass(frozen=True, eq=False)
class _Job:
    """Points of one fidelity, or one local search with its journal."""

    positions: list[int]
    tasks: list[Any]
    journal: Journal = field(default_factory=list)


class Workers:
    """With no executor, a vectorised problem uses this machine's cores and any other runs serially."""

    def __init__(self, problem: Problem, executor: Any = None) -> None:
        self._problem = problem
        self._link = None if executor is None else link_to(executor, problem)
        self.width = self._link.width if self._link else 1
        self._own_link: PoolLink | None = None
        self._cores = joblib.cpu_count() if problem.vectorised else 1
        self._seconds: dict[str | None, float] = {}
        self._in_flight: dict[Any, _Job] = {}
        self._resources = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._in_flight and not (self._link and self._link.closed):
            for future in self._in_flight:
                future.cancel()
            self._problem.abandon()
        self._resources.close()

    def run(
        self, tasks: Mapping[int, Task], journal: Callable[[Task], Journal] = lambda task: []
    ) -> Iterator[tuple[Answers, bool]]:
        """Answers by position as they arrive, and whether they took long enough to be worth a commit."""
        link = self._link
        if link is None and self._cores > 1 and any(isinstance(t, LocalSearch) for t in tasks.values()):
            link = self._threads()
        jobs = self._jobs(tasks, journal, link)
        for job, (answers, seconds) in self._serially(jobs) if link is None else self._spread(jobs, link):
            paused = isinstance(answers[0], list)
            each = seconds / (1 if paused else sum(max(outcome.cost, 1) for outcome in answers))
            if isinstance(job.tasks[0], Point):
                self._seconds[job.tasks[0].fidelity] = seconds / len(answers)
            yield list(zip(job.positions, answers, strict=True)), each >= SLOW_SECONDS

    def evaluate(self, X: ArrayLike) -> Outcomes:
        designs = np.asarray(X, dtype=float)
        if designs.ndim != 2 or designs.shape[1] != len(self._problem.bounds):
            raise ValueError(f"designs must have shape (n, {len(self._problem.bounds)}), not {designs.shape}")
        found: dict[int, Any] = {}
        for answers, _ in self.run(dict(enumerate(map(Point, designs)))):
            found.update(answers)
        return Outcomes(found[position] for position in range(len(designs)))

    def _threads(self) -> PoolLink:
        if self._own_link is None:
            pool = ThreadPoolExecutor(self._cores)
            self._resources.callback(pool.shutdown, wait=False)
            self._own_link = PoolLink(pool, self._problem)
        return self._own_link

    def _jobs(self, tasks: Mapping[int, Task], journal: Callable[[Task], Journal], link: Link | None) -> Iterator[_Job]:
        """Made one at a time, so that chunks grow as soon as evaluations prove cheap."""
        waiting = deque(tasks)
        while waiting:
            task = tasks[waiting[0]]
            size = self._chunk_size(task, len(tasks), link) if isinstance(task, Point) else 1
            positions = [waiting.popleft() for _ in range(min(size, len(waiting)))]
            yield _Job(positions, [tasks[position] for position in positions], journal(task))

    def _chunk_size(self, point: Point, count: int, link: Link | None) -> int:
        seconds = max(self._seconds.get(point.fidelity, math.inf), SECONDS_A_CHUNK / _LARGEST_CHUNK)
        size = int(SECONDS_A_CHUNK / seconds)
        if link:
            return max(min(size, math.ceil(count / link.width)), 1)
        return max(size, self._cores) if self._problem.vectorised else 1

    def _serially(self, jobs: Iterator[_Job]) -> Iterator[tuple[_Job, Any]]:
        for first in jobs:
            job: _Job | None = first
            while job:
                done = _work(self._problem, job)
                yield job, done
                job = _continuation(job, done[0])

    def _spread(self, jobs: Iterator[_Job], link: Link) -> Iterator[tuple[_Job, Any]]:
        """Dask blames every job that a dying worker held, so each of those is tried again alone."""
        suspects: list[_Job] = []
        yield from self._overlapped(jobs, link, suspects.append)
        for job in suspects:
            for position, task in zip(job.positions, job.tasks, strict=True):
                culprits: list[_Job] = []
                yield from self._overlapped(iter([_Job([position], [task], job.journal)]), link, culprits.append)
                for culprit in culprits:
                    yield culprit, ([self._crashed(task)], math.inf)

    def _overlapped(
        self, jobs: Iterator[_Job], link: Link, on_crash: Callable[[_Job], None]
    ) -> Iterator[tuple[_Job, Any]]:
        finished: SimpleQueue[Any] = SimpleQueue()

        def submit(job: _Job, resend: bool = False) -> None:
            future = link.submit(_work, job, resend=resend)
            self._in_flight[future] = job
            future.add_done_callback(finished.put)

        while True:
            if link.closed:
                raise ConnectionError(_LOST)
            while len(self._in_flight) < max(4 * link.width, _JOBS_IN_FLIGHT) and (job := next(jobs, None)):
                submit(job)
            if not self._in_flight:
                return
            try:
                future = finished.get(timeout=1)
            except Empty:
                continue
            job = self._in_flight.pop(future)
            try:
                done = future.result()
            except ProblemNotReceived:
                submit(job, resend=True)
            except (BrokenExecutor, CancelledError) as error:
                raise ConnectionError(_LOST) from error
            except Exception as error:
                if type(error).__name__ != "KilledWorker":  # Dask's, or ours.
                    raise
                on_crash(job)
            else:
                yield job, done
                if rest := _continuation(job, done[0]):
                    submit(rest)

    def _crashed(self, task: Task) -> Outcome:
        error = "the evaluation crashed its worker"
        if isinstance(task, Point):
            return failure(self._problem, task.x, error, task.fidelity)
        return replace(failure(self._problem, task.start, error), cost=self._problem.cost * task.allowance)


def _work(problem: Problem, job: _Job) -> tuple[list[Any], float]:
    started, first = time.perf_counter(), job.tasks[0]
    answers: list[Any]
    if isinstance(first, LocalSearch):
        answers = [first.run(problem, job.journal)]
    else:
        answers = assess(problem, np.array([point.x for point in job.tasks]), first.fidelity)
    return answers, time.perf_counter() - started


def _continuation(job: _Job, answers: list[Any]) -> _Job | None:
    return replace(job, journal=answers[0]) if isinstance(answers[0], list) else None


def evaluate_designs(problem: Problem, X: ArrayLike, executor: Any = None) -> Outcomes:
    """The outcome of each row of `X`, failures included."""
    with Workers(problem, executor) as workers:
        return workers.evaluate(X)


def evaluate_stream(problem: Problem, blocks: Iterable[ArrayLike], executor: Any = None) -> Iterator[Outcomes]:
    """The outcomes of each block of designs in turn. Memory depends on a block's size alone."""
    with Workers(problem, executor) as workers:
        yield from map(workers.evaluate, blocks)
