"""Local searches as tasks: metered, and able to pause so that slow evaluations reach the store.

A paused search is its journal, the answers that it has had so far. It goes on by running again from its
start, with the journal standing in for the problem until it runs out.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from designs.problems.problem import Array, Constraint, Problem
from designs.search.outcomes import Outcome, assess

Journal = list[Any]
SECONDS_BETWEEN_PAUSES = 1.0


class _Stop(BaseException):
    """Ends a descent. It is no Exception, so that it passes through the descent's own handlers."""


class _Pause(BaseException):
    pass


class LocalObjective:
    """The problem as a local search sees it. `remaining` counts the gradients that it may still ask for."""

    def __init__(self, problem: Problem, start: Array, allowance: int, journal: Journal) -> None:
        self.bounds = problem.bounds
        self.constraints = tuple(self._guarded(constraint) for constraint in problem.constraints)
        self.remaining = allowance
        #: Where the search ends if it is cut short. The lowest point seen, unless the descent sets it.
        self.incumbent: Array | None = None
        self.lowest, self._lowest_value = start, math.inf
        self.journal, self._position = list(journal), 0
        self._problem = problem
        self._pause_at = math.inf
        self.freeze(start)

    def freeze(self, x: Array) -> None:
        """Hold the problem's discretisation as it is at `x`."""
        self._anchor = x.copy()
        self._frozen: Problem | None = None

    def value_and_gradient(self, x: Array) -> tuple[float, Array]:
        if self.remaining <= 0:
            raise _Stop
        self.remaining -= 1
        value, gradient = self._answer(self._evaluate, x)
        if value < self._lowest_value:
            self.lowest, self._lowest_value = x.copy(), value
        return value, np.array(gradient)

    def pause_if_due(self) -> None:
        if time.monotonic() > self._pause_at:
            raise _Pause

    def _evaluate(self, x: Array) -> tuple[float, Array]:
        self._frozen = self._frozen or self._problem.frozen_at(self._anchor)
        value, gradient = self._frozen.value_and_gradient(x)
        if not (math.isfinite(value) and np.isfinite(gradient).all()):
            raise FloatingPointError
        return value, gradient

    def _answer(self, function: Callable[[Array], Any], x: Array) -> Any:
        if self._position == len(self.journal):
            self.pause_if_due()
            if self._pause_at == math.inf:
                self._pause_at = time.monotonic() + SECONDS_BETWEEN_PAUSES
            try:
                self.journal.append(function(x))
            except Exception:  # A design that cannot be evaluated ends the descent where it stood.
                self.journal.append(None)
        answer = self.journal[self._position]
        self._position += 1
        if answer is None:
            raise _Stop
        return answer

    def _guarded(self, constraint: Constraint) -> Constraint:
        def call(function: Callable[[Array], Any], x: Array) -> Array:
            try:
                return np.array(function(x) if constraint.cheap else self._answer(function, x))
            except Exception:
                raise _Stop from None

        gradient = constraint.gradient and partial(call, constraint.gradient)
        return replace(constraint, function=partial(call, constraint.function), gradient=gradient)


@dataclass(frozen=True, eq=False)
class LocalSearch:
    """`descend(objective, start)` with at most `allowance` evaluations, the last for its true end value."""

    start: Array
    allowance: int
    descend: Callable[[LocalObjective, Array], Array | None]

    def run(self, problem: Problem, journal: Journal) -> Outcome | Journal:
        """Go on from `journal`, to the outcome or to the next pause."""
        objective = LocalObjective(problem, self.start, self.allowance - 1, journal)
        try:
            try:
                end = self.descend(objective, self.start.copy())
            except _Stop:
                end = None
            objective.pause_if_due()
        except _Pause:
            return objective.journal
        end = next(x for x in (end, objective.incumbent, objective.lowest) if x is not None)
        [outcome] = assess(problem, np.clip(end, *problem.bounds.T)[None])
        return replace(outcome, cost=float(problem.cost * (self.allowance - objective.remaining)))
