"""What a strategy works with: the evaluations so far, the budget, and a way to ask for more."""

import math
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from designs.problems.problem import Array, Problem
from designs.search.local import LocalSearch
from designs.search.outcomes import Outcome, Outcomes


@dataclass(frozen=True, eq=False)
class Point:
    """A design to evaluate."""

    x: Array
    fidelity: str | None = None


Task = Point | LocalSearch
Steps = Generator[Sequence[Task], Outcomes, None]
Request = Generator[Sequence[Task], Outcomes, Outcomes]

_ROUNDING = 1e-9  # Fractional costs do not add up exactly.


class BudgetSpent(Exception):
    """Raised inside a strategy that asks for more than is left. It ends the innermost stage."""


class Strategy(ABC):
    """A way to search. Its `repr` identifies its settings in a store, so keep the run's state elsewhere."""

    def __repr__(self) -> str:
        return f"{type(self).__name__}({vars(self)})"

    def default_budget(self, problem: Problem) -> int:
        return 500 * problem.cost

    def minimum_budget(self, problem: Problem) -> int:
        """Raises ValueError if the problem does not suit the strategy."""
        return problem.cost

    @abstractmethod
    def run(self, study: "Study") -> Steps:
        """Search with `yield from study.evaluate(X)`, taking all randomness from `study.rng`."""


class Study:
    """The state of one search. `earlier` holds the outcomes of the phases before this one."""

    def __init__(
        self,
        problem: Problem,
        budget: int,
        rng: np.random.Generator,
        batch_size: int = 1,
        earlier: Iterable[Outcome] = (),
    ) -> None:
        self.problem, self.budget, self.rng, self.batch_size = problem, budget, rng, batch_size
        self.history: list[Outcome] = []
        self.spent = 0.0
        self.best: Outcome | None = None
        self.formula: Any = None
        self.details: dict[str, Any] = {}
        self.stage_name = ""
        self.seconds: dict[str, float] = defaultdict(float)
        self._clock = time.monotonic()
        self._limit = float(budget)
        self._nominee: Array | None = None
        self._binding = False
        self._keeps_one = False
        self._answers: list[Outcome] = []
        self.record(earlier)

    @property
    def remaining(self) -> int:
        """How many full evaluations this stage can still pay for."""
        return self._affordable(self.problem.cost)

    def outcomes(self, fidelity: str | None = None) -> Outcomes:
        return Outcomes(outcome for outcome in self.history if outcome.fidelity == fidelity)

    @contextmanager
    def stage(self, name: str, budget: float = math.inf) -> Iterator[None]:
        """Names the evaluations in its block, and leaves the block when `budget` is spent."""
        outer = self.stage_name, self._limit
        self._enter(name, min(self._limit, self.spent + budget))
        try:
            yield
        except BudgetSpent:
            pass
        finally:
            self._enter(*outer)

    def evaluate(self, X: ArrayLike, fidelity: str | None = None) -> Request:
        """True evaluations of the rows of `X`. If only some can be paid for, the stage ends after those."""
        designs = self._within_bounds(X)
        self._keeps_one |= fidelity is not None
        affordable = self._affordable(self.problem.cost_of(fidelity))
        outcomes = yield from self._request([Point(x, fidelity) for x in designs[:affordable]])
        if affordable < max(len(designs), 1):
            raise BudgetSpent
        return outcomes

    def search(self, searches: Sequence[LocalSearch]) -> Request:
        """Local searches, side by side. Allowances are cut to what is left, first come first served."""
        left, granted = self.remaining, []
        if not left:
            raise BudgetSpent
        for search in searches:
            if left:
                allowance = min(max(int(search.allowance), 1), left)
                granted.append(replace(search, start=self._within_bounds(search.start)[0], allowance=allowance))
                left -= allowance
        outcomes = yield from self._request(granted)
        if len(granted) < len(searches):
            raise BudgetSpent
        return outcomes

    def nominate(self, x: ArrayLike, binding: bool = False) -> None:
        """Keep the last evaluation for `x`. If `binding`, it is the answer even if another was lower."""
        self._nominee, self._binding, self._keeps_one = self._within_bounds(x)[0], binding, True

    def conclude(self) -> Steps:
        """Spend the evaluation that was kept: on the nominee, or else the best design of a cheaper model."""
        self._keeps_one = False
        x = self._nominee
        if x is None:
            cheaper = (self.outcomes(level.name) for level in reversed(self.problem.fidelities))
            x = next((found[found.order()[0]].x for found in cheaper if found.feasible.any()), None)
        if x is None or (not self._binding and any(np.array_equal(x, known.x) for known in self.outcomes())):
            return
        with self.stage("answer"):
            yield from self.evaluate(x)
            if self._binding and self._answers:  # An earlier phase's answer stands until it is beaten.
                self.best = min(self._answers, key=lambda answer: answer.value)

    def record(self, outcomes: Iterable[Outcome]) -> None:
        for outcome in outcomes:
            self.history.append(outcome)
            self.spent += outcome.cost
            if outcome.feasible and not outcome.fidelity and (not self.best or outcome.value < self.best.value):
                self.best = outcome
            if outcome.stage == "answer" and (answer := outcome if outcome.feasible else self.best):
                self._answers = [*self._answers, answer]

    def with_outcomes(self, outcomes: Iterable[Outcome]) -> "Study":
        """A copy for reporting, with these outcomes added and the current stage's time counted."""
        self._enter(self.stage_name, self._limit)
        extended = copy(self)
        extended.history = list(self.history)
        extended.record(outcomes)
        return extended

    def _request(self, tasks: Sequence[Task]) -> Request:
        return (yield tasks) if tasks else Outcomes()

    def _affordable(self, cost: float) -> int:
        limit = min(self._limit, self.budget - self._keeps_one * self.problem.cost)
        return max(math.floor((limit - self.spent) / cost + _ROUNDING), 0)

    def _within_bounds(self, X: ArrayLike) -> Array:
        designs = np.asarray(X, dtype=float).reshape(-1, len(self.problem.bounds))
        if np.isnan(designs).any():
            raise FloatingPointError(f"stage {self.stage_name!r} proposed a design that contains NaN")
        return np.clip(designs, *self.problem.bounds.T)

    def _enter(self, name: str, limit: float) -> None:
        now = time.monotonic()
        self.seconds[self.stage_name] += now - self._clock
        self.stage_name, self._limit, self._clock = name, limit, now
