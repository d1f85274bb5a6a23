"""Intervening variables evolved during a search."""

from dataclasses import dataclass
from typing import Any

import numpy as np

import surrogates
from designs.problems.problem import Array
from designs.search.evidence import Cube, Evidence
from designs.search.study import Study

_MOST_ROWS = 2000


@dataclass(frozen=True)
class Trend:
    """A formula in raw units, seen from the unit cube."""

    formula: "surrogates.Formula"
    cube: Cube

    def values(self, U: Array) -> Array:
        return self.formula.predict(self.cube.raw(U))

    def value_and_gradient(self, u: Array) -> tuple[float, Array]:
        [value], [gradient] = self.formula.value_and_gradient(self.cube.raw(u[None]))
        return value, gradient * self.cube.span


class Evolution:
    """Evolves a formula for the objective, by default from the last, and keeps it in `study.formula`."""

    def __init__(self, study: Study, **settings: Any) -> None:
        self._study, self._cube = study, Cube(study.problem.bounds)
        self._model = surrogates.InterveningVariables.quick(
            bounds=study.problem.bounds, random_state=study.rng.spawn(1)[0], **settings
        )

    def evolve(self, U: Array, y: Array) -> Trend:
        self._model.fit(self._cube.raw(U), y)
        return self._publish()

    def reweigh(self, U: Array, y: Array) -> Trend:
        """Keep the terms, and fit only their weights."""
        self._model.refit_weights(self._cube.raw(U), y)
        return self._publish()

    def conclude(self, evidence: Evidence) -> None:
        """The formula for the result describes the whole search, not just its last region."""
        rows = np.flatnonzero(~evidence.failed)
        if len(rows) > 1:
            rows = rows[:: -(-len(rows) // _MOST_ROWS)]
            self._model.set_params(warm_start=False, sweeps=3, parsimony=1.0)
            self.evolve(evidence.U[rows], evidence.values[rows])

    def _publish(self) -> Trend:
        self._study.formula = self._model.formula_.renamed(self._study.problem.names)
        return Trend(self._model.formula_, self._cube)
