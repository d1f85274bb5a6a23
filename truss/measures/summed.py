"""A measure that is a weighted sum over fixed frequencies, which the kernels evaluate whole."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from truss.backends.exact.kernels.arrays import ERROR, OVERREACH, PIVOT_ERROR, VALUE
from truss.backends.exact.solver import QUICK_TOLERANCE, Method, Solver, is_damped
from truss.errors import ModelError
from truss.measures.measure import Measure, Sensitivities, Values
from truss.measures.readings import GoverningStress, governing_stress


class WeightedSum(Measure):
    """`weights` is (frequencies, cases). With `stressed_sections`, only the governing stress counts."""

    def __init__(
        self, solver: Solver, frequencies_hz: NDArray, weights: NDArray, stressed_sections: Sequence[str] = ()
    ) -> None:
        super().__init__(solver.frame)
        self.solver, self.frequencies_hz, self.weights = solver, frequencies_hz, weights
        self.stressed_sections = list(stressed_sections)
        self._damped = is_damped(self.frame, frequencies_hz)

    @cached_property
    def _usual(self) -> tuple[Method, NDArray]:
        """The method that suits the frame as it stands, and the largest summary at which it suits another."""
        method, summary = self.solver.method(self.frame, self.frequencies_hz, self.weights)
        limits = np.empty_like(summary)
        limits[VALUE], limits[ERROR] = np.finfo(float).max, method.tolerance
        limits[PIVOT_ERROR] = max(QUICK_TOLERANCE, 100 * summary[PIVOT_ERROR] * method.careful)
        limits[OVERREACH] = 1 if method.system.fits_any_geometry else -1
        return method, limits

    def _usual_method(self, values: Values) -> Method | None:
        """None where `values` switch an attachment on or off, which may change the unknowns."""
        method = self._usual[0]
        if not values:
            return method
        properties = self.solver.properties.vector(values)
        if ((properties == 0) != (method.setting.properties == 0)).any():
            return None
        longest = method.system.longest(properties, self.frequencies_hz.max(), self._damped)
        return method._replace(setting=method.setting._replace(properties=properties, longest=longest))

    def _suits(self, summary: NDArray) -> NDArray:
        return np.asarray((summary <= self._usual[1]).all(axis=-1))

    def _special_method(self, xy: NDArray, values: Values) -> Method:
        moved = self._moved(xy, values)
        method, summary = self.solver.method(moved, self.frequencies_hz, self.weights)
        if summary[ERROR] > method.tolerance:
            doubtful = (s.indices[0] for s in self.solver.solutions(moved, self.frequencies_hz) if s.share < 1)
            raise self.solver.refusal(moved, self.frequencies_hz[next(doubtful, 0)])
        if not np.isfinite(summary[VALUE]):
            raise ModelError("the response overflows: check the loads and the units")
        return method

    def _governing(self, method: Method, xy: NDArray, values: Values) -> tuple[NDArray, GoverningStress]:
        means = np.empty(method.system.products)
        summary = method.system.sweep(method.setting, method.careful, xy[None], product_means=means)[0]
        return summary, governing_stress(self.frame, values, self.stressed_sections, means)

    def _run(self, method: Method, xy: NDArray, values: Values, gradient: bool) -> tuple[NDArray, Sensitivities]:
        system, setting, careful = method
        slopes: Values = {}
        if self.stressed_sections:
            summary, stress = self._governing(method, xy, values)
            summary[VALUE], weights, slopes = stress
            setting = setting._replace(product_weights=weights[system.product_of])
        by = np.empty_like(xy), np.zeros(len(setting.properties))
        if gradient or not self.stressed_sections:
            summary = system.sweep(setting, careful, xy[None], gradient=by if gradient else None)[0]
        chained = self.solver.properties.chain(values, by[1]) if gradient else {}
        by_parameter = {parameter: slope + slopes.get(parameter, 0) for parameter, slope in chained.items()}
        return summary, Sensitivities(float(summary[VALUE]), by[0], by_parameter)

    def _evaluate(self, xy: NDArray, values: Values, gradient: bool) -> Sensitivities:
        if usual := self._usual_method(values):
            summary, result = self._run(usual, xy, values, gradient)
            if self._suits(summary):
                return result
        return self._run(self._special_method(xy, values), xy, values, gradient)[1]

    def _value(self, xy: NDArray, values: Values) -> float:
        if not (values or self.stressed_sections):  # The common call, where microseconds count.
            system, setting, careful = self._usual[0]
            if self._suits(summary := system.sweep(setting, careful, xy[None])[0]):
                return float(summary[VALUE])
        return self._evaluate(xy, values, gradient=False).value

    def _sensitivities(self, xy: NDArray, values: Values) -> Sensitivities:
        return self._evaluate(xy, values, gradient=True)

    def _values(self, xy: NDArray, values: Values) -> NDArray:
        usual = self._usual_method(values)
        if self.stressed_sections or not usual:
            return super()._values(xy, values)
        summary = usual.system.sweep(usual.setting, usual.careful, xy)
        for index in np.flatnonzero(~self._suits(summary)):
            summary[index, VALUE] = self._value(xy[index], values)
        return summary[:, VALUE].copy()

    def product_weights(self, xy: NDArray, values: Values) -> NDArray | None:
        """Those of the governing stress, if this is a stress."""
        if not self.stressed_sections:
            return None
        return self._governing(self._special_method(xy, values), xy, values)[1].product_weights
