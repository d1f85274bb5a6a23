"""The model of one number that must not exceed zero, and the limits that it sets on points of the unit cube."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from designs.problems.parts import Constraint
from designs.problems.space import Array
from designs.search.evidence import Evidence
from designs.search.facets import Facets, find_facets, heights_of
from designs.search.folds import Unfolded, unfolded
from designs.search.models import ModelMaker, SearchModel, next_refit

_MOST_POINTS_EXAMINED = 100
_FEASIBLE_SHARE_OF_THIN = 0.5  # A limit that is met more often than this is not examined for creases.


class Caution(NamedTuple):
    """The standard deviations by which to stay inside a modelled limit."""

    usual: float
    in_a_fold: float


class Ceiling(Protocol):
    """A limit on points, in the two forms that searches need."""

    def excess(self, points: Array) -> Array:
        """By how much each point is above it."""

    def constraint(self) -> Constraint:
        """The same for one point, with a gradient."""


@dataclass(frozen=True)
class ModelCeiling:
    """Met where a model stays `caution` standard deviations below `level`, or with a `side` of -1, above it."""

    model: SearchModel
    level: float  # On the model's scale.
    caution: float
    side: int = 1

    def excess(self, points: Array) -> Array:
        """By how much each point is beyond the level."""
        return self.side * (self.model.bounds(points, self.side * self.caution) - self.level)

    def constraint(self) -> Constraint:
        """The same for one point, with a gradient."""

        def excess(point: Array) -> float:
            value, _ = self.model.bound(point, self.side * self.caution)
            return self.side * (value - self.level)

        def gradient(point: Array) -> Array:
            _, slopes = self.model.bound(point, self.side * self.caution)
            return self.side * slopes

        return Constraint("model", excess, gradient)


@dataclass(frozen=True)
class _FlatCeiling:
    """Met where no plane is above zero."""

    planes: Array

    def excess(self, points: Array) -> Array:
        return heights_of(self.planes, points).max(axis=1)

    def constraint(self) -> Constraint:
        slopes = self.planes[:, :-1]
        return Constraint("facets", lambda point: heights_of(self.planes, point), lambda point: slopes)


class PartModel:
    """A model of one part of a constraint.

    A thin feasible set often lies along a crease, which no smooth model can follow. So a part that is seldom
    met is examined: flat facets are taken as they are, and a fold is undone before it is modelled.
    """

    def __init__(self, evidence: Evidence, make_model: ModelMaker) -> None:
        self._evidence = evidence
        self._model = make_model(evidence.study)
        self._is_model_used = True
        self._facets: Facets | None = None
        self._fold: Unfolded | None = None
        self._next_examination = 0

    def fit(self, points: Array, levels: Array, weights: Array | None = None) -> None:
        """Forget all data, and learn these."""
        self._points = points
        self._levels = levels
        self._is_model_used = True
        if self._is_creased or self._take_turn_to_examine():
            self._fit_creases()
        if not self._is_creased:
            self._model.fit(points, levels, weights)

    def add(self, points: Array, levels: Array) -> None:
        """Learn more data."""
        self._points = np.vstack([self._points, points])
        self._levels = np.append(self._levels, levels)
        if self._is_creased:  # The new points may change what the earlier ones meant.
            self.fit(self._points, self._levels)
            return
        for point, level in zip(points, levels, strict=True):
            self._model.add(point, level)

    def ceilings(self, caution: Caution) -> list[Ceiling]:
        """The limits that a point must meet."""
        model = self._model
        if self._fold is not None:
            tolerance = self._fold.tolerance
            return [ModelCeiling(model, model.scaled(side * tolerance), caution.in_a_fold, side) for side in (1, -1)]
        ceilings: list[Ceiling] = []
        if self._facets is not None:
            ceilings.append(_FlatCeiling(self._facets.planes))
        if self._is_model_used:
            ceilings.append(ModelCeiling(model, model.scaled(0.0), caution.usual))
        return ceilings

    @property
    def _is_creased(self) -> bool:
        return self._facets is not None or self._fold is not None

    def _take_turn_to_examine(self) -> bool:
        if len(self._evidence) < self._next_examination:
            return False
        self._next_examination = next_refit(len(self._evidence))
        return float(np.mean(self._levels <= 0)) < _FEASIBLE_SHARE_OF_THIN

    def _fit_creases(self) -> None:
        """Look for facets or a fold among the points nearest to the best, and model what they leave."""
        distances = np.linalg.norm(self._points - self._evidence.best_point, axis=1)
        near = np.argsort(distances, kind="stable")[:_MOST_POINTS_EXAMINED]
        points = self._points[near]
        levels = self._levels[near]
        self._facets = find_facets(points, levels, self._facets)
        is_explained = self._facets is not None and self._facets.explained.all()
        self._fold = None if is_explained else unfolded(points, levels)
        if self._fold is not None:
            self._model.fit(points, self._fold.heights)
        elif self._facets is not None:
            # A few points off the facets make no model. Ignored, they draw more proposals to their own facet.
            rest = ~self._facets.explained
            self._is_model_used = rest.sum() > 2 * (points.shape[1] + 1)
            if self._is_model_used:
                self._model.fit(points[rest], levels[rest])
