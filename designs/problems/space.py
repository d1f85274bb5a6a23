"""The designs that a search may choose among."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]

MAX_VARIABLES = 100_000
_NOT_PAIRS = "bounds must be one (low, high) pair of numbers for each variable"


class Domain(ABC):
    """The values that one variable may take. A search sees each as a number from `low` to `high`.

    A store recognises a domain by its `repr`, so make each kind a frozen dataclass.
    """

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
        if not 1 <= len(self.domains) <= MAX_VARIABLES:
            raise ValueError(f"{_NOT_PAIRS}, for 1 to {MAX_VARIABLES:,} variables; got {len(self.domains):,}")
        self.bounds = np.array([(domain.low, domain.high) for domain in self.domains], dtype=float)
        self.bounds.flags.writeable = False
        self.low, self.high = self.bounds.T
        with np.errstate(all="ignore"):  # `check` names the variable.
            self.span = self.high - self.low
        # One clip serves every interval, so only the other kinds are asked one by one.
        self._restricted = {index: each for index, each in enumerate(self.domains) if type(each) is not Interval}

    @classmethod
    def of(cls, bounds: "Bounds") -> "DesignSpace":
        """`bounds` itself if it is a space, or else the space of its (low, high) pairs and domains."""
        if isinstance(bounds, DesignSpace):
            return bounds
        entries = np.asarray(bounds, dtype=object) if not isinstance(bounds, Sequence) else bounds
        if isinstance(entries, np.ndarray) and entries.ndim == 0:
            raise ValueError(f"{_NOT_PAIRS}; got {bounds!r}")
        return cls(_domain(entry) for entry in entries)

    def __len__(self) -> int:
        return len(self.domains)

    def check(self, names: Sequence[str]) -> None:
        """Raise a ValueError, with the variable's name, unless each has a finite range that is more than a point."""
        for name, (low, high) in zip(names, self.bounds.tolist(), strict=True):
            if not math.isfinite(high - low):
                raise ValueError(f"the bounds of {name} must be finite, not [{low}, {high}]")
            if low >= high:
                fault = "reversed" if low > high else "equal"
                raise ValueError(f"the bounds of {name} are {fault}: {low} is not below {high}")

    def description(self) -> list[list[float] | str]:
        """The space as plain data, for a store: the ends of each interval, and the `repr` of any other domain."""
        described: list[list[float] | str] = self.bounds.tolist()
        for index, domain in self._restricted.items():
            described[index] = repr(domain)
        return described

    def to_unit(self, designs: Array) -> Array:
        """The designs' places in the unit cube."""
        return (designs - self.low) / self.span

    def from_unit(self, points: Array) -> Array:
        """The places in the box of points in the unit cube. `nearest` makes designs of them."""
        return np.minimum(self.low + points * self.span, self.high)

    def nearest(self, points: Array) -> Array:
        """The allowed design that is nearest to each point, as a new array."""
        designs = np.clip(points, self.low, self.high)
        for index, domain in self._restricted.items():
            designs[..., index] = domain.nearest(designs[..., index])
        return designs

    def contains(self, design: Array) -> bool:
        """Whether every value of one design is allowed."""
        return bool(np.array_equal(self.nearest(design), design))


Bounds = DesignSpace | Sequence[Domain | Sequence[float]] | ArrayLike


def _domain(entry: object) -> Domain:
    if isinstance(entry, Domain):
        return entry
    try:
        low, high = np.array(entry, dtype=float).tolist()
        return Interval(float(low), float(high))
    except (TypeError, ValueError):
        raise ValueError(f"{_NOT_PAIRS}; got {entry!r}") from None
