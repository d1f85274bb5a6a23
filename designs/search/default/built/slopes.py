"""Gradients of one build, and the shortest move that meets linear limits."""

import math

import numpy as np
from scipy.optimize import nnls

from designs.problems.parts import Constraint
from designs.problems.problem import Problem
from designs.problems.robust import RobustProblem
from designs.problems.space import Array
from designs.search.constraints import (
    ERRORS_OF_THE_DESIGN,
    Unevaluable,
    finite_gradient,
    finite_parts,
    misshapen_gradient,
)
from designs.search.default.built.samples import objectives_or_errors

_DIFFERENCE = 1e-7  # The step of a finite difference, as a share of a variable's range.
_ERROR_DIFFERENCE = 1e-3  # The same, as a share of an error's tolerance.
_SPARE_ROWS = 20  # A move heeds this many limits, beyond two for each variable.
_MOST_ROUNDS = 5
_GIVE = 1e-4  # Lets limits that contradict each other yield.


class BuildSlopes:
    """A robust problem's rough builds, with gradients by a design's place in the unit cube and by errors of ±1.

    Each method raises `Unevaluable` if the build is to blame, and otherwise the gradient's own error.
    """

    def __init__(self, problem: RobustProblem) -> None:
        self.imperfections = problem.rough_imperfections
        self.evaluator = self.imperfections.evaluator
        self.variables = len(problem.space)
        tolerance = self.imperfections.tolerance
        #: A row is `origin` plus `scale` times a place in the cube and its errors.
        self.scale = np.concatenate([problem.space.span, tolerance])
        self.origin = self.imperfections.exact_row(problem.space.low)
        self._span = problem.space.span
        self._high = problem.space.high

    def of_objective(self, row: Array) -> tuple[float, Array]:
        """The objective, and its gradient by the design alone."""
        try:
            value, slopes = self.evaluator.value_and_gradient(row.copy())
        except ERRORS_OF_THE_DESIGN as error:
            raise Unevaluable from error
        except (Exception, SystemExit) as error:
            if _has_value(self.evaluator, row):
                raise
            raise Unevaluable from error
        if np.size(slopes) != len(row):
            raise ValueError(f"the gradient must have one value for each variable, not shape {np.shape(slopes)}")
        gradient = slopes[: self.variables] * self._span
        if not math.isfinite(value + gradient @ gradient):
            raise Unevaluable("the objective or its gradient is not finite")
        return value, gradient

    def of_constraint(self, constraint: Constraint, row: Array, parts: Array) -> Array:
        """The gradient of a constraint whose `parts` at `row` are known: (parts, variables + errors)."""
        if constraint.gradient is None:
            return self._differences(constraint, row, parts)
        gradient = finite_gradient(constraint, row)
        if len(gradient) != len(parts):
            raise misshapen_gradient(constraint, gradient, self.variables)
        return gradient * self.scale

    def of_constraints(self, row: Array) -> Array:
        """The gradients of every part of every constraint."""
        constraints = self.evaluator.constraints
        return np.vstack([self.of_constraint(each, row, finite_parts(each, row)) for each in constraints])

    def _differences(self, constraint: Constraint, row: Array, parts: Array) -> Array:
        steps = np.full(len(row), _ERROR_DIFFERENCE)
        is_at_top = row[: self.variables] + _DIFFERENCE * self._span > self._high
        steps[: self.variables] = np.where(is_at_top, -_DIFFERENCE, _DIFFERENCE)
        gradient = np.zeros((len(parts), len(row)))
        for column in np.flatnonzero(self.scale):
            moved = row.copy()
            moved[column] += steps[column] * self.scale[column]
            gradient[:, column] = (finite_parts(constraint, moved) - parts) / steps[column]
        return gradient


def _has_value(evaluator: Problem, row: Array) -> bool:
    _, errors = objectives_or_errors(evaluator, row[None])
    return not errors


def shortest_move(normals: Array, excesses: Array, least: Array, most: Array) -> Array:
    """About the shortest move from `least` to `most` after which ``excesses + normals @ move`` is nowhere above 0.

    A variable that would leave its range is held at its end, and the others make up for it.
    """
    lengths = np.sqrt(np.einsum("ij,ij->i", normals, normals))
    rows = np.flatnonzero(lengths)
    distances = excesses[rows] / lengths[rows]
    nearest = np.argsort(-distances, kind="stable")[: 2 * len(least) + _SPARE_ROWS]
    distances = distances[nearest]
    normals = normals[rows[nearest]] / lengths[rows[nearest], None]

    move = np.zeros(len(least))
    is_free = np.ones(len(least), bool)
    for _ in range(_MOST_ROUNDS):
        held = move * ~is_free
        move = held + _least_distance(normals * is_free, distances + normals @ held)
        allowed = np.minimum(np.maximum(move, least), most)
        is_within = allowed == move
        move = allowed
        if is_within.all():
            break
        is_free &= is_within
    return move


def _least_distance(normals: Array, distances: Array) -> Array:
    """Lawson and Hanson's least-distance problem, with rows of at most unit length."""
    farthest = distances.max(initial=0)
    if not farthest:
        return np.zeros(normals.shape[1])
    matrix = np.vstack([-normals.T, distances / farthest])
    target = np.zeros(len(matrix))
    target[-1] = 1
    weights, _ = nnls(matrix, target, maxiter=30 * max(matrix.shape))
    residual = matrix @ weights - target
    return residual[:-1] * (farthest / max(-residual[-1], _GIVE**2))
