"""True evaluations, and how a problem is asked for them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from designs.problems.problem import Array, Problem


@dataclass(frozen=True, eq=False)
class Outcome:
    """One evaluated design, or the end of one local search. A failure has an `error` and NaN values."""

    x: Array
    value: float
    constraints: Array
    error: str | None = None
    cost: float = 1.0
    fidelity: str | None = None
    stage: str = ""

    @cached_property
    def violation(self) -> float:
        return math.inf if self.error else sum((g for g in self.constraints.tolist() if g > 0), 0.0)

    @property
    def feasible(self) -> bool:
        return self.violation == 0

    @property
    def rank(self) -> tuple[float, float]:
        """Sorts feasible designs by value, then infeasible ones by violation, then failures."""
        return self.violation, math.inf if self.error else self.value


class Outcomes(tuple[Outcome, ...]):
    """Outcomes in the order proposed, and their fields as arrays."""

    @cached_property
    def x(self) -> Array:
        return np.array([outcome.x for outcome in self])

    @cached_property
    def values(self) -> Array:
        return np.array([outcome.value for outcome in self])

    @cached_property
    def constraints(self) -> Array:
        return np.array([outcome.constraints for outcome in self])

    @cached_property
    def violation(self) -> Array:
        return np.array([outcome.violation for outcome in self])

    @property
    def failed(self) -> NDArray[np.bool_]:
        return np.isnan(self.values)

    @property
    def feasible(self) -> NDArray[np.bool_]:
        return self.violation == 0

    def order(self) -> NDArray[np.intp]:
        """Indices, best first."""
        return np.lexsort((self.values, self.violation))


def reason(error: BaseException) -> str:
    """Short, and fit to store even if it quotes an undecodable file name."""
    return f"{type(error).__name__}: {error}"[:2000].encode(errors="backslashreplace").decode()


def failure(problem: Problem, x: Array, error: str, fidelity: str | None = None) -> Outcome:
    unknown = np.full(len(problem.constraints), np.nan)
    return Outcome(x, math.nan, unknown, error, problem.cost_of(fidelity), fidelity)


def judged(
    problem: Problem, x: Array, value: float, constraints: Iterable[float], fidelity: str | None = None
) -> Outcome:
    """The outcome of these numbers: a failure unless all are finite."""
    if not math.isfinite(value):
        return failure(problem, x, f"the objective is {value}", fidelity)
    levels = list(constraints)
    for constraint, level in zip(problem.constraints, levels, strict=True):
        if not math.isfinite(level):
            return failure(problem, x, f"constraint {constraint.name!r} is {level}", fidelity)
    return Outcome(x, float(value), np.array(levels, dtype=float), None, problem.cost_of(fidelity), fidelity)


def assess(problem: Problem, X: Array, fidelity: str | None = None) -> list[Outcome]:
    """Evaluate each row with its constraints. Whatever goes wrong becomes that row's failure."""
    values = np.full(len(X), np.nan)
    if problem.vectorised and len(X) > 1:
        try:
            values = problem.evaluate(X, fidelity)
        except Exception:
            half = len(X) // 2
            return assess(problem, X[:half], fidelity) + assess(problem, X[half:], fidelity)
    return [_complete(problem, x, value, fidelity) for x, value in zip(X, values.tolist(), strict=True)]


def _complete(problem: Problem, x: Array, value: float, fidelity: str | None) -> Outcome:
    try:
        if math.isnan(value):
            value = problem.evaluate(x[None], fidelity)[0]
        return judged(problem, x, value, (g(x.copy()) for g in problem.constraints), fidelity)
    except (Exception, SystemExit) as error:  # Solver scripts often end in sys.exit.
        return failure(problem, x, reason(error), fidelity)
