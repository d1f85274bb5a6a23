"""The numbers of a design that a limit can hold."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from designs.frames.geometry.distances import Distances
from designs.frames.quantities.meter import Meter, MeterReading
from designs.frames.variables.design_map import DesignMap
from designs.problems.space import Array


class DesignGauge(ABC):
    """One or more numbers of a design, in one `unit`, with a `description` of what they are."""

    unit: str
    description: str

    @property
    def is_cheap(self) -> bool:
        """Whether it needs no solution, so that a search may ask for it freely."""
        return True

    @property
    def has_gradient(self) -> bool:
        """Whether it gives `gradient`."""
        return True

    @property
    def rtol(self) -> float | None:
        """Its relative accuracy, or None if it is exact."""
        return None

    def with_rtol(self, rtol: float) -> Self:
        """The same numbers to another accuracy."""
        return self

    @abstractmethod
    def __call__(self, x: Array) -> Array | float:
        """The numbers of the design `x`."""

    @abstractmethod
    def gradient(self, x: Array) -> Array:
        """Their derivatives by the variables, with a row for each if there are several."""

    @abstractmethod
    def read(self, x: Array) -> list[MeterReading]:
        """Each number, with where it is."""


class QuantityGauge(DesignGauge):
    """The size of a quantity that the solver computes."""

    def __init__(self, meter: Meter, design_map: DesignMap, is_cheap: bool) -> None:
        self.meter = meter
        self.unit = meter.unit
        self.description = meter.description
        self._design_map = design_map
        self._is_cheap = is_cheap

    @property
    def is_cheap(self) -> bool:
        """Whether the quantity needs no solution."""
        return self._is_cheap

    @property
    def has_gradient(self) -> bool:
        """Whether its measure has one."""
        return self.meter.measure.has_gradient

    @property
    def rtol(self) -> float | None:
        """That of its band, if it has one."""
        return self.meter.rtol

    def with_rtol(self, rtol: float) -> Self:
        """The same band to another accuracy."""
        return type(self)(self.meter.with_rtol(rtol), self._design_map, self._is_cheap)

    def __call__(self, x: Array) -> float:
        """The quantity's size."""
        measured = self.meter.measure(self._design_map.coordinates(x), self._design_map.values(x))
        return abs(self.meter.shown(measured))

    def gradient(self, x: Array) -> Array:
        """Its derivatives, (variables,)."""
        found = self.meter.measure.sensitivities(self._design_map.coordinates(x), self._design_map.values(x))
        return self.meter.slope(found.value) * self._design_map.gradient(x, found.by_xy, found.by_parameter)

    def read(self, x: Array) -> list[MeterReading]:
        """Its size, with the frequency and the place that govern."""
        reading = self.meter.read(self._design_map.coordinates(x), self._design_map.values(x))
        return [reading._replace(value=abs(reading.value))]


@dataclass(eq=False)
class DistanceGauge(DesignGauge):
    """Distances in the frame. `members` has the indices of the one or two members that each is about."""

    distances: Distances
    members: NDArray
    design_map: DesignMap
    description: str

    def __post_init__(self) -> None:
        self.unit = self.design_map.frame.unit_system.length

    def __call__(self, x: Array) -> Array:
        """The distances."""
        return self.distances(self.design_map.coordinates(x))

    def gradient(self, x: Array) -> Array:
        """Their derivatives, (distances, variables)."""
        by_coordinate = self.distances.jacobian(self.design_map.coordinates(x))
        return (by_coordinate @ self.design_map.motion).toarray()

    def read(self, x: Array) -> list[MeterReading]:
        """Each distance, with the names of its members."""
        names = list(self.design_map.frame.members)
        rows: Sequence[list[int]] = np.reshape(self.members, (len(self.members), -1)).tolist()
        places = [" and ".join(names[member] for member in row) for row in rows]
        return [MeterReading(value, place=place) for value, place in zip(self(x).tolist(), places, strict=True)]

    def where(self, wanted: NDArray) -> Self:
        """The distances that a mask picks."""
        distances = replace(self.distances, joints=self.distances.joints[wanted])
        return replace(self, distances=distances, members=self.members[wanted])
