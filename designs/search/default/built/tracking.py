"""Linear models of the constraints, which follow a descent from its noisy builds."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from designs.problems.space import Array
from designs.search.constraints import finite_parts
from designs.search.default.built.slopes import BuildSlopes, shortest_move

_LEARNING = 0.15  # The weight of one step's build in a model.
_SCATTER_LEARNING = 0.25  # The share of that weight with which it changes the scatter.
_SLIGHT_BLUR = 0.04  # A wider one would be mistaken for scatter.
_LONGEST_REST = 25  # Steps for which a distant constraint is not called.
_REST_IF_FORESEEN = 4  # The same, for one that its model predicted well.
_FORESEEN = 0.3  # Such a prediction errs by less than this share of what a step changes.
_WIDE_MARGIN = 3  # In standard deviations.
_CALLS_A_STEP = 8  # On average, of a constraint whose gradient is found by differences.
_TINY = 1e-300
_LONGEST_CORRECTION = 3  # In steps.


class Step(NamedTuple):
    """Where a descent stands, and the place of its build, with the blur and without.

    A *place* is a point of the unit cube, followed by errors from −1 to 1.
    """

    number: int
    blur: float
    rate: float
    point: Array
    place: Array

    @property
    def sharp_place(self) -> Array:
        """The same errors, on the point itself."""
        return np.concatenate([self.point, self.place[len(self.point) :]])


@dataclass(eq=False)
class TrackedLimits:
    """The mean over builds of every part of every constraint, as ``offsets + gradients @ place``.

    Attributes
    ----------
    scatter
        Each part's variance among builds, beyond what its gradient by the errors explains.
    deviations
        Each part's whole standard deviation among builds.
    ends
        Where each constraint's parts end.
    called_at, due_at
        The step at which each constraint was last called, and will next be.
    """

    offsets: Array
    gradients: Array
    scatter: Array
    deviations: Array
    ends: NDArray[np.intp]
    called_at: NDArray[np.intp]
    due_at: NDArray[np.intp]

    @classmethod
    def at(cls, slopes: BuildSlopes, place: Array, step: int) -> Self:
        """The models from one build. Raises `Unevaluable` if it fails."""
        row = slopes.origin + slopes.scale * place
        constraints = slopes.evaluator.constraints
        parts = [finite_parts(constraint, row) for constraint in constraints]
        gradients = np.vstack(
            [slopes.of_constraint(each, row, known) for each, known in zip(constraints, parts, strict=True)]
        )
        ends = np.cumsum([len(each) for each in parts])
        called_at = np.full(len(ends), step)
        offsets = np.concatenate(parts) - gradients @ place
        return cls(offsets, gradients, np.zeros(len(offsets)), np.zeros(len(offsets)), ends, called_at, called_at + 1)

    def learn(self, slopes: BuildSlopes, step: Step) -> None:
        """Call the constraints that are due. Raises `Unevaluable` if one fails."""
        for index in np.flatnonzero(self.due_at <= step.number).tolist():
            constraint = slopes.evaluator.constraints[index]
            # A cheap limit, such as a clearance, has no small valleys to blur.
            place = step.sharp_place if constraint.cheap else step.place
            row = slopes.origin + slopes.scale * place
            parts = finite_parts(constraint, row)
            gradients = slopes.of_constraint(constraint, row, parts)

            own = slice(self.ends[index] - len(parts), self.ends[index])
            weight = 1 - (1 - _LEARNING) ** min(step.number - int(self.called_at[index]), _REST_IF_FORESEEN)
            surprises = parts - self.offsets[own] - self.gradients[own] @ place
            normals = self.gradients[own, : slopes.variables]  # A view, which follows the update.
            levels = self.offsets[own] + normals @ step.point + weight * surprises
            self.gradients[own] += weight * (gradients - self.gradients[own])
            self.offsets[own] = levels - normals @ step.point
            if constraint.cheap or step.blur < _SLIGHT_BLUR:
                self.scatter[own] += _SCATTER_LEARNING * weight * (surprises**2 - self.scatter[own])
            explained = _squared_lengths(self.gradients[own, slopes.variables :]) / 3  # The errors are uniform.
            self.deviations[own] = np.sqrt(explained + self.scatter[own])

            strides = step.rate * np.sqrt(_squared_lengths(normals)) + _TINY
            rest = _rest(-levels - _WIDE_MARGIN * self.deviations[own], np.abs(surprises), strides)
            # Differences call a constraint once for each variable and error.
            self.due_at[index] = step.number + max(rest, 1 if constraint.gradient else len(place) // _CALLS_A_STEP)
            self.called_at[index] = step.number

    def kept_within(self, point: Array, metric: Array, margin: float, rate: float) -> Array:
        """The point of the cube near `point` that is `margin` standard deviations inside every limit.

        Each variable moves in proportion to its `metric`, and by a few steps at most.
        """
        normals = self.gradients[:, : len(point)]
        levels = self.offsets + margin * self.deviations
        inside = np.minimum(np.maximum(point, 0), 1)
        if (levels + normals @ inside).max() <= 0:
            return inside
        root = np.sqrt(metric)
        move = root * shortest_move(normals * root, levels + normals @ point, -point / root, (1 - point) / root)
        move += point - inside
        return inside + move * min(1, _LONGEST_CORRECTION * rate / (np.abs(move).max() + _TINY))


def _squared_lengths(rows: Array) -> Array:
    return np.einsum("ij,ij->i", rows, rows)


def _rest(rooms: Array, surprises: Array, strides: Array) -> int:
    """How many steps may pass before a constraint is called again. `strides` is what a step changes each part by."""
    # It is called again halfway to its limit, or if the model errs by a quarter of the room that there is.
    steps_away = int(np.clip((rooms - 2 * surprises) / strides, 0, 2 * _LONGEST_REST).min()) // 2
    is_foreseen = (surprises < _FORESEEN * strides + np.maximum(rooms, 0) / 4).all()
    return max(steps_away, _REST_IF_FORESEEN if is_foreseen else 1)
