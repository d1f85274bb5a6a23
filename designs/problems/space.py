"""The designs that a search may choose among."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


class Domain(ABC):
    """The values that one variable may take. A search sees each as a number from `low` to `high`."""

    low: float
    high: float

    @abstractmethod
    def nearest(self, numbers: Array) -> Array:
        """The allowed value that is nearest to each of `numbers`, in the same shape."""


@dataclass(frozen=True)
class Interval(Domain):
    """Any real number from `low` to `high`."""

    low: float
    high: float

    def nearest(self, numbers: Array) -> Array:
        """Each of `numbers`, clipped to the interval."""
        return np.clip(numbers, self.low, self.high)


class DesignSpace:
    """One domain for each variable. A design is (variables,), and several are (designs, variables).

    Searches work in the unit cube, which `to_unit` and `from_unit` map to and from the box of `bounds`.
    """

    def __init__(self, domains: Iterable[Domain]) -> None:
        self.domains = tuple(domains)
        self.bounds = np.array([(domain.low, domain.high) for domain in self.domains], dtype=float)
        self.bounds.flags.writeable = False
        self.low, self.high = self.bounds.T
        self.span = self.high - self.low

    def __len__(self) -> int:
        return len(self.domains)

    def to_unit(self, designs: Array) -> Array:
        """The designs' places in the unit cube."""
        return (designs - self.low) / self.span

    def from_unit(self, points: Array) -> Array:
        """The places in the box of points in the unit cube. `nearest` makes designs of them."""
        return np.minimum(self.low + points * self.span, self.high)

    def nearest(self, points: Array) -> Array:
        """The allowed design that is nearest to each point."""
        columns = [domain.nearest(points[..., index]) for index, domain in enumerate(self.domains)]
        return np.stack(columns, axis=-1)

    def contains(self, design: Array) -> bool:
        """Whether every value of one design is allowed."""
        return bool(np.array_equal(self.nearest(design), design))
