"""One side of a limit, as a search and a report see it."""

from dataclasses import dataclass

import numpy as np

from designs.frames.constraints.gauges import DesignGauge
from designs.frames.records import LimitReading, Side
from designs.problems.parts import Constraint
from designs.problems.space import Array


@dataclass(frozen=True, eq=False)
class Bound:
    """Holds a gauge's numbers on one `side` of `limit`. An excess is counted in units of `scale`.

    `limit` and `scale` are each one number, or one for each of the gauge's.
    """

    name: str
    gauge: DesignGauge
    side: Side
    limit: float | Array
    scale: float | Array

    def excess(self, x: Array) -> Array | float:
        """How far each number of a design lies past the limit; negative where it is within."""
        return (self.gauge(x) - self.limit) * self._outwards

    def gradient(self, x: Array) -> Array:
        """The derivatives of `excess` by the variables."""
        return (self.gauge.gradient(x).T * self._outwards).T

    def constraints(self) -> list[Constraint]:
        """What a search must keep."""
        gradient = self.gradient if self.gauge.has_gradient else None
        return [Constraint(self.name, self.excess, gradient, self.gauge.is_cheap)]

    def reading(self, x: Array) -> LimitReading:
        """The number of a design that is nearest to the limit, or farthest past it."""
        readings = self.gauge.read(x)
        values = np.array([reading.value for reading in readings])
        margins = (self.limit - values) * self._outwards
        worst = int(margins.argmin())
        return LimitReading(
            value=readings[worst].value,
            side=self.side,
            limit=float(np.broadcast_to(self.limit, values.shape)[worst]),
            margin=float(margins[worst]) + 0.0,  # Never −0.0.
            unit=self.gauge.unit,
            description=self.gauge.description,
            frequency_hz=readings[worst].frequency_hz,
            place=readings[worst].place,
        )

    @property
    def _outwards(self) -> float | Array:
        return (1 if self.side == "max" else -1) / self.scale


@dataclass(frozen=True, eq=False)
class PrunedBound(Bound):
    """A bound that is reported whole, while a search watches only its `breakable` part, if it has one."""

    breakable: Bound | None

    def constraints(self) -> list[Constraint]:
        """Those of the breakable part."""
        return self.breakable.constraints() if self.breakable else []
