"""Intervening variables evolved during a search."""

import math
from dataclasses import dataclass

import surrogates
from designs.problems.space import Array, DesignSpace
from designs.search.evidence import Evidence
from designs.search.study import Study

_MOST_ROWS = 2000
_FOR_THE_RESULT = {"warm_start": False, "sweeps": 3, "parsimony": 1.0}


@dataclass(frozen=True)
class FormulaTrend:
    """A formula in the problem's own units, seen from the unit cube."""

    formula: "surrogates.Formula"
    space: DesignSpace

    def values(self, points: Array) -> Array:
        """The formula at each point."""
        return self.formula.predict(self.space.from_unit(points))

    def value_and_gradient(self, point: Array) -> tuple[float, Array]:
        """The formula at one point, and its gradient in the cube."""
        [value], [gradient] = self.formula.value_and_gradient(self.space.from_unit(point[None]))
        return value, gradient * self.space.span


class FormulaEvolution:
    """Evolves a formula for the objective, by default from the last, and keeps it in `study.formula`.

    `settings` are those of `InterveningVariables.quick`.
    """

    def __init__(self, study: Study, **settings: float) -> None:
        self._study = study
        self._space = study.problem.space
        [rng] = study.rng.spawn(1)
        self._regressor = surrogates.InterveningVariables.quick(bounds=self._space.bounds, random_state=rng, **settings)

    def evolve(self, points: Array, values: Array) -> FormulaTrend:
        """Search for terms, and fit their weights."""
        self._regressor.fit(self._space.from_unit(points), values)
        return self._publish()

    def reweigh(self, points: Array, values: Array) -> FormulaTrend:
        """Keep the terms, and fit only their weights."""
        self._regressor.refit_weights(self._space.from_unit(points), values)
        return self._publish()

    def conclude(self, evidence: Evidence) -> None:
        """Evolve the formula for the result, which describes the whole search and not just its last region."""
        rows = evidence.succeeded
        if len(rows) > 1:
            rows = rows[:: math.ceil(len(rows) / _MOST_ROWS)]
            self._regressor.set_params(**_FOR_THE_RESULT)
            self.evolve(evidence.points[rows], evidence.values[rows])

    def _publish(self) -> FormulaTrend:
        formula = self._regressor.formula_
        self._study.formula = formula.renamed(self._study.problem.names)
        return FormulaTrend(formula, self._space)
