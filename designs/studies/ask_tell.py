"""The loop, driven by the user: ask for designs, evaluate them anywhere, and tell the values."""

from collections.abc import Iterable
from contextlib import ExitStack
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from designs.problems.problem import Array, Constraint, Problem
from designs.search.outcomes import failure, judged
from designs.search.study import Point, Strategy
from designs.studies.minimizing import StoreLike, open_loop
from designs.studies.result import Result

_SAME_DESIGN = 1e-4  # Of a variable's range: a design may come back rounded, from a text file.


class Optimizer:
    """`minimize` turned inside out, with the same options and the same result.

    `constraints` are names; their values are told with the objective's. `fingerprint` names the model in a
    store. Use it in a `with` block, or call `close`, to release the store before the study is done.
    """

    def __init__(
        self,
        bounds: ArrayLike,
        *,
        groups: Iterable[Iterable[int]] | None = None,
        names: Iterable[str] | None = None,
        constraints: Iterable[str] = (),
        fingerprint: str = "ask and tell",
        method: str | Strategy = "auto",
        budget: int | None = None,
        seed: int = 0,
        batch_size: int = 1,
        store: StoreLike | None = None,
    ) -> None:
        self._problem = _Told(bounds, groups, names, [Constraint(name, _unknown) for name in constraints])
        self._problem.label = fingerprint
        with ExitStack() as stack:
            self._loop = open_loop(stack, self._problem, method, budget, seed, batch_size, store)
            self._resources = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._resources.close()

    @property
    def done(self) -> bool:
        return not self._awaited()

    def ask(self) -> Array:
        """The designs that await a value, one a row. New ones come only when all of these are told."""
        return np.array(list(self._awaited().values())).reshape(-1, len(self._problem.bounds))

    def tell(self, X: ArrayLike, values: ArrayLike, constraints: ArrayLike = (), error: str | None = None) -> None:
        """Report one design or several, in any order. A NaN value is a failure, and `error` its reason."""
        problem = self._problem
        designs = np.atleast_2d(np.asarray(X, dtype=float))
        objective = np.asarray(values, dtype=float).ravel()
        levels = np.asarray(constraints, dtype=float)
        shape = len(designs), len(problem.constraints)
        if designs.shape != (len(objective), len(problem.bounds)):
            raise ValueError(
                f"tell needs one value for each design of {len(problem.bounds)} variables; "
                f"got {len(objective)} values and designs of shape {designs.shape}"
            )
        if not levels.size and not np.isfinite(objective).any():
            levels = np.full(shape, np.nan)
        if levels.size != shape[0] * shape[1] or (levels.ndim > 1 and levels.shape != shape):
            raise ValueError(f"the constraint values must have shape {shape}, not {levels.shape}")
        awaited, answers = self._awaited(), []
        for x, value, row in zip(designs, objective.tolist(), levels.reshape(shape), strict=True):
            position = self._position(x, awaited)
            asked = awaited.pop(position)
            outcome = judged(problem, asked, value, row)
            answers.append((position, failure(problem, asked, error) if error and outcome.error else outcome))
        self._loop.tell(answers)

    def result(self) -> Result:
        """The best design so far. It is marked `interrupted` until the study is done."""
        self._awaited()
        return self._loop.result()

    def _awaited(self) -> dict[int, Array]:
        tasks = self._loop.ask()
        if not tasks:
            self.close()
        return {position: task.x for position, task in tasks.items() if isinstance(task, Point)}

    def _position(self, x: Array, awaited: dict[int, Array]) -> int:
        if awaited:
            distances = (abs(np.array(list(awaited.values())) - x) / np.ptp(self._problem.bounds, axis=1)).max(1)
            if distances.min() <= _SAME_DESIGN:
                return list(awaited)[distances.argmin()]
        raise ValueError(f"the design {x.tolist()} was not asked for, or has been told already")


class _Told(Problem):
    label: str

    @property
    def fingerprint(self) -> str:
        return self.label

    def evaluate(self, X: Array, fidelity: str | None = None) -> Array:
        return _unknown(X)


def _unknown(x: Array) -> Array:
    raise ValueError("with ask and tell, only the caller can evaluate a design")
