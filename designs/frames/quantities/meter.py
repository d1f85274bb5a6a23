"""A quantity made ready for one frame and its variants."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import sqrt
from typing import NamedTuple, Self

import numpy as np

from designs.frames.variables.variable import Values
from designs.problems.space import Array
from truss.measures.measure import Measure
from truss.model.frame import Frame


class MeterReading(NamedTuple):
    """A value as users see it, with the frequency and the place that govern it, if any do."""

    value: float
    frequency_hz: float | None = None
    place: str | None = None


@dataclass(frozen=True, eq=False)
class Meter:
    """The solver's `measure` of a quantity, and what turns its value into the number that users see.

    Where the measure `is_mean_square`, users see its root times `crest`: 1 for an RMS value, and √2 for a peak.
    `rtol` is the accuracy of a band, and None for anything that is exact. `source` gives its measure of any frame.
    """

    measure: Measure
    source: Callable[[Frame], Measure]
    unit: str
    description: str
    is_mean_square: bool = False
    crest: float = 1.0
    rtol: float | None = None

    def shown(self, measured: float) -> float:
        """A value of the measure, as users see it."""
        return self.crest * sqrt(abs(measured)) if self.is_mean_square else float(measured)

    def slope(self, measured: float) -> float:
        """The derivative of the size of `shown` by the measure; 0 where the measure is."""
        if self.is_mean_square and measured:
            return self.crest * 0.5 / sqrt(abs(measured))
        return float(np.sign(measured))

    def read(self, xy: Array | None = None, values: Values | None = None) -> MeterReading:
        """The quantity for the frame as it stands, or with other coordinates and values."""
        governing = self.measure.governing(xy, values)
        return MeterReading(self.shown(governing.value), governing.frequency_hz, governing.place)

    def on(self, frame: Frame) -> Self:
        """The same quantity, to the same accuracy, of a frame that has the same names."""
        measure = self.source(frame)
        return replace(self, measure=measure.with_rtol(self.rtol) if self.rtol else measure)

    def with_rtol(self, rtol: float) -> Self:
        """The same band at another accuracy."""
        return replace(self, measure=self.measure.with_rtol(rtol), rtol=rtol)

    def rough(self, rtol: float) -> Self:
        """The same quantity, to no better than `rtol`."""
        return self.with_rtol(rtol) if self.rtol and self.rtol < rtol else self

    def held(self, xy: Array, values: Values) -> Self:
        """The same quantity with its frequencies fixed to suit one design, so that it is smooth around it."""
        return replace(self, measure=self.measure.held(xy, values))
