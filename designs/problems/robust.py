"""Designs that survive being built: objectives and spreads under independent, uniform errors."""

import hashlib
from copy import copy
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc

from designs.plans.latin import latin_hypercube
from designs.problems.problem import Array, Problem
from designs.studies.workers import evaluate_stream

MAX_SAMPLES = 10**6
_BLOCK = 1000


@dataclass(frozen=True, eq=False)
class Spread:
    """The objective of one design as drawn, and of its random builds less `failures` that had none."""

    nominal: float
    values: Array = field(repr=False)
    tolerance: Array = field(repr=False)
    failures: int = 0

    @property
    def mean(self) -> float:
        return float(self.values.mean())

    @property
    def worst(self) -> float:
        return float(self.values.max())

    def percentile(self, q: float) -> float:
        return float(np.percentile(self.values, q))

    def summary(self) -> dict[str, float]:
        return {
            "nominal": self.nominal,
            "mean": self.mean,
            "median": self.percentile(50),
            "percentile_95": self.percentile(95),
            "worst": self.worst,
            "samples": len(self.values) + self.failures,
            "failures": self.failures,
        }


class _Builds:
    """Turns a design and errors into rows for the problem that evaluates them."""

    def __init__(self, problem: Problem, tolerance: ArrayLike, built: Problem | None) -> None:
        if not isinstance(problem, Problem):
            raise ValueError("expected a Problem: wrap a function in FunctionProblem(function, bounds)")
        self.problem, self._appends = built or problem, built is not None
        count = len(self.problem.bounds) - self._appends * len(problem.bounds)
        widths = np.asarray(tolerance, dtype=float)
        if widths.shape not in ((), (count,)) or not (np.isfinite(widths) & (widths >= 0)).all():
            raise ValueError(f"the tolerance must be one half-width or {count}, none negative; got {widths}")
        self.tolerance = np.full(count, widths)

    def rows(self, x: Array, errors: Array) -> Array:
        return np.c_[np.tile(x, (len(errors), 1)), errors] if self._appends else x + errors

    def exact(self, x: Array) -> Array:
        return self.rows(x, 0 * self.tolerance[None])[0]


class RobustProblem(Problem):
    """The mean or a percentile of `problem` over builds of a design. Constraints hold for the design itself.

    Parameters
    ----------
    tolerance
        The half-width of each variable's error, or one for all. Builds may lie this far outside the bounds.
    statistic
        ``"mean"``, or a percentile such as 95, by the smooth estimate of Harrell and Davis.
    samples
        Builds in each evaluation, which costs that many. Every design meets the same errors.
    start
        A design to try first, such as the nominal optimum.
    built
        For errors that are not in the variables: a problem over the variables followed by the errors.
    """

    def __init__(
        self,
        problem: Problem,
        tolerance: ArrayLike,
        statistic: Literal["mean"] | float = "mean",
        samples: int = 32,
        seed: int = 0,
        *,
        start: ArrayLike | None = None,
        built: Problem | None = None,
    ) -> None:
        self._builds = _Builds(problem, tolerance, built)
        start = problem.start if start is None else start
        super().__init__(problem.bounds, problem.groups, problem.names, problem.constraints, start=start)
        self._nominal, self.statistic, self._seed = problem, statistic, seed
        self.tolerance = self._builds.tolerance
        self._weights = _order_weights(statistic, _count(samples))
        self._errors = (2 * latin_hypercube(samples, len(self.tolerance), seed=seed) - 1) * self.tolerance
        self.has_gradient, self.vectorised = self._builds.problem.has_gradient, problem.vectorised
        self.cost = samples * problem.cost
        self.effort = problem.effort

    @property
    def nominal(self) -> Problem:
        return self._nominal

    @property
    def fingerprint(self) -> str:
        digest = hashlib.sha256(self._errors.tobytes()).hexdigest()[:16]
        return f"{self.nominal.fingerprint} {self.statistic} {digest}"

    def evaluate(self, X: Array, fidelity: str | None = None) -> Array:
        builds = (self._builds.problem.evaluate(self._builds.rows(x, self._errors)) for x in X)
        return np.array([np.sum(np.sort(values) * self._weights) for values in builds])

    def value_and_gradient(self, x: Array) -> tuple[float, Array]:
        answers = map(self._builds.problem.value_and_gradient, self._builds.rows(x, self._errors))
        values, gradients = map(np.array, zip(*answers, strict=True))
        order = np.argsort(values)
        return float(self._weights @ values[order]), self._weights @ gradients[order, : len(x)]

    def frozen_at(self, x: Array) -> Self:
        frozen = copy(self)
        frozen._builds = copy(self._builds)
        frozen._builds.problem = self._builds.problem.frozen_at(self._builds.exact(x))
        return frozen

    def check(self, x: Array, executor: Any = None) -> dict[str, Any]:
        return self.nominal.check(x, executor)

    def abandon(self) -> None:
        self._builds.problem.abandon()


def tolerance_spread(
    problem: Problem,
    x: ArrayLike,
    tolerance: ArrayLike,
    samples: int = 1000,
    seed: int = 0,
    executor: Any = None,
    *,
    built: Problem | None = None,
) -> Spread:
    """How the design `x` degrades, by Monte Carlo on other draws than any `RobustProblem` has seen."""
    builds, rng = _Builds(problem, tolerance, built), np.random.default_rng([seed, 1])
    nominal, design = problem(x), np.asarray(x, dtype=float)
    unconstrained = copy(builds.problem)
    unconstrained.constraints = ()
    counts = np.diff([*range(0, _count(samples), _BLOCK), samples])
    errors = (builds.tolerance * rng.uniform(-1, 1, (count, len(builds.tolerance))) for count in counts)
    blocks = evaluate_stream(unconstrained, (builds.rows(design, block) for block in errors), executor)
    values = np.concatenate([outcomes.values for outcomes in blocks])
    failed = np.isnan(values)
    if failed.all():
        raise ValueError(f"all {samples} builds within the tolerance failed to evaluate")
    return Spread(nominal, values[~failed], builds.tolerance, int(failed.sum()))


def _count(samples: int) -> int:
    if not (isinstance(samples, Integral) and 2 <= samples <= MAX_SAMPLES):
        raise ValueError(f"samples must be a whole number from 2 to {MAX_SAMPLES:,}, not {samples!r}")
    return samples


def _order_weights(statistic: Any, samples: int) -> Array:
    """What each of the sorted values contributes to the statistic."""
    if statistic == "mean":
        return np.full(samples, 1 / samples)
    if not (isinstance(statistic, Real) and 1 <= float(statistic) <= 100):
        raise ValueError(f'the statistic must be "mean" or a percentile from 1 to 100, not {statistic!r}')
    below = (samples + 1) * float(statistic) / 100
    return np.diff(betainc(below, max(samples + 1 - below, 1e-300), np.linspace(0, 1, samples + 1)))
