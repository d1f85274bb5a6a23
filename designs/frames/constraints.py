"""The limits that a design must keep."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, Protocol, Self

import numpy as np
from pydantic import BeforeValidator, model_validator

from designs.frames.distances import BoxGaps, Distances, Gaps, Lengths, SphereGaps, near_pairs
from designs.frames.keys import Names, members_of
from designs.frames.quantities import Quantity
from designs.frames.variables import DesignMap
from designs.problems.problem import Array, Constraint
from truss.errors import ModelError, within
from truss.model.frame import Frame
from truss.model.table import NonNegative, Positive, Table, Vector

GEOMETRIC = ("length", "no_crossing", "keep_out")
LIMITS = ("min", "min_ratio", "max", "max_ratio")

Members = Annotated[Names, BeforeValidator(lambda names: "all" if names is True else names)]


class Region(Table):
    """A box from corner `low` to corner `high`, or a sphere or circle, that `members` must stay out of."""

    low: Vector | None = None
    high: Vector | None = None
    centre: Vector | None = None
    radius: Positive | None = None
    members: Names = ("all",)

    @model_validator(mode="after")
    def _one_shape(self) -> Self:
        if self.given("low", "high", "centre", "radius") not in (["low", "high"], ["centre", "radius"]):
            raise ModelError("give low and high for a box, or centre and radius")
        if any(low >= high for low, high in zip(self.low or (), self.high or (), strict=False)):
            raise ModelError("low must be below high along every axis")
        return self


class Limit(Quantity):
    """Holds a quantity or members' `length` within `min` and `max`, or keeps members apart or away.

    `min_ratio` and `max_ratio` are multiples of the value for the frame as written.
    """

    KINDS: ClassVar[tuple[str, ...]] = (*Quantity.KINDS, *GEOMETRIC)

    length: Members | None = None
    no_crossing: Members | None = None
    keep_out: Region | None = None
    min: Positive | None = None
    max: Positive | None = None
    min_ratio: Positive | None = None
    max_ratio: Positive | None = None
    clearance: NonNegative | None = None
    allow_existing: Literal[True] | None = None

    @property
    def unit(self) -> str:
        return "m" if self.kind in GEOMETRIC else super().unit

    @property
    def members(self) -> tuple[str, ...]:
        return self.keep_out.members if self.keep_out else self.length or self.no_crossing or ()

    def check_names(self, frame: Frame) -> None:
        super().check_names(frame)
        with within(self.kind):
            members_of(frame, self.members)
            if self.no_crossing and frame.dimension == 3 and not self.clearance:
                raise ModelError("give a clearance, since lines in space all but never cross")
            for key in self.keep_out.given("low", "high", "centre") if self.keep_out else ():
                if len(getattr(self.keep_out, key)) != frame.dimension:
                    raise ModelError(f"{key} needs {frame.dimension} coordinates, like the joints")

    def absolute(self, space: DesignMap) -> Self:
        """The same limits with no ratios, so that they hold their meaning when the frame changes."""
        if not self.given("min_ratio", "max_ratio"):
            return self
        limits = {bound.side: bound.limit for bound in self.bounds(space, "")}
        return self.replace(min_ratio=None, max_ratio=None, **limits)

    def bounds(self, space: DesignMap, name: str) -> Iterator["Bound"]:
        gauge = self._gauge(space)
        if self.no_crossing or self.keep_out:
            typical = float(np.median(space.frame.lengths))
            yield Bound(name, self.unit, gauge, "min", self.clearance or 0.0, typical)
            return
        keys = self.given(*LIMITS)
        for key in keys:
            side, limit = key[:3], getattr(self, key)
            if key.endswith("ratio"):
                limit *= float(getattr(np, side)(gauge(space.start)))
                if limit == 0:
                    raise ModelError(f"{key} has no meaning, since the {self.label} is zero as written")
            yield Bound(f"{side} {name}" if len(keys) > 1 else name, self.unit, gauge, side, limit, limit)

    def _gauge(self, space: DesignMap) -> "Gauge":
        frame = space.frame
        if self.kind not in GEOMETRIC:
            return Measured(self, self.measure(frame), space)
        row = {name: index for index, name in enumerate(frame.members)}
        ends = frame.connectivity[[row[name] for name in members_of(frame, self.members)]]
        if self.length:
            return Geometric(Lengths(ends), space)
        if region := self.keep_out:
            if region.radius:
                return Geometric(SphereGaps(ends, np.array(region.centre), region.radius), space)
            return Geometric(BoxGaps(ends, np.array(region.low), np.array(region.high)), space)
        clearance = self.clearance or 0.0
        same = np.unique(space.xy, axis=0, return_inverse=True)[1].ravel().tolist()
        pairs = near_pairs(ends, *space.reach(), clearance, same)
        if not clearance:  # Members that meet cannot cross.
            pairs = pairs[pairs[:, 0] != pairs[:, 1]]
        if self.allow_existing:
            pairs = pairs[Gaps(pairs)(space.xy) >= clearance]
        return Geometric(Gaps(pairs), space)

    @model_validator(mode="after")
    def _limited(self) -> Self:
        if not self.no_crossing:
            self._refuse(self.kind, "allow_existing")
        if self.no_crossing or self.keep_out:
            self._refuse(f"{self.kind}; give a clearance", *LIMITS)
            return self
        self._refuse(self.kind, "clearance")
        if not self.given(*LIMITS):
            raise ModelError(f"give a limit on the {self.label}: {', '.join(LIMITS)}")
        for side in ("min", "max"):
            if self.given(side):
                self._refuse(side, f"{side}_ratio")
        for low, high in ((self.min, self.max), (self.min_ratio, self.max_ratio)):
            if low and high and low >= high:
                raise ModelError(f"the lower limit, {low:g}, is not below the upper, {high:g}")
        return self


class Gauge(Protocol):
    """Some numbers of a design."""

    @property
    def cheap(self) -> bool: ...

    @property
    def has_gradient(self) -> bool: ...

    def __call__(self, x: Array) -> Any: ...

    def gradient(self, x: Array) -> Array: ...


@dataclass(frozen=True, eq=False)
class Measured:
    """The size of a quantity that the solver computes."""

    quantity: Quantity
    measure: Any
    design_map: DesignMap

    @property
    def cheap(self) -> bool:
        return bool(self.quantity.mass)

    @property
    def has_gradient(self) -> bool:
        return not self.quantity.is_modal_sum(self.design_map.frame)

    def __call__(self, x: Array) -> float:
        return abs(self.quantity.shown(self.measure(self.design_map.coordinates(x), self.design_map.values(x))))

    def gradient(self, x: Array) -> Array:
        value, *slopes = self.measure.sensitivities(self.design_map.coordinates(x), self.design_map.values(x))
        outer = 0.5 / np.sqrt(value) if self.quantity.is_rms and value else np.sign(value)
        return outer * self.design_map.gradient(x, *slopes)


@dataclass(frozen=True, eq=False)
class Geometric:
    distances: Distances
    design_map: DesignMap
    cheap = has_gradient = True

    def __call__(self, x: Array) -> Array:
        return self.distances(self.design_map.coordinates(x))

    def gradient(self, x: Array) -> Array:
        return (self.distances.jacobian(self.design_map.coordinates(x)) @ self.design_map.motion).toarray()


@dataclass(frozen=True, eq=False)
class Bound:
    """One side of a limit, measured in units of `scale`."""

    name: str
    unit: str
    gauge: Gauge
    side: str
    limit: float
    scale: float

    def excess(self, x: Array) -> Any:
        return (self.gauge(x) - self.limit) * self._outwards

    def gradient(self, x: Array) -> Array:
        return self.gauge.gradient(x) * self._outwards

    def constraint(self) -> Constraint:
        gradient = self.gradient if self.gauge.has_gradient else None
        return Constraint(self.name, self.excess, gradient, self.gauge.cheap)

    def reading(self, x: Array) -> dict[str, Any]:
        """The value that is nearest to the limit or farthest past it, and the margin: negative if broken."""
        value = float(getattr(np, self.side)(self.gauge(x)))
        margin = (self.limit - value) * self._outwards + 0.0
        return {"value": value, "side": self.side, "limit": self.limit, "margin": margin, "unit": self.unit}

    @property
    def _outwards(self) -> float:
        return (1 if self.side == "max" else -1) / self.scale


def bounds_of(limits: dict[str, Limit], space: DesignMap) -> list[Bound]:
    """Every bound that some design could break."""
    bounds: list[Bound] = []
    for index, (name, limit) in enumerate(limits.items()):
        with within(f"constraints[{index}]"):
            bounds += limit.bounds(space, name)
    return [b for b in bounds if not isinstance(b.gauge, Geometric) or len(b.gauge.distances.joints)]
