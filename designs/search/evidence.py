"""What a search has seen so far, as arrays in the unit cube."""

import numpy as np
from numpy.typing import NDArray

from designs.plans.latin import latin_hypercube
from designs.problems.problem import Array
from designs.search.study import Steps, Study

_HUGE = 1e100  # Solvers signal trouble with the largest float, whose square overflows.


class Cube:
    """Maps between a box and the unit cube."""

    def __init__(self, bounds: Array) -> None:
        self._low, self._high = bounds.T
        self.span = self._high - self._low

    def raw(self, U: Array) -> Array:
        return np.minimum(self._low + U * self.span, self._high)

    def unit(self, X: Array) -> Array:
        return (X - self._low) / self.span


class Evidence:
    """The study's full evaluations. `update` takes in new ones, and `best` is the row of the best."""

    def __init__(self, study: Study) -> None:
        problem = study.problem
        self.cube, self._history, self._read = Cube(problem.bounds), study.history, 0
        self.U, self.values = np.empty((0, len(problem.bounds))), np.empty(0)
        self.levels = np.empty((0, len(problem.constraints)))
        self.best, self._rank = 0, (np.inf, np.inf)
        self.update()

    def __len__(self) -> int:
        return len(self.values)

    @property
    def failed(self) -> NDArray[np.bool_]:
        return np.isnan(self.values)

    @property
    def any_feasible(self) -> bool:
        return self._rank[0] == 0

    def update(self) -> None:
        new = [outcome for outcome in self._history[self._read :] if outcome.fidelity is None]
        self._read = len(self._history)
        for row, outcome in enumerate(new, start=len(self)):
            if outcome.rank < self._rank:
                self.best, self._rank = row, outcome.rank
        self.U = np.vstack([self.U, *(self.cube.unit(outcome.x) for outcome in new)])
        self.values = np.append(self.values, np.clip([outcome.value for outcome in new], -_HUGE, _HUGE))
        self.levels = np.vstack([self.levels, *(outcome.constraints.clip(-_HUGE, _HUGE) for outcome in new)])

    def nearest(self, count: int, failures: bool = False) -> NDArray[np.intp]:
        """The rows nearest to the best design, nearest first."""
        order = np.argsort(((self.U - self.U[self.best]) ** 2).sum(axis=1), kind="stable")
        return (order if failures else order[~self.failed[order]])[:count]


def given_design(study: Study) -> Array:
    """The problem's own start as one row, or no rows if it has none within its bounds."""
    start, (low, high) = study.problem.start, study.problem.bounds.T
    if start is None or not ((low <= start) & (start <= high)).all():
        return np.empty((0, len(low)))
    return start[None]


def sample(study: Study, count: int) -> Steps:
    """Evaluate a Latin hypercube in whole batches, and more until three designs have not failed."""
    cube, given = Cube(study.problem.bounds), given_design(study)
    count = min(count + -count % study.batch_size, study.remaining)
    with study.stage("latin hypercube"):
        while (known := study.outcomes()).failed.sum() + 3 > len(known) or len(known) < count:
            plan = cube.raw(latin_hypercube(max(count, 2), len(cube.span), seed=study.rng))
            yield from study.evaluate(plan if known else np.vstack([given, plan[len(given) :]]))
