"""The trade-off between two objectives, by limiting the second and minimising the first."""

import math
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TypedDict, Unpack

import numpy as np
import pandas as pd

from designs.problems.calls import Function, one_number
from designs.problems.function import FunctionProblem
from designs.problems.parts import Constraint, Constraints, DrawingConstraint, Objective
from designs.problems.problem import VALUE, Groups, Pool, Problem, require_problem
from designs.problems.robust import RobustProblem
from designs.problems.space import Array, Bounds
from designs.search.default.opening import FEWEST_EVALUATIONS
from designs.search.study import Strategy
from designs.studies.database import StoreError
from designs.studies.methods import MAX_BUDGET, strategy_of
from designs.studies.minimizing import ProgressCallback, minimize
from designs.studies.result import NoFeasibleDesign, Progress, Result
from designs.studies.resuming import as_begun
from designs.studies.store import Store
from truss.errors import whole_number
from truss.files import FilePath

MAX_POINTS = 1000
_CHEAP_EVALUATIONS = 500  # For finding the least of a cheap second objective.
_ELBOW_ROOM = 1e-3  # The tightest limit leaves this share of the range, so that it admits more than a point.
_ROOM_FOR_MARGINS = 0.05  # The same, where constraints must hold in builds: the range's end meets them only as drawn.


@dataclass(frozen=True, eq=False)
class Front:
    """Feasible designs, none beaten in both objectives, by rising second objective.

    Attributes
    ----------
    x : ndarray of shape (designs, variables)
        The designs.
    values : ndarray of shape (designs, 2)
        Their first and second objectives.
    names : (str, str)
        The names of those two columns.
    variables : tuple of str
        The names of the columns of `x`.
    nfev : int
        The budget spent by all the searches.
    results : tuple of Result
        The search that found each design.
    interrupted : bool
        True after Ctrl-C.
    """

    x: Array
    values: Array
    names: tuple[str, str]
    variables: tuple[str, ...]
    nfev: int
    results: tuple[Result, ...] = field(repr=False)
    interrupted: bool = False

    def table(self) -> pd.DataFrame:
        """One row for each design: its two objectives, then its variables."""
        return pd.DataFrame(np.hstack([self.values, self.x]), columns=[*self.names, *self.variables])


class SharedSettings(TypedDict, total=False):
    """The arguments of `minimize` that every search of a front gets as they are."""

    fingerprint: str | None
    seed: int
    batch_size: int
    executor: Pool | None


def pareto_front(
    problem: Problem,
    second: Objective | Function,
    points: int = 8,
    *,
    bounds: Bounds | None = None,
    groups: Groups | None = None,
    constraints: Constraints = (),
    budget: int | None = None,
    method: str | Strategy = "auto",
    store: FilePath | None = None,
    progress: ProgressCallback | None = None,
    **settings: Unpack[SharedSettings],
) -> Front:
    """Find designs that trade the problem's objective against a second one. The front need not be convex.

    One search minimises each objective alone. The others minimise the first under evenly spaced limits on
    the second.

    Parameters
    ----------
    problem : Problem
        The first objective, with the bounds and constraints.
    second : Objective or callable
        The second objective.
    points : int
        The most designs to return, from 2 to 1,000.
    budget : int, optional
        Evaluations for all the searches together. The default is twice that of one search.
    store : path, optional
        A folder, which gets a store for each search. The same call resumes the front.
    bounds, groups, constraints, method, progress, fingerprint, seed, batch_size, executor
        As in `minimize`. A `fingerprint` here covers the second objective too.

    Returns
    -------
    Front

    Raises
    ------
    ValueError
        If the budget is too small for so many points, and whatever `minimize` raises.
    """
    require_problem(problem)
    points = whole_number("points", points, 2, MAX_POINTS)
    if bounds is not None or groups is not None or constraints:
        problem = problem.amended(bounds, groups, constraints)
    if not isinstance(second, Objective):
        second = Objective("second", second)
    folder = None if store is None else Path(store)
    if folder is not None:
        problem = as_begun(problem, folder / "point-1.db")
    return _Searches(problem, second, points, budget, method, folder, progress, settings).run()


def search_budget(problem: Problem, second: Objective, points: int, budget: int | None, method: str | Strategy) -> int:
    """The budget of each search of `pareto_front` with these arguments. Raises ValueError if that is too small."""
    return _Searches(problem, second, points, budget, method, None, None, {}).share


