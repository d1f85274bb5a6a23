"""Keeps an executor's workers busy, and finds the job that is to blame when one of them dies."""

import time
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Future
from queue import Empty, SimpleQueue

from designs.studies.jobs import Job, Report
from designs.studies.links import ExecutorLink, ProblemNotReceived

_JOBS_A_WORKER = 4
_FEWEST_IN_FLIGHT = 64  # A cluster may still be growing when the study starts.
_SECONDS_BETWEEN_WAKES = 1.0
_SECONDS_TO_START_A_JOB = 0.2
_MOST_ROUNDS_OF_STOPPING = 25
_LOST = "the workers or their scheduler were lost; a stored study resumes when it is run again"


class Dispatcher:
    """Runs jobs side by side over one link."""

    def __init__(self, link: ExecutorLink) -> None:
        self.link = link
        self._in_flight: dict[Future[Report], Job] = {}
        self._workers_seen: set[tuple[int, int]] = set()
        self._most_running = 0

    @property
    def known_width(self) -> int:
        """How many workers there are at least. Executors that do not say are measured."""
        return self.link.width or max(len(self._workers_seen), 1)

    @property
    def likely_width(self) -> int:
        """How many workers to share a batch among."""
        return max(self.link.likely_width, self.known_width, self._most_running)

    def run(self, jobs: Iterator[Job]) -> Iterator[tuple[Job, Report]]:
        """Each job with its report, as they finish. Raises ConnectionError if the workers are lost."""
        suspects: list[Job] = []
        yield from self._overlapped(jobs, suspects)
        # Dask blames every job that a dying worker held, so each task of those is tried again alone.
        for suspect in suspects:
            for piece in suspect.pieces():
                culprits: list[Job] = []
                yield from self._overlapped(iter([piece]), culprits)
                for culprit in culprits:
                    yield culprit, culprit.crashed(self.link.problem)

    def stop(self) -> None:
        """Cancel the jobs that wait, and have the problem stop those that run."""
        if not self._in_flight or self.link.closed:
            return
        for future in self._in_flight:
            future.cancel()
        self._in_flight.clear()
        # A worker that is freed may begin a job that could no longer be cancelled.
        for _ in range(_MOST_ROUNDS_OF_STOPPING):
            if not self.link.abandon():
                break
            time.sleep(_SECONDS_TO_START_A_JOB)

    def _overlapped(self, jobs: Iterator[Job], crashed: list[Job]) -> Iterator[tuple[Job, Report]]:
        """As `run`, but the jobs whose worker died are only added to `crashed`."""
        finished: SimpleQueue[Future[Report]] = SimpleQueue()

        def submit(job: Job, resend: bool = False) -> None:
            try:
                future = self.link.submit(job, resend)
            except BrokenExecutor as error:
                raise ConnectionError(_LOST) from error
            self._in_flight[future] = job
            future.add_done_callback(finished.put)

        while True:
            if self.link.closed:
                raise ConnectionError(_LOST)
            while self._has_room() and (job := next(jobs, None)):
                submit(job)
            if not self._in_flight:
                return
            future = self._next_finished(finished)
            if future is None:
                continue
            job = self._in_flight.pop(future)
            try:
                report = future.result()
            except ProblemNotReceived:
                submit(job, resend=True)
            except (BrokenExecutor, CancelledError) as error:
                raise ConnectionError(_LOST) from error
            except self.link.crash:
                crashed.append(job)
            else:
                if report.worker:
                    self._workers_seen.add(report.worker)
                yield job, report
                if rest := job.rest(report):
                    submit(rest)

    def _has_room(self) -> bool:
        return len(self._in_flight) < max(_JOBS_A_WORKER * self.likely_width, _FEWEST_IN_FLIGHT)

    def _next_finished(self, finished: SimpleQueue[Future[Report]]) -> Future[Report] | None:
        try:
            return finished.get(timeout=_SECONDS_BETWEEN_WAKES)
        except Empty:
            # Slow jobs show how wide a pool is before any of them has finished.
            running = sum(future.running() for future in self._in_flight)
            self._most_running = max(self._most_running, running)
            return None
