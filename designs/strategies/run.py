"""What the strategies share: the evaluations so far in the unit cube, and models fitted to them."""

import inspect
from collections.abc import Generator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from designs.problems.problem import Array
from designs.search.outcomes import Outcomes
from designs.search.study import Study, Task
from designs.strategies.algorithms import Indices, order
from designs.strategies.training import Training, nearest

Scoring = Generator[Sequence[Task], Outcomes, Array]

_RISK_ACCEPTED = 0.4  # Well above the rate of chance failures that a study should shrug off.


class Run:
    """`designs`, `scores` and `constraints` hold the full-fidelity evaluations. A failure scores inf."""

    def __init__(self, study: Study, surrogate: Any = None, training: Training | None = None) -> None:
        self.study, self.rng, self.problem = study, study.rng, study.problem
        self.variables = len(self.problem.bounds)
        self._table = np.empty((0, self.variables + 2 + len(self.problem.constraints)))
        self._expose(0)
        self._surrogate, self._training = surrogate, training
        self._rows: dict[bytes, int] = {}
        self._model: Model | None = None
        self._stale = True
        if earlier := study.outcomes():
            self._remember(self.to_unit(earlier.x), earlier)

    @property
    def succeeded(self) -> Indices:
        return np.flatnonzero(np.isfinite(self.scores[:, 1]))

    @property
    def best(self) -> int:
        return int(order(self.scores)[0])

    @property
    def model(self) -> "Model":
        """The surrogate, fitted again if anything has been evaluated since."""
        self._model = self._model or Model(self, self._surrogate)
        if self._stale and self._training:
            rows = self.succeeded
            chosen, weights = self._training.choose(self.designs[rows], self.scores[rows])
            self._model.fit(rows[chosen], weights)
            self.study.formula = getattr(self._model.objective, "formula_", None)
            self._stale = False
        return self._model

    def to_raw(self, designs: Array) -> Array:
        low, high = self.problem.bounds.T
        return low + designs * (high - low)

    def to_unit(self, X: Array) -> Array:
        low, high = self.problem.bounds.T
        return np.clip((X - low) / (high - low), 0, 1)

    def evaluate(self, designs: Array, fidelity: str | None = None) -> Scoring:
        outcomes = yield from self.study.evaluate(self.to_raw(designs), fidelity)
        if fidelity is None:
            self._remember(designs, outcomes)
        return _scores(outcomes)

    def estimate(self, designs: Array) -> Array:
        """True scores where they are known, and the surrogate's elsewhere."""
        scores = self.model.score(designs)
        for index, design in enumerate(designs):
            if (row := self._rows.get(design.tobytes())) is not None:
                scores[index] = self.scores[row]
        return scores

    def share_of(self, count: int, share: float) -> int:
        """How many of `count` designs to evaluate: `share` of them, and enough to fill a batch."""
        return min(max(round(share * count), self.study.batch_size), count)

    def _remember(self, designs: Array, outcomes: Outcomes) -> None:
        self._rows |= {design.tobytes(): row for row, design in enumerate(designs, len(self.designs))}
        start, end = len(self.designs), len(self.designs) + len(designs)
        if end > len(self._table):  # Doubling keeps a long run's copying linear.
            self._table = np.pad(self._table, ((0, end), (0, 0)))
        self._table[start:end] = np.hstack([designs, _scores(outcomes), outcomes.constraints])
        self._expose(end)
        self._stale = True

    def _expose(self, count: int) -> None:
        columns = np.hsplit(self._table[:count], [self.variables, self.variables + 2])
        self.designs, self.scores, self.constraints = columns


class Model:
    """One copy of the surrogate for the objective, and one for each constraint that is not cheap."""

    def __init__(self, run: Run, surrogate: Any) -> None:
        self._run = run
        self.objective = self._copy(surrogate)
        self._constraints = {
            index: self._copy(surrogate) for index, g in enumerate(run.problem.constraints) if not g.cheap
        }
        self._tunes, self._tuned_at = getattr(surrogate, "tune", False), 0

    def fit(self, rows: Indices, weights: Array | None = None) -> "Model":
        run = self._run
        self._designs, self._values = run.designs[rows], run.scores[rows, 1]
        # Tuning kriging costs a hundred fits, so it waits for a third more evaluations.
        if tune := len(run.designs) > 1.33 * self._tuned_at:
            self._tuned_at = len(run.designs)
        targets = [(model, run.constraints[rows, index]) for index, model in self._constraints.items()]
        for estimator, values in [(self.objective, self._values), *targets]:
            if hasattr(estimator, "theta_") and self._tunes:
                estimator.set_params(theta=estimator.theta_, tune=tune)
            weighted = weights is not None and _accepts(estimator.fit, "sample_weight")
            estimator.fit(run.to_raw(self._designs), values, **({"sample_weight": weights} if weighted else {}))
        return self

    def score(self, designs: Array) -> Array:
        values = self.objective.predict(self._run.to_raw(designs))
        return np.nan_to_num(np.c_[self.violation(designs), values], nan=np.inf, posinf=np.inf, neginf=np.inf)

    def violation(self, designs: Array) -> Array:
        run, total = self._run, np.zeros(len(designs))
        X = run.to_raw(designs)
        for index, constraint in enumerate(run.problem.constraints):
            levels = [_level(constraint, x) for x in X] if constraint.cheap else self._constraints[index].predict(X)
            total += np.maximum(levels, 0)
        risk = failure_risk(run.designs, np.isinf(run.scores[:, 1]), designs)
        return total + np.maximum(risk - _RISK_ACCEPTED, 0)

    def uncertainty(self, designs: Array) -> Array:
        """The surrogate's own standard deviation, or else one that grows with the distance from its data."""
        if _accepts(self.objective.predict, "return_std"):
            return self.objective.predict(self._run.to_raw(designs), return_std=True)[1]
        spacing = np.sqrt(2 * self._designs.var(axis=0).sum()) or 1
        return self._values.std() * cdist(designs, self._designs).min(axis=1) / spacing

    def _copy(self, surrogate: Any) -> Any:
        from sklearn.base import clone

        estimator = clone(surrogate)
        for name in (name for name, value in estimator.get_params().items() if value is None):
            if name.endswith("random_state"):
                estimator.set_params(**{name: int(self._run.rng.integers(2**31))})
            elif name == "bounds":
                estimator.set_params(bounds=self._run.problem.bounds)
        return estimator


def failure_risk(tried: Array, failed: NDArray[np.bool_], designs: Array) -> Array:
    """The chance that each of `designs` fails, by a linear fit to the evaluations around them.

    Unlike a vote of neighbours, a plane has a slope that leads out of a failing region, and it averages
    scattered failures away.
    """
    if failed.sum() < 3:
        return np.zeros(len(designs))
    rows, _ = nearest(tried, designs.mean(axis=0), 5 * tried.shape[1] + 10)
    centre, rate = tried[rows].mean(axis=0), failed[rows].mean()
    offsets = tried[rows] - centre
    ridge = (2 * offsets.var() or 1) * np.eye(len(centre))
    slope = np.linalg.solve(offsets.T @ offsets + ridge, offsets.T @ (failed[rows] - rate))
    return rate + (designs - centre) @ slope


def _scores(outcomes: Outcomes) -> Array:
    return np.array([outcome.rank for outcome in outcomes])


def _level(constraint: Any, x: Array) -> float:
    try:
        return constraint(x.copy())
    except Exception:  # As in an evaluation, a design on which a constraint fails is not feasible.
        return np.inf


def _accepts(method: Any, keyword: str) -> bool:
    return keyword in inspect.signature(method).parameters
