"""How one design degrades when it is built with errors."""

from collections.abc import Iterator
from copy import copy

import numpy as np
from numpy.typing import ArrayLike

from designs.problems.checks import Spread
from designs.problems.problem import Pool, Problem
from designs.problems.robust import MAX_BUILDS, Imperfections
from designs.problems.space import Array
from designs.studies.workers import evaluate_stream
from truss.errors import whole_number

_BLOCK = 1000
_OWN_STREAM = 1  # Beside the seed, so that these draws are none that a `RobustProblem` has made.


def tolerance_spread(
    problem: Problem,
    x: ArrayLike,
    tolerance: ArrayLike,
    samples: int = 1000,
    seed: int = 0,
    executor: Pool | None = None,
    *,
    built: Problem | None = None,
) -> Spread:
    """The objective of random builds of one design, by Monte Carlo on draws that no `RobustProblem` has seen.

    Parameters
    ----------
    problem : Problem
        The problem of the design as drawn. Its constraints are not evaluated.
    x : array of shape (variables,)
        The design.
    tolerance : float or array of shape (variables,)
        The half-width of each variable's uniform error, or one for all.
    samples : int
        The number of builds, from 2 to a million.
    seed : int
        Chooses the errors.
    executor : Executor or Dask client, optional
        Where to evaluate the builds.
    built : Problem, optional
        For errors that are not in the variables, as in `RobustProblem`.

    Returns
    -------
    Spread

    Raises
    ------
    ValueError
        If an argument is out of range, or no build can be evaluated.
    """
    imperfections = Imperfections(problem, tolerance, built)
    samples = whole_number("samples", samples, 2, MAX_BUILDS)
    nominal = problem(x)
    unconstrained = copy(imperfections.evaluator)
    unconstrained.constraints = ()

    builds = _random_builds(imperfections, np.asarray(x, dtype=float), samples, seed)
    values = np.concatenate([outcomes.values for outcomes in evaluate_stream(unconstrained, builds, executor)])
    failed = np.isnan(values)
    if failed.all():
        raise ValueError(f"all {samples} builds within the tolerance failed to evaluate")
    return Spread(nominal, values[~failed], imperfections.tolerance, int(failed.sum()))


def _random_builds(imperfections: Imperfections, x: Array, samples: int, seed: int) -> Iterator[Array]:
    rng = np.random.default_rng([seed, _OWN_STREAM])
    tolerance = imperfections.tolerance
    for done in range(0, samples, _BLOCK):
        count = min(_BLOCK, samples - done)
        yield imperfections.rows(x, tolerance * rng.uniform(-1, 1, (count, len(tolerance))))
