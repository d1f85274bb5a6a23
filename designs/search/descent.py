"""One local minimisation in a box, for true objectives and for their models alike."""

import contextlib
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.optimize import Bounds, minimize

from designs.problems.problem import Array, Constraint

Smooth = Callable[[Array], tuple[float, Array]]

# A dense Hessian gains 4 dB a search on the boom, but it learns slowly, and its algebra grows as a cube.
_DENSE_ITERATIONS, _DENSE_VARIABLES = 40, 100
_FIRST_STEP = 0.1
_STRETCH = 10.0  # SLSQP's tolerances are absolute; this gives it steps of about one.
_MARGIN = 1e-7  # Aim this far inside the constraints, so that rounding leaves the end feasible.
_DIFFERENCE = 1e-7


class _Halt(Exception):
    """The evaluations have run out, or a constraint has no value here."""


def _checked(function: Callable[[Array], Any], x: Array) -> Array:
    try:
        return np.asarray_chkfinite(function(x), dtype=float).ravel()
    except Exception as error:
        raise _Halt from error


def admits(constraints: Sequence[Constraint], x: Array) -> bool:
    try:
        return all((_checked(g.function, x) <= 0).all() for g in constraints)
    except _Halt:
        return False


class Descent:
    """Quasi-Newton steps from `start`. `best` is the lowest feasible point met, or the least infeasible."""

    def __init__(self, function: Smooth, start: Array, bounds: Array, constraints: Sequence[Constraint] = ()) -> None:
        self._function, self._constraints = function, constraints
        self._low, self._high = bounds.T
        self._unit = (self._high - self._low) / _STRETCH
        self.best, self.rank = start, (math.inf, math.inf)
        self._levels_at: tuple[bytes, Array] = b"", np.empty(0)

    def run(self, evaluations: int) -> Array:
        """Call the function at most this often, and return `best`."""
        if evaluations > 0:
            with contextlib.suppress(_Halt):
                self._descend(evaluations)
        return self.best

    def _descend(self, evaluations: int) -> None:
        start = (self.best - self._low) / self._unit
        first, gradient = self._evaluate(start)
        scale = math.hypot(*gradient) / (_FIRST_STEP * _STRETCH) or 1.0
        left = evaluations - 1 - bool(self._constraints)
        latest = start

        def scaled(z: Array) -> tuple[float, Array]:
            nonlocal left, latest
            if (z == start).all():
                return 0.0, gradient / scale
            if left <= 0 or not np.isfinite(z).all():
                raise _Halt
            left, latest = left - 1, z.copy()
            value, slope = self._evaluate(z)
            return (value - first) / scale, slope / scale

        self._minimize(scaled, start, evaluations)
        if self._constraints and evaluations > 1 and self._violation(self._design(latest)):
            # SLSQP approaches a curved limit from outside: step back to the nearest feasible point.
            nearest = self._minimize(lambda z: ((z - latest) @ (z - latest) / 2, z - latest), latest, 10)
            self._evaluate(nearest)

    def _minimize(self, function: Smooth, start: Array, iterations: int) -> Array:
        settings: dict[str, Any] = {"method": "L-BFGS-B", "options": {"gtol": 0}}
        if self._constraints or (iterations >= _DENSE_ITERATIONS and len(start) <= _DENSE_VARIABLES):
            settings = {"method": "SLSQP", "options": {}, "constraints": self._inequalities(start)}
        settings["options"] |= {"maxiter": iterations, "ftol": 1e-11}
        with contextlib.suppress(_Halt):
            end = minimize(function, start, jac=True, bounds=Bounds(0, _STRETCH), **settings).x
            return end if np.isfinite(end).all() else start
        return start

    def _inequalities(self, start: Array) -> list[dict[str, Any]]:
        """The constraints for SLSQP, scaled, without the many that are far from binding at `start`."""
        if not self._constraints:
            return []
        levels = self._levels(self._design(start))
        scale = np.maximum(np.linalg.norm(self._jacobian(start), axis=1) * _STRETCH, abs(levels))
        scale[scale == 0] = 1.0
        rows = np.argsort(-levels / scale, kind="stable")[: 2 * len(start) + 20]
        return [
            {
                "type": "ineq",
                "fun": lambda z: -(self._levels(self._design(z)) / scale)[rows] - _MARGIN,
                "jac": lambda z: -self._jacobian(z)[rows] / scale[rows, None],
            }
        ]

    def _evaluate(self, z: Array) -> tuple[float, Array]:
        x = self._design(z)
        value, gradient = self._function(x)
        rank = self._violation(x), value
        if rank < self.rank:
            self.best, self.rank = x, rank
        return value, gradient * self._unit

    def _design(self, z: Array) -> Array:
        return np.fmin(np.fmax(self._low + z * self._unit, self._low), self._high)

    def _violation(self, x: Array) -> float:
        return float(np.maximum(self._levels(x), 0).sum()) if self._constraints else 0.0

    def _levels(self, x: Array) -> Array:
        if self._levels_at[0] != x.tobytes():
            self._levels_at = x.tobytes(), np.hstack([_checked(g.function, x) for g in self._constraints])
        return self._levels_at[1]

    def _jacobian(self, z: Array) -> Array:
        x = self._design(z)
        blocks = [_checked(g.gradient, x) if g.gradient else self._differences(g, x) for g in self._constraints]
        return np.vstack([np.reshape(block, (-1, len(x))) for block in blocks]) * self._unit

    def _differences(self, constraint: Constraint, x: Array) -> Array:
        step = _DIFFERENCE * _STRETCH * self._unit
        step[x + step > self._high] *= -1
        moved = np.array([_checked(constraint.function, x + offset) for offset in np.diag(step)])
        return (moved - _checked(constraint.function, x)).T / step
