"""What a worker is given at a time: a chunk of trials, or one errand, such as a local search."""

import math
import os
import threading
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace

import numpy as np

from designs.problems.problem import Problem
from designs.search.local import Errand, Journal
from designs.search.outcomes import Outcome, assess, failure
from designs.search.study import Trial

SLOW_SECONDS = 1e-3
_CRASHED = "the evaluation crashed its worker"


@dataclass(eq=False)
class Report:
    """What came of a job, by its tasks' positions: outcomes, or the journal of a search that paused."""

    outcomes: dict[int, Outcome]
    journals: dict[int, Journal] = field(default_factory=dict)
    seconds: float = math.inf
    #: The process and thread that ran it.
    worker: tuple[int, int] | None = None

    @property
    def is_slow(self) -> bool:
        """Whether each evaluation took long enough to be worth a commit of its own."""
        evaluations = sum(max(outcome.cost, 1) for outcome in self.outcomes.values())
        return self.seconds >= SLOW_SECONDS * max(evaluations, 1)


class Job(ABC):
    """Tasks that one worker runs together."""

    def run(self, problem: Problem) -> Report:
        """Do the job, and time it."""
        started = time.perf_counter()
        report = self._run(problem)
        report.seconds = time.perf_counter() - started
        report.worker = (os.getpid(), threading.get_ident())
        return report

    def rest(self, report: Report) -> "Job | None":
        """What is left to do after `report`."""
        return None

    def pieces(self) -> list["Job"]:
        """One job for each task."""
        return [self]

    @abstractmethod
    def crashed(self, problem: Problem) -> Report:
        """The report of this job if it killed its worker."""

    @abstractmethod
    def _run(self, problem: Problem) -> Report: ...


@dataclass(frozen=True, eq=False)
class Chunk(Job):
    """Trials of one fidelity, by position."""

    trials: dict[int, Trial]
    fidelity: str | None

    def pieces(self) -> list[Job]:
        """One chunk for each trial."""
        return [Chunk({position: trial}, self.fidelity) for position, trial in self.trials.items()]

    def crashed(self, problem: Problem) -> Report:
        """A failure for each trial."""
        trials = self.trials.items()
        return Report({position: failure(problem, trial.x, _CRASHED, self.fidelity) for position, trial in trials})

    def _run(self, problem: Problem) -> Report:
        designs = np.array([trial.x for trial in self.trials.values()])
        outcomes = assess(problem, designs, self.fidelity)
        return Report(dict(zip(self.trials, outcomes, strict=True)))


@dataclass(frozen=True, eq=False)
class Leg(Job):
    """One errand, from the end of its `journal` to its own end or its next pause."""

    position: int
    errand: Errand
    journal: Journal

    def rest(self, report: Report) -> Job | None:
        """The next leg, if the search paused."""
        if self.position in report.journals:
            return replace(self, journal=report.journals[self.position])
        return None

    def crashed(self, problem: Problem) -> Report:
        """A failure that costs the whole allowance, since what the search had spent is not known."""
        failed = failure(problem, self.errand.start, _CRASHED)
        return Report({self.position: replace(failed, cost=float(self.errand.greatest_cost(problem)))})

    def _run(self, problem: Problem) -> Report:
        answer = self.errand.run(problem, self.journal)
        if isinstance(answer, Outcome):
            return Report({self.position: answer})
        return Report({}, {self.position: answer})
