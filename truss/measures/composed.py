"""Measures made of measures. Each has a gradient if its parts have."""

import copy
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import reduce
from numbers import Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from truss.errors import ModelError
from truss.measures.bands.measures import BandMeasure
from truss.measures.limit_curve import LimitCurve
from truss.measures.measure import Measure, Sensitivities, Values
from truss.measures.quantities import QUANTITIES
from truss.responses.points import Governing


class ComposedMeasure(Measure):
    """Made of `measures`, whose frames have the same joints and may differ in all else, such as their damping."""

    def __init__(self, measures: Iterable[Measure]) -> None:
        self.measures = tuple(measures) if isinstance(measures, Iterable) else ()
        if not self.measures or not all(isinstance(measure, Measure) for measure in self.measures):
            raise ModelError(f"{type(self).__name__} is made of one or more measures, not {measures!r}")
        super().__init__(self.measures[0].frame)
        joints = list(self.frame.joints.items())
        if any(list(measure.frame.joints.items()) != joints for measure in self.measures):
            raise ModelError("measures can be combined only if their frames have the same joints, in the same places")

    @property
    def has_gradient(self) -> bool:
        """Whether all its parts have."""
        return all(measure.has_gradient for measure in self.measures)

    @property
    def is_adaptive(self) -> bool:
        """Whether any of its parts is."""
        return any(measure.is_adaptive for measure in self.measures)

    def held(self, xy: ArrayLike | None = None, values: Values | None = None) -> Self:
        """The same, with each part held at one design."""
        return self._made_of([measure.held(xy, values) for measure in self.measures])

    def for_search(self, xy: ArrayLike | None = None, values: Values | None = None, *, compare: bool = True) -> Self:
        """The same, with each part's stand-in."""
        return self._made_of([measure.for_search(xy, values, compare=compare) for measure in self.measures])

    def with_rtol(self, rtol: float) -> Self:
        """The same, with each part at another tolerance."""
        return self._made_of([measure.with_rtol(rtol) for measure in self.measures])

    def _made_of(self, measures: list[Measure]) -> Self:
        if tuple(measures) == self.measures:
            return self
        other = copy.copy(self)
        other.measures = tuple(measures)
        return other


class WeightedMeasures(ComposedMeasure):
    """Made of measures that each count with a weight."""

    def __init__(self, measures: Iterable[Measure], weights: ArrayLike | None = None) -> None:
        super().__init__(measures)
        count = len(self.measures)
        try:
            self.weights = np.ones(count) if weights is None else np.array(weights, float)
        except (TypeError, ValueError):
            self.weights = np.empty(0)
        if self.weights.shape != (count,) or not np.isfinite(self.weights).all():
            raise ModelError(f"weights must be {count} finite numbers, one for each measure, not {weights!r}")

    def _weighted(self, xy: NDArray, values: Values) -> NDArray:
        """Each part's weighted value: (measures,)."""
        return self.weights * [measure._value(xy, values) for measure in self.measures]

    def _weighted_batch(self, xy: NDArray, values: Values) -> NDArray:
        """(geometries, measures)."""
        return self.weights * np.column_stack([measure._values(xy, values) for measure in self.measures])

    def _weighted_sensitivities(self, index: int, xy: NDArray, values: Values) -> Sensitivities:
        weight = float(self.weights[index])
        found = self.measures[index]._sensitivities(xy, values)
        return found.chained(weight * found.value, weight)


class SumOf(WeightedMeasures):
    """The weighted sum of some measures.

    Parameters
    ----------
    measures
        Any measures of frames with the same joints.
    weights
        A factor for each, which also makes their units alike. By default all are 1.
    """

    def _value(self, xy: NDArray, values: Values) -> float:
        return float(self._weighted(xy, values).sum())

    def _values(self, xy: NDArray, values: Values) -> NDArray:
        return self._weighted_batch(xy, values).sum(axis=1)

    def _sensitivities(self, xy: NDArray, values: Values) -> Sensitivities:
        parts = (self._weighted_sensitivities(index, xy, values) for index in range(len(self.measures)))
        return reduce(Sensitivities.plus, parts)


