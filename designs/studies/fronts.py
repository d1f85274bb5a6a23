"""The trade-off between two objectives, by limiting the second and minimising the first."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from designs.problems.function import FunctionProblem
from designs.problems.parts import Objective as Objective
from designs.problems.problem import Array, Constraint, Problem
from designs.search.default.surrogate import FEWEST_EVALUATIONS
from designs.search.study import Strategy
from designs.studies.minimizing import minimize, strategy_named
from designs.studies.result import Progress, Result

MAX_POINTS = 1000
_CHEAP_EVALUATIONS = 500  # For finding the least of a cheap second objective.
_ELBOW_ROOM = 1e-3  # The tightest limit leaves this share of the range, so that it admits more than a point.


@dataclass(frozen=True, eq=False)
class Front:
    """Feasible designs, none beaten in both objectives, by rising second objective.

    `values` has a column for each of `names`, and `results` holds the search that found each design.
    """

    x: Array
    values: Array
    names: tuple[str, str]
    variables: tuple[str, ...]
    nfev: int
    results: tuple[Result, ...] = field(repr=False)
    interrupted: bool = False

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(np.c_[self.values, self.x], columns=[*self.names, *self.variables])


def pareto_front(
    problem: Problem,
    second: Objective | Callable[[Array], Any],
    points: int = 8,
    *,
    budget: int | None = None,
    method: str | Strategy = "auto",
    store: str | PathLike[str] | None = None,
    progress: Callable[[Progress], None] | None = None,
    **settings: Any,
) -> Front:
    """Up to `points` designs, evenly spread in `second`. The front need not be convex.

    `budget` covers all the searches, and is by default twice that of one. `store` is a folder, with a file
    for each search. The other settings are those of `minimize`.
    """
    if not isinstance(problem, Problem):
        raise ValueError("expected a Problem: wrap a function in FunctionProblem(function, bounds)")
    if not (isinstance(points, Integral) and 2 <= points <= MAX_POINTS):
        raise ValueError(f"points must be a whole number from 2 to {MAX_POINTS}, not {points!r}")
    second = second if isinstance(second, Objective) else Objective("second", second)
    strategy = method if isinstance(method, Strategy) else strategy_named(method)
    free = second.cheap and all(constraint.cheap for constraint in problem.constraints)
    searches = points + (not free)
    least = searches * max(strategy.minimum_budget(problem), 0 if free else FEWEST_EVALUATIONS)
    total = max(2 * strategy.default_budget(problem), least) if budget is None else budget
    if not total >= least:
        raise ValueError(f"a budget of {budget} is too small for a front of {points} points, which needs {least}")
    share, spent = total // searches, 0
    if store is not None:
        Path(store).mkdir(parents=True, exist_ok=True)

    def report(name: str, step: Progress) -> None:
        if progress:
            progress(replace(step, stage=f"{name}: {step.stage}", spent=spent + step.spent, budget=total))

    def search(name: str, target: Problem, **changes: Any) -> Result:
        path = None if store is None else Path(store, f"{name.replace(' ', '-')}.db")
        own = {"method": method, "budget": share, "store": path, "progress": partial(report, name)}
        return minimize(target, **(settings | own | changes))

    last = search("point 1", problem)
    results, spent = [last], last.nfev
    if not last.interrupted:
        alone: dict[str, Any] = {"budget": min(share, _CHEAP_EVALUATIONS) if second.cheap else share}
        if free:
            alone = {"budget": _CHEAP_EVALUATIONS, "progress": None}
        last = search("second alone", _second_alone(problem, second, last.x), method="auto", **alone)
        spent += 0 if free else last.nfev
        low, span = last.fun, float(second.function(results[0].x.copy())) - last.fun
        for step in np.linspace(_ELBOW_ROOM, 1, points)[: points - 1 if span > 0 else 0]:
            if last.interrupted:
                break
            # The last answer meets this looser limit, so every search starts with a feasible design.
            limited = copy(problem)
            limited.start = last.x
            last = search(f"point {len(results) + 1}", limited, constraints=[_limit(second, low + step * span, span)])
            results.append(last)
            spent += last.nfev
    return _front(problem, second, results, spent, last.interrupted)


def _second_alone(problem: Problem, second: Objective, start: Array) -> Problem:
    return FunctionProblem(
        second.function,
        problem.bounds,
        groups=problem.groups,
        names=problem.names,
        constraints=problem.constraints,
        gradient=second.gradient,
        start=start,
    )


def _limit(second: Objective, limit: float, span: float) -> Constraint:
    gradient = second.gradient and partial(_excess, second.gradient, 0.0, span)
    excess = partial(_excess, second.function, limit, span)
    return Constraint(f"{second.name} above this point's", excess, gradient, second.cheap)


def _excess(function: Callable[[Array], Any], limit: float, span: float, x: Array) -> Any:
    return (np.asarray(function(x)) - limit) / span


def _front(problem: Problem, second: Objective, results: list[Result], spent: int, interrupted: bool) -> Front:
    values = np.array([[result.fun, float(second.function(result.x.copy()))] for result in results])
    order = np.lexsort(values.T)
    lowest_before = np.minimum.accumulate(np.r_[np.inf, values[order[:-1], 0]])
    kept = order[values[order, 0] < lowest_before]
    found = tuple(results[i] for i in kept)
    designs = np.array([result.x for result in found])
    return Front(designs, values[kept], ("value", second.name), problem.names, spent, found, interrupted)
