"""The loop, driven by the user: ask for designs, evaluate them anywhere, and tell the values."""

from collections.abc import Iterable
from contextlib import ExitStack
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from designs.problems.function import FunctionProblem
from designs.problems.parts import Constraint
from designs.problems.problem import Groups
from designs.problems.space import Array, Bounds
from designs.search.outcomes import failure, judged
from designs.search.study import Strategy, Trial
from designs.studies.loop import StoreLike, open_loop
from designs.studies.methods import SearchSettings
from designs.studies.result import Result

_SAME_DESIGN = 1e-4  # Of a variable's range: a design may come back rounded, from a text file.


class Optimizer:
    """`minimize` turned inside out: it proposes designs, and you evaluate them.

    Use it in a `with` block, or call `close`, to release the store before the study is done.

    Parameters
    ----------
    bounds : sequence of (low, high)
        The range of each variable.
    constraints : sequence of str
        The constraints' names. Their values are told with the objective's.
    fingerprint : str
        Names the model in a store, which refuses another. Stored values cannot be checked here, since only
        you can evaluate a design.
    groups, names, method, budget, seed, batch_size, store
        As in `minimize`, which gives the same result.

    Raises
    ------
    StoreError
        If the store is another study's, in use, damaged or not writable.
    ValueError
        If an argument is out of range.
    """

    def __init__(
        self,
        bounds: Bounds,
        *,
        groups: Groups | None = None,
        names: Iterable[str] | None = None,
        constraints: Iterable[str] = (),
        fingerprint: str = "ask and tell",
        method: str | Strategy = "auto",
        budget: int | None = None,
        seed: int = 0,
        batch_size: int = 1,
        store: StoreLike | None = None,
    ) -> None:
        told = [Constraint(name, _only_the_caller_knows) for name in _constraint_names(constraints)]
        self._problem = FunctionProblem(
            _only_the_caller_knows, bounds, groups=groups, names=names, constraints=told, fingerprint=fingerprint
        )
        settings = SearchSettings.checked(self._problem, method, budget, seed, batch_size)
        self._resources = ExitStack()
        self._loop = self._resources.enter_context(open_loop(self._problem, settings, store))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the store. Everything that was told is in it."""
        self._resources.close()

    @property
    def done(self) -> bool:
        """Whether the study is over, so that no design awaits a value."""
        return not self._awaited()

    def ask(self) -> Array:
        """The designs that await a value, of shape (designs, variables). New ones come when all of these are told."""
        designs = list(self._awaited().values())
        return np.array(designs).reshape(-1, len(self._problem.space))

    def tell(self, X: ArrayLike, values: ArrayLike, constraints: ArrayLike = (), error: str | None = None) -> None:
        """Report one design or several, in any order.

        Parameters
        ----------
        X : array of shape (designs, variables) or (variables,)
            Designs that `ask` gave. They may be rounded to a ten-thousandth of each range.
        values : array of shape (designs,), or float
            Their objectives. NaN is a failure.
        constraints : array of shape (designs, constraints)
            The constraints' values, at most zero where met. Leave them out if every design failed.
        error : str, optional
            The reason to record for the failures.

        Raises
        ------
        ValueError
            If the shapes disagree, or a design was not asked for. Nothing is recorded then.
        """
        problem = self._problem
        designs = np.atleast_2d(np.asarray(X, dtype=float))
        objectives = _numbers(values).ravel()
        if designs.shape != (len(objectives), len(problem.space)):
            raise ValueError(
                f"tell needs one value for each design of {len(problem.space)} variables; "
                f"got {len(objectives)} values and designs of shape {designs.shape}"
            )
        levels = self._levels(constraints, objectives)

        awaited = self._awaited()
        outcomes = {}
        for x, value, row in zip(designs, objectives.tolist(), levels, strict=True):
            position = self._position_of(x, awaited)
            asked = awaited.pop(position)
            outcome = judged(problem, asked, value, row)
            outcomes[position] = failure(problem, asked, error) if error and outcome.error else outcome
        self._loop.tell(outcomes)

    def result(self) -> Result:
        """The best design so far, marked `interrupted` until the study is done. It raises as `minimize` does."""
        self._awaited()  # The strategy may have its last word still to say.
        return self._loop.result()

    def _awaited(self) -> dict[int, Array]:
        tasks = self._loop.ask()
        if not tasks:
            self.close()
        designs = {position: task.x for position, task in tasks.items() if isinstance(task, Trial)}
        if len(designs) < len(tasks):
            raise ValueError("this method runs local searches, which ask and tell cannot; use minimize")
        return designs

    def _levels(self, constraints: ArrayLike, objectives: Array) -> Array:
        """The constraints' values, of shape (designs, constraints)."""
        shape = (len(objectives), len(self._problem.constraints))
        if np.asarray(constraints).dtype.kind == "b":  # True would count as 1, and so as broken.
            raise ValueError("the constraint values must be numbers, at most zero if met, not True or False")
        levels = _numbers(constraints)
        if not levels.size and not np.isfinite(objectives).any():
            return np.full(shape, np.nan)
        is_flat = levels.ndim <= 1 and levels.size == np.prod(shape)
        if not (is_flat or levels.shape == shape):
            raise ValueError(f"the constraint values must have shape {shape}, not {levels.shape}")
        return levels.reshape(shape)

    def _position_of(self, x: Array, awaited: dict[int, Array]) -> int:
        if awaited:
            offsets = (np.array(list(awaited.values())) - x) / self._problem.space.span
            distances = np.abs(offsets).max(axis=1)
            if distances.min() <= _SAME_DESIGN:
                return list(awaited)[distances.argmin()]
        raise ValueError(f"the design {x.tolist()} was not asked for, or has been told already")


def _constraint_names(constraints: Iterable[str]) -> list[str]:
    names = [constraints] if isinstance(constraints, str) else list(constraints)
    if not all(isinstance(name, str) for name in names):
        raise ValueError(f"with ask and tell, constraints are given by their names, not {names}")
    return names


def _numbers(told: ArrayLike) -> Array:
    """As floats, with NaN where they are masked."""
    return np.ma.asarray(told, dtype=float).filled(np.nan)


def _only_the_caller_knows(x: Array) -> Array:
    raise ValueError("with ask and tell, only the caller can evaluate a design")
