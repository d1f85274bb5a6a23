"""Designs that survive being built: an objective under independent, uniform errors."""

import hashlib
from collections.abc import Sequence
from copy import copy
from numbers import Real
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc

from designs.plans.latin import latin_hypercube
from designs.problems.checks import Checks
from designs.problems.parts import Constraint
from designs.problems.problem import Pool, Problem, require_problem
from designs.problems.space import Array
from truss.errors import whole_number

MAX_BUILDS = 10**6
MAX_ERRORS = 10**8  # Builds times the errors of each, which are all held in memory.
Statistic = Literal["mean"] | float


class Imperfections:
    """How a design of `problem` and its errors become rows for the `evaluator` of its builds.

    The errors are added to the design or, if there is a `built` problem, appended to it.
    """

    def __init__(self, problem: Problem, tolerance: ArrayLike, built: Problem | None) -> None:
        require_problem(problem)
        self.evaluator = problem if built is None else built
        self._appends = built is not None
        count = len(problem.space) if built is None else len(built.space) - len(problem.space)
        widths = np.asarray(tolerance, dtype=float)
        if widths.shape not in ((), (count,)) or not (np.isfinite(widths) & (widths >= 0)).all():
            raise ValueError(f"the tolerance must be one half-width or {count}, none negative; got {widths}")
        self.tolerance = np.full(count, widths)

    def rows(self, x: Array, errors: Array) -> Array:
        """One row for each row of `errors`."""
        if self._appends:
            return np.hstack([np.tile(x, (len(errors), 1)), errors])
        return x + errors

    def frozen_at(self, x: Array) -> Self:
        """A copy whose evaluator is frozen at the build of `x` that has no errors."""
        [exact] = self.rows(x, np.zeros((1, len(self.tolerance))))
        frozen = copy(self)
        frozen.evaluator = self.evaluator.frozen_at(exact)
        return frozen


class RobustProblem(Problem):
    """The mean or a percentile of `problem` over builds of a design. Constraints hold for the design itself.

    Parameters
    ----------
    problem : Problem
        The problem of the design as drawn.
    tolerance : float or array of shape (variables,)
        The half-width of each variable's error, or one for all. Builds may lie this far outside the bounds.
    statistic : "mean" or float
        The mean, or a percentile such as 95, by the smooth estimate of Harrell and Davis.
    samples : int
        Builds in each evaluation, which costs that many. Every design meets the same errors.
    seed : int
        Chooses those errors.
    start : array of shape (variables,), optional
        A design to try first, such as the nominal optimum.
    built : Problem, optional
        For errors that are not in the variables: a problem over the variables followed by the errors.
        `tolerance` then has one half-width for each error.

    Raises
    ------
    ValueError
        If the tolerance, the statistic or the number of samples is out of range.
    """

    def __init__(
        self,
        problem: Problem,
        tolerance: ArrayLike,
        statistic: Statistic = "mean",
        samples: int = 32,
        seed: int = 0,
        *,
        start: ArrayLike | None = None,
        built: Problem | None = None,
    ) -> None:
        self._imperfections = Imperfections(problem, tolerance, built)
        self.tolerance = self._imperfections.tolerance
        samples = whole_number("samples", samples, 2, min(MAX_BUILDS, MAX_ERRORS // max(len(self.tolerance), 1)))
        start = problem.start if start is None else start
        super().__init__(problem.space, problem.groups, problem.names, problem.constraints, start=start)

        self.statistic = statistic
        self._nominal = problem
        self._weights = _order_weights(statistic, samples)
        self._errors = (2 * latin_hypercube(samples, len(self.tolerance), seed=seed) - 1) * self.tolerance

        self.has_gradient = self._imperfections.evaluator.has_gradient
        self.vectorised = problem.vectorised
        self.cost = samples * problem.cost
        self.effort = problem.effort
        self.self_contained = problem.self_contained and self._imperfections.evaluator.self_contained
        self.revision = problem.revision
        self.trusted = problem.trusted
        self.added_constraints = problem.added_constraints

    @property
    def nominal(self) -> Problem:
        """The problem of the design as drawn."""
        return self._nominal

    @property
    def fingerprint(self) -> str:
        """That of the nominal problem, with the statistic and the errors."""
        digest = hashlib.sha256(self._errors.tobytes()).hexdigest()[:16]
        return f"{self.nominal.identity} {self.statistic} {digest}"

    def evaluate(self, X: Array, fidelity: str | None = None) -> Array:
        """The statistic over the builds of each row of `X`."""
        statistics = []
        for x in X:
            values = self._imperfections.evaluator.evaluate(self._imperfections.rows(x, self._errors))
            statistics.append(np.sum(np.sort(values) * self._weights))
        return np.array(statistics)

    def value_and_gradient(self, x: Array) -> tuple[float, Array]:
        """The statistic at `x`, and its gradient from those of the builds."""
        rows = self._imperfections.rows(x, self._errors)
        values = np.empty(len(rows))
        gradients = np.empty(rows.shape)
        for build, row in enumerate(rows):
            values[build], gradients[build] = self._imperfections.evaluator.value_and_gradient(row)
        order = np.argsort(values)
        return float(self._weights @ values[order]), self._weights @ gradients[order, : len(x)]

    def frozen_at(self, x: Array) -> Self:
        """This problem with every build's discretisation held as it is for the design `x`."""
        frozen = copy(self)
        frozen._imperfections = self._imperfections.frozen_at(x)
        return frozen

    def check(self, x: Array, executor: Pool | None = None) -> Checks:
        """The nominal problem's checks."""
        return self.nominal.check(x, executor)

    def objection(self, checks: Checks) -> str | None:
        """The nominal problem's objection."""
        return self.nominal.objection(checks)

    def abandon(self) -> bool:
        """Stop the running evaluations of builds, and of the design's own constraints."""
        stopped = [self._imperfections.evaluator.abandon(), self.nominal.abandon()]
        return any(stopped)

    def forget(self) -> None:
        """Drop what is remembered of builds, and of the design's own constraints."""
        self._imperfections.evaluator.forget()
        self.nominal.forget()

    def _fit_to_space(self, own: Sequence[Constraint]) -> Sequence[Constraint]:
        self._nominal = self.nominal.amended(self.space)
        return self.nominal.own_constraints


def _order_weights(statistic: Statistic, samples: int) -> Array:
    """What each of the sorted values contributes to the statistic."""
    if statistic == "mean":
        return np.full(samples, 1 / samples)
    if not (isinstance(statistic, Real) and 1 <= float(statistic) <= 100):
        raise ValueError(f'the statistic must be "mean" or a percentile from 1 to 100, not {statistic!r}')
    # The shapes of a beta distribution. At the hundredth percentile the second would be zero.
    below = (samples + 1) * float(statistic) / 100
    above = max(samples + 1 - below, 1e-300)
    return np.diff(betainc(below, above, np.linspace(0, 1, samples + 1)))