class _Searches:
    """The searches of one front, which share its budget equally."""

    def __init__(
        self,
        problem: Problem,
        second: Objective,
        points: int,
        budget: int | None,
        method: str | Strategy,
        folder: Path | None,
        progress: ProgressCallback | None,
        settings: SharedSettings,
    ) -> None:
        self._problem = problem
        self._second = second
        self._points = points
        self._method = method
        self._folder = folder
        self._progress = progress
        self._settings = settings
        self._spent = 0
        self._is_second_free = second.cheap and all(constraint.cheap for constraint in problem.constraints)
        searches = points if self._is_second_free else points + 1
        self._budget = self._checked_budget(budget, searches)
        self.share = self._budget // searches

    def run(self) -> Front:
        self._require_stored_share()
        first_alone = self._search("point 1", self._problem, self._method, self.share)
        results = [first_alone]
        if first_alone.interrupted:
            return self._front(results, interrupted=True)

        last = self._search_second_alone(first_alone.x)
        low = last.fun
        span = self._second_at(first_alone.x) - low
        if span <= 0:  # The objectives agree.
            return self._front(results, last.interrupted)
        for number, step in enumerate(np.linspace(self._elbow_room(), 1, self._points)[:-1], start=2):
            if last.interrupted:
                break
            # The last answer meets this looser limit, so every search starts with a feasible design.
            limit = _limit_on(self._second, low + step * span, span)
            limited = self._problem.amended(constraints=[limit], start=last.x)
            try:
                last = self._search(f"point {number}", limited, self._method, self.share)
            except NoFeasibleDesign:  # As built, or in a store of an earlier release, the start may break a limit.
                self._spent += self.share
            else:
                results.append(last)
        return self._front(results, last.interrupted)

    def _elbow_room(self) -> float:
        problem = self._problem
        has_margins = isinstance(problem, RobustProblem) and problem.is_limited_as_built and problem.constraints
        return _ROOM_FOR_MARGINS if has_margins else _ELBOW_ROOM

    def _checked_budget(self, budget: int | None, searches: int) -> int:
        strategy = strategy_of(self._method)
        least_of_one = strategy.minimum_budget(self._problem)
        if not self._is_second_free:
            least_of_one = max(least_of_one, FEWEST_EVALUATIONS)
        least = searches * least_of_one
        if budget is None:
            return max(2 * strategy.default_budget(self._problem), least)
        budget = whole_number("budget", budget, 1, MAX_BUDGET)
        if budget < least:
            raise ValueError(
                f"a budget of {budget} is too small for a front of {self._points} points, which needs {least}"
            )
        return budget

    def _require_stored_share(self) -> None:
        """Longer first searches would move the limits, and the later stores could never be resumed."""
        path = self._store_of("point 2")
        if path is None or not path.exists():
            return
        with Store(path) as store:
            share = max(store.budgets(), default=self.share)
        if share != self.share:
            raise StoreError(
                f"{self._folder} holds a front whose searches have a budget of {share} each, not {self.share}. "
                "Use the same budget and points to resume it, or another folder"
            )

    def _store_of(self, name: str) -> Path | None:
        return None if self._folder is None else self._folder / f"{name.replace(' ', '-')}.db"

    def _search(self, name: str, problem: Problem, method: str | Strategy, budget: int, free: bool = False) -> Result:
        progress = None if free else partial(self._report, name)
        store = self._store_of(name)
        result = minimize(problem, method=method, budget=budget, store=store, progress=progress, **self._settings)
        if not free:
            self._spent += result.nfev
        return result

    def _search_second_alone(self, start: Array) -> Result:
        problem = self._problem.nominal
        alone = FunctionProblem(
            self._second.function,
            problem.space,
            groups=problem.groups,
            names=problem.names,
            constraints=problem.constraints,
            gradient=self._second.gradient,
            start=start,
        )
        # Its constraints are the problem's, and so is what a store may assume about them.
        alone.revision = problem.revision
        alone.trusted = problem.trusted - {VALUE}
        if self._is_second_free:
            budget = _CHEAP_EVALUATIONS
        elif self._second.cheap:
            budget = min(self.share, _CHEAP_EVALUATIONS)
        else:
            budget = self.share
        return self._search("second alone", alone, "auto", budget, free=self._is_second_free)

    def _report(self, name: str, step: Progress) -> None:
        if self._progress:
            stage = f"{name}: {step.stage}"
            self._progress(replace(step, stage=stage, spent=self._spent + step.spent, budget=self._budget))

    def _second_at(self, x: Array) -> float:
        value = one_number(self._second.function(x), f"objective {self._second.name!r}")
        if not math.isfinite(value):
            raise ValueError(f"objective {self._second.name!r} is {value} at {x.tolist()}, a design of the front")
        return value

    def _front(self, results: list[Result], interrupted: bool) -> Front:
        values = np.array([[result.fun, self._second_at(result.x)] for result in results])
        kept = _unbeaten(values)
        found = tuple(results[index] for index in kept)
        return Front(
            x=np.array([result.x for result in found]),
            values=values[kept],
            names=(VALUE, self._second.name),
            variables=self._problem.names,
            nfev=self._spent,
            results=found,
            interrupted=interrupted,
        )


def _limit_on(second: Objective, limit: float, span: float) -> Constraint:
    """That the second objective is at most `limit`, in units of its `span` over the front."""
    excess = partial(_scaled, second.function, limit, span)
    gradient = None if second.gradient is None else partial(_scaled, second.gradient, 0.0, span)
    return DrawingConstraint(f"{second.name} above this point's", excess, gradient, second.cheap)


def _scaled(function: Function, origin: float, span: float, x: Array) -> Array:
    return (np.asarray(function(x)) - origin) / span


def _unbeaten(values: Array) -> list[int]:
    """The rows that no other beats in both columns, by rising second column."""
    kept = []
    lowest_first = math.inf
    for index in np.lexsort(values.T).tolist():
        if values[index, 0] < lowest_first:
            kept.append(index)
            lowest_first = values[index, 0]
    return kept
