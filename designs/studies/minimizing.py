"""`minimize`, and the table of its methods."""

import difflib
import os
import pkgutil
import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from designs.problems.calls import Function
from designs.problems.function import FunctionProblem
from designs.problems.parts import Constraints
from designs.problems.problem import Problem
from designs.search.study import Strategy
from designs.strategies import STRATEGIES
from designs.studies.executors import thread_pools
from designs.studies.loop import Loop
from designs.studies.result import NoAnswer, Progress, RecheckFailed, Result
from designs.studies.store import Store
from designs.studies.workers import Workers

METHODS: dict[str, str | Strategy] = {
    "auto": "designs.search.default.auto:AutoSearch",
    "surrogate": "designs.search.default.surrogate:SurrogateSearch",
    "intervening": "designs.search.default.intervening:InterveningSearch",
    "gradient": "designs.search.default.gradient:GradientSearch",
    **STRATEGIES,
}
MAX_BUDGET = 10**8
MAX_BATCH_SIZE = 10**4
_LONE_EVALUATIONS_NOTICED = 5
_IDLE_WORKERS = (
    "designs are being evaluated one at a time while the other workers wait; to use them all, "
    "start a study with batch_size (--batch-size) set to the number of workers"
)

StoreLike = Store | str | os.PathLike[str]


def minimize(
    problem: Problem | Function,
    bounds: ArrayLike | None = None,
    *,
    groups: Iterable[Iterable[int]] | None = None,
    names: Iterable[str] | None = None,
    constraints: Constraints | None = None,
    gradient: Function | bool | None = None,
    fidelities: Mapping[str, tuple[Function, float]] | None = None,
    fingerprint: str | None = None,
    method: str | Strategy = "auto",
    budget: int | None = None,
    seed: int = 0,
    batch_size: int = 1,
    store: StoreLike | None = None,
    executor: Any = None,
    progress: Callable[[Progress], None] | None = None,
) -> Result:
    """Find the lowest feasible design of a problem, or of a function within bounds.

    Parameters
    ----------
    bounds, groups, names, constraints, gradient, fidelities, fingerprint
        Describe a plain function, as in `FunctionProblem`. A `Problem` brings its own, but may be given
        other bounds or groups, and more constraints.
    method
        A name in `METHODS`, or a `Strategy`.
    budget
        True evaluations, never exceeded. A value with its gradient counts as one.
    batch_size
        Designs proposed at a time. Set it to the number of workers; the result depends on it, not on them.
    store
        An SQLite file of the evaluations. The same call resumes the study; a larger budget extends it.
    executor
        A `concurrent.futures` executor or a Dask client.
    progress
        Called with a `Progress` as evaluations arrive.

    Ctrl-C returns the best design so far, marked `interrupted`. `NoFeasibleDesign` or `EvaluationsFailed`
    is raised if there is no design to return.
    """
    description = {
        "bounds": bounds,
        "groups": groups,
        "names": names,
        "constraints": constraints,
        "gradient": gradient,
        "fidelities": fidelities,
        "fingerprint": fingerprint,
    }
    problem = _as_problem(problem, {key: value for key, value in description.items() if value is not None})
    with ExitStack() as stack:
        workers = stack.enter_context(Workers(problem, executor))
        loop = open_loop(stack, problem, method, budget, seed, batch_size, store)
        if problem.vectorised or problem.has_gradient:  # Local searches' rounding depends on BLAS's threads.
            stack.enter_context(thread_pools().limit(limits=1))
        lone = 0
        try:
            while tasks := loop.ask():
                for answers, slow in workers.run(tasks, loop.journal):
                    loop.tell(answers, slow)
                    if slow and batch_size == len(tasks) == 1 < workers.width:
                        lone += 1
                        if lone == _LONE_EVALUATIONS_NOTICED:
                            warnings.warn(_IDLE_WORKERS, stacklevel=2)
                    if progress:
                        progress(loop.progress())
                    if loop.finished:
                        break
            result = loop.result()
            result = replace(result, checks=problem.check(result.x.copy(), executor))
            if objection := problem.objection(result.checks):
                raise RecheckFailed(objection, result)
            return result
        except KeyboardInterrupt as interrupt:
            try:
                return replace(loop.result(), interrupted=True)
            except NoAnswer:
                raise interrupt from None


def open_loop(
    stack: ExitStack,
    problem: Problem,
    method: str | Strategy,
    budget: int | None,
    seed: int,
    batch_size: int,
    store: StoreLike | None,
) -> Loop:
    """Check the settings, and only then open the store, which closes with `stack`."""
    strategy = method if isinstance(method, Strategy) else strategy_named(method)
    name = method if isinstance(method, str) else repr(method)
    least = strategy.minimum_budget(problem)
    budget = _whole("budget", strategy.default_budget(problem) if budget is None else budget, 1, MAX_BUDGET)
    if budget < least:
        raise ValueError(f"a budget of {budget} is too small for method {name!r}, which needs {least} here")
    seed = _whole("seed", seed, 0, 2**64 - 1)
    batch_size = _whole("batch_size", batch_size, 1, MAX_BATCH_SIZE)
    if store is not None and not isinstance(store, Store):
        store = stack.enter_context(Store(store))
    if store is not None:
        stack.callback(store.commit)
    return Loop(problem, name, strategy, budget, seed, batch_size, store)


def strategy_named(name: str) -> Strategy:
    if name not in METHODS:
        nearest = difflib.get_close_matches(str(name), METHODS, n=1)
        hint = f" (did you mean {nearest[0]!r}?)" if nearest else ""
        raise ValueError(f"unknown method {name!r}{hint}; the methods are {', '.join(METHODS)}")
    method = METHODS[name]
    return pkgutil.resolve_name(method)() if isinstance(method, str) else method


def _as_problem(problem: Problem | Function, description: dict[str, Any]) -> Problem:
    if isinstance(problem, Problem):
        return _amended(problem, description) if description else problem
    if "bounds" not in description:
        raise ValueError("a function needs bounds: one (low, high) pair for each variable")
    return FunctionProblem(problem, **description)


def _amended(problem: Problem, changes: dict[str, Any]) -> Problem:
    if fixed := sorted(changes.keys() - {"bounds", "groups", "constraints"}):
        raise ValueError(f"a Problem brings its own {' and '.join(fixed)}")
    return problem.amended(**changes)


def _whole(name: str, value: Any, least: int, most: int) -> int:
    if not (isinstance(value, int | float | np.number) and least <= value <= most and value == int(value)):
        raise ValueError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}")
    return int(value)
