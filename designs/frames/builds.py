"""Frames as they are built: a design, with an error on each coordinate and value that it sets."""

import copy
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from designs.frames.alignment import Alignment
from designs.frames.levels import Levels
from designs.frames.tables import ModelTables
from designs.frames.variables.variable import Values
from designs.problems.problem import Problem
from designs.problems.space import Array


class BuildParts(NamedTuple):
    """A row of `Builds`: a design, its joints' errors (joints, dimension), and its values' errors as fractions."""

    design: Array
    offsets: Array
    errors: Array


class Builds(Problem):
    """A problem over a design's variables followed by its errors, whose half-widths are `tolerance`.

    Errors in the variables would not do: a joint and its mirror image are built independently.
    """

    vectorised = True
    self_contained = True

    def __init__(self, model: ModelTables, levels: Levels, bounds: Array) -> None:
        self._design_map = model.design_map
        self._levels = levels
        self.has_gradient = levels.has_gradient
        moved = self._design_map.moved_joints()
        self._joints, self._sources = _error_sources(moved, Alignment(self._design_map).groups())

        offsets = len(moved) * model.frame.dimension
        errors = len(self._design_map.parameters)
        self.tolerance = np.repeat([model.joint_tolerance, model.tolerance.values], [offsets, errors])
        self._cuts = np.cumsum([len(bounds), offsets])
        reach = np.where(self.tolerance > 0, self.tolerance, 1)  # A range may not be empty.
        super().__init__(np.vstack([bounds, np.column_stack([-reach, reach])]))

    def evaluate(self, X: Array, fidelity: str | None = None) -> Array:
        """The level of the build in each row."""
        builds = [self._parts(row) for row in X]
        xy = np.array([self._coordinates(build) for build in builds])
        values = [self._values(build) for build in builds] if self._design_map.parameters else []
        return self._levels(xy, values, fidelity)

    def value_and_gradient(self, x: Array) -> tuple[float, Array]:
        """The level of one build, and its derivatives by the design and by the errors."""
        build = self._parts(x)
        slopes = self._levels.slopes(self._coordinates(build), self._values(build))
        drawn = self._design_map.values(build.design)

        errors = dict(zip(drawn, build.errors, strict=True))
        by_drawn_value = {parameter: slopes.by_value[parameter] * (1 + errors[parameter]) for parameter in drawn}
        by_design = self._design_map.gradient(build.design, slopes.by_coordinate, by_drawn_value)
        by_offset = np.zeros_like(build.offsets)
        np.add.at(by_offset, self._sources, slopes.by_coordinate[self._joints])
        by_error = [slopes.by_value[parameter] * value for parameter, value in drawn.items()]
        return slopes.level, slopes.by_measure * np.concatenate([by_design, by_offset.ravel(), by_error])

    def frozen_at(self, x: Array) -> Self:
        """These builds, with a band's frequencies fixed to suit the design in `x`."""
        design = self._parts(x).design
        frozen = copy.copy(self)
        frozen._levels = self._levels.held(self._design_map.coordinates(design), self._design_map.values(design))
        return frozen

    def _parts(self, row: Array) -> BuildParts:
        design, offsets, errors = np.split(row, self._cuts)
        return BuildParts(design, offsets.reshape(-1, self._design_map.xy.shape[1]), errors)

    def _coordinates(self, build: BuildParts) -> Array:
        xy = self._design_map.coordinates(build.design)
        xy[self._joints] += build.offsets[self._sources]
        return xy

    def _values(self, build: BuildParts) -> Values:
        drawn = self._design_map.values(build.design).items()
        errors = build.errors.tolist()
        return {parameter: value * (1 + error) for (parameter, value), error in zip(drawn, errors, strict=True)}


def _error_sources(moved: NDArray, groups: NDArray) -> tuple[NDArray, NDArray]:
    """The joints that get an error, and which of the `moved` joints' errors each gets: the first in its group."""
    source_of_group: dict[int, int] = {}
    for source, group in enumerate(groups[moved].tolist()):
        source_of_group.setdefault(group, source)
    joints = np.flatnonzero(np.isin(groups, groups[moved]))
    return joints, np.array([source_of_group[group] for group in groups[joints].tolist()], int)
