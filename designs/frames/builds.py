"""Frames as they are built: a design, with an error on each coordinate and value that it sets."""

import copy
from typing import Self

import numpy as np

from designs.frames.problem import FrameProblem
from designs.frames.variables import Values
from designs.problems.problem import Array, Problem


class Builds(Problem):
    """A problem over a design's variables followed by its errors, whose half-widths are `tolerance`.

    Errors in the variables would not do: a joint and its mirror image are built independently.
    """

    vectorised = True

    def __init__(self, nominal: FrameProblem) -> None:
        self.drawn, self.has_gradient, model = nominal, nominal.has_gradient, nominal.model
        self._joints = np.unique(nominal.design_map.motion.nonzero()[0] // model.frame.dimension)
        counts = len(self._joints) * model.frame.dimension, len(nominal.design_map.parameters)
        self.tolerance = np.repeat([model.joint_tolerance, model.tolerance.values], counts)
        self._cuts = np.cumsum([len(nominal.bounds), counts[0]])
        reach = np.where(self.tolerance > 0, self.tolerance, 1)
        super().__init__(np.vstack([nominal.bounds, np.column_stack([-reach, reach])]))

    @property
    def fingerprint(self) -> str:
        return self.drawn.fingerprint

    def evaluate(self, X: Array, fidelity: str | None = None) -> Array:
        xy, values = zip(*map(self._built, X), strict=True)
        return self.drawn.levels(np.array(xy), values if values[0] else [], fidelity)

    def value_and_gradient(self, x: Array) -> tuple[float, Array]:
        space, (design, _, errors) = self.drawn.design_map, np.split(x, self._cuts)
        level, factor, by_coordinate, by_value = self.drawn.sensitivities(*self._built(x))
        as_drawn = {p: by_value[p] * (1 + error) for p, error in zip(space.parameters, errors, strict=True)}
        by_design = space.gradient(design, by_coordinate, as_drawn)
        by_error = [by_value[p] * value for p, value in space.values(design).items()]
        return level, factor * np.concatenate([by_design, by_coordinate[self._joints].ravel(), by_error])

    def frozen_at(self, x: Array) -> Self:
        frozen = copy.copy(self)
        frozen.drawn = self.drawn.frozen_at(x[: self._cuts[0]])
        return frozen

    def _built(self, x: Array) -> tuple[Array, Values]:
        space, (design, offsets, errors) = self.drawn.design_map, np.split(x, self._cuts)
        xy = space.coordinates(design)
        xy[self._joints] += offsets.reshape(-1, xy.shape[1])
        values = zip(space.values(design).items(), errors.tolist(), strict=True)
        return xy, {parameter: value * (1 + error) for (parameter, value), error in values}
