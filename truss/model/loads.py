"""Loads, as peak amplitudes in global axes. Those of one `case` act together."""

from cmath import rect
from itertools import pairwise
from math import radians
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field, model_validator

from truss.errors import ModelError
from truss.model.table import FORCES, Fraction, Number, Positive, Table

DEFAULT_CASE = "default"


class Place(Table):
    """A `joint`, or the point `at` a fraction of the way along a `member` from its first joint."""

    joint: str | None = None
    member: str | None = None
    at: Fraction | None = None

    @model_validator(mode="after")
    def _placed(self) -> Self:
        self.one_of("joint", "member")
        if (self.member is None) != (self.at is None):
            raise ModelError("member and at, a fraction of its length, go together")
        return self


class Load(Table):
    case: str = DEFAULT_CASE
    phase_deg: Number = 0.0

    @property
    def phasor(self) -> complex:
        return rect(1, radians(self.phase_deg))

    @property
    def components(self) -> tuple[float, ...]:
        """The values of fx, fy, fz, mx, my and mz; zero for those that this kind of load lacks."""
        return tuple(getattr(self, name, 0.0) for name in FORCES)


class Force(Load, Place):
    fx: Number = 0.0
    fy: Number = 0.0
    fz: Number = 0.0
    mx: Number = 0.0
    my: Number = 0.0
    mz: Number = 0.0


class DistributedLoad(Load):
    """A uniform force per length of a member."""

    member: str
    fx: Number = 0.0
    fy: Number = 0.0
    fz: Number = 0.0


class Unbalance(Load, Place):
    """A rotor that turns anticlockwise about a global `axis`; `unbalance` is its mass times eccentricity."""

    unbalance: Positive
    axis: Literal["x", "y", "z"] = "z"

    @property
    def amplitudes(self) -> dict[int, complex]:
        """The force divided by ω², by the index of its global axis."""
        axis, force = "xyz".index(self.axis), self.unbalance * self.phasor
        return {(axis + 1) % 3: force, (axis + 2) % 3: -1j * force}


class BaseMotion(Load):
    """Shakes the supports and the grounded ends of links: all of them, or those at `joints`."""

    dof: Literal["ux", "uy", "uz"]
    displacement: Number | None = None
    velocity: Number | None = None
    acceleration: Number | None = None
    joints: Annotated[tuple[str, ...], Field(min_length=1)] | None = None

    @model_validator(mode="after")
    def _one_amplitude(self) -> Self:
        self.one_of("displacement", "velocity", "acceleration")
        return self

    @property
    def motion(self) -> tuple[complex, int]:
        """The displacement as an amplitude, and the power of ω that multiplies it."""
        kinds = ("displacement", "velocity", "acceleration")
        kind = self.one_of(*kinds)
        return getattr(self, kind) * self.phasor / 1j ** kinds.index(kind), -kinds.index(kind)


class Gravity(Load):
    """The weight of the members and masses. It has its own case unless you name another."""

    acceleration: tuple[Number, ...]
    case: str = "static"


class SpectralDensity(Table):
    """Makes a load case random: its loads all follow one signal with this one-sided density per hertz.

    The density is a straight line on log–log axes between the points, and zero beyond them.
    """

    frequencies_hz: Annotated[tuple[Positive, ...], Field(min_length=2)]
    density: tuple[Positive, ...]
    case: str = DEFAULT_CASE

    @model_validator(mode="after")
    def _a_curve(self) -> Self:
        if len(self.density) != len(self.frequencies_hz):
            raise ModelError("frequencies_hz and density differ in length")
        if any(low >= high for low, high in pairwise(self.frequencies_hz)):
            raise ModelError("frequencies_hz must rise")
        return self

    def __call__(self, frequencies_hz: ArrayLike) -> NDArray:
        f = np.asarray(frequencies_hz, float)
        inside = np.clip(f, self.frequencies_hz[0], self.frequencies_hz[-1])
        curve = np.exp(np.interp(np.log(inside), np.log(self.frequencies_hz), np.log(self.density)))
        return np.where(f == inside, curve, 0.0)