class WorstOf(WeightedMeasures):
    """The largest of some measures. Its gradient, and its governing frequency and place, are those of that one.

    Parameters
    ----------
    measures
        Any measures of frames with the same joints.
    weights
        A factor for each, such as one over its limit. By default all are 1.
    """

    def _value(self, xy: NDArray, values: Values) -> float:
        return float(self._weighted(xy, values).max())

    def _values(self, xy: NDArray, values: Values) -> NDArray:
        return self._weighted_batch(xy, values).max(axis=1)

    def _sensitivities(self, xy: NDArray, values: Values) -> Sensitivities:
        return self._weighted_sensitivities(int(self._weighted(xy, values).argmax()), xy, values)

    def _governing(self, xy: NDArray, values: Values) -> Governing:
        records = [measure._governing(xy, values) for measure in self.measures]
        weighted = self.weights * [record.value for record in records]
        return replace(records[weighted.argmax()], value=float(weighted.max()))


class PowerOf(ComposedMeasure):
    """A measure raised to a power.

    Parameters
    ----------
    measure
        Any measure. It must not be negative under a root, nor zero under a negative exponent.
    exponent
        0.5 turns a mean square into an RMS value, and −1 gives the reciprocal. A root has no slope at zero, so
        its gradient is given as zero there.
    """

    def __init__(self, measure: Measure, exponent: float) -> None:
        super().__init__([measure])
        if not (isinstance(exponent, Real) and np.isfinite(exponent) and exponent):
            raise ModelError(f"exponent must be a finite number other than 0, not {exponent!r}")
        self.exponent: float = float(exponent)

    def _raised(self, base: float) -> float:
        if (base < 0 and self.exponent % 1) or (base == 0 and self.exponent < 0):
            raise ModelError(f"the measure is {base:g}, which cannot be raised to the power {self.exponent:g}")
        return base**self.exponent

    def _value(self, xy: NDArray, values: Values) -> float:
        return self._raised(self.measures[0]._value(xy, values))

    def _values(self, xy: NDArray, values: Values) -> NDArray:
        return np.array([self._raised(base) for base in self.measures[0]._values(xy, values).tolist()])

    def _sensitivities(self, xy: NDArray, values: Values) -> Sensitivities:
        base = self.measures[0]._sensitivities(xy, values)
        value = self._raised(base.value)
        slope = self.exponent * value / base.value if base.value else float(self.exponent == 1)
        return base.chained(value, slope)

    def _governing(self, xy: NDArray, values: Values) -> Governing:
        record = self.measures[0]._governing(xy, values)
        return replace(record, value=self._raised(record.value))


class RatioToCurve(PowerOf):
    """The largest ratio of a response to a limit curve, at any frequency of the bands. Up to 1, the limit is met.

    Parameters
    ----------
    measure
        A `BandResponse` or `BandEnergy` with `over="worst"`.
    curve
        A `LimitCurve`, or a table of its `frequencies_hz` and `values`. For a mean square, the values are RMS.

    Raises
    ------
    ModelError
        If the curve does not cover the measure's bands.
    """

    def __init__(self, measure: BandMeasure, curve: LimitCurve | Mapping[str, object]) -> None:
        if not (isinstance(measure, BandMeasure) and measure.over == "worst"):
            raise ModelError('a ratio to a curve needs a band measure with over="worst"')
        if not isinstance(curve, LimitCurve | Mapping):
            raise ModelError(f"a curve is a table of frequencies_hz and values, not {curve!r}")
        self.curve = curve if isinstance(curve, LimitCurve) else LimitCurve(**curve)
        super().__init__(measure.over_curve(self.curve), 0.5 if QUANTITIES[measure.quantity].is_mean_square else 1)
