"""Damping spread over the whole frame. Each kind has its own name, and the kinds add."""

from math import isclose, pi
from typing import Annotated, NamedTuple, Self

from pydantic import Field, model_validator

from truss.errors import ModelError
from truss.model.table import NonNegative, Positive, Table


class ViscousFactors(NamedTuple):
    """α in 1/s and β in s, of C = αM + βK."""

    on_mass: float
    on_stiffness: float


class Rayleigh(Table):
    """Viscous damping C = αM + βK that has these two `ratios`, as fractions of critical, at two `frequencies_hz`."""

    ratios: tuple[NonNegative, NonNegative]
    frequencies_hz: tuple[Positive, Positive]

    @property
    def coefficients(self) -> ViscousFactors:
        """The α and β that give those ratios."""
        z1, z2 = self.ratios
        f1, f2 = self.frequencies_hz
        on_mass = 4 * pi * f1 * f2 * _difference(z1 * f2, z2 * f1) / (f2**2 - f1**2)
        on_stiffness = _difference(z2 * f2, z1 * f1) / (pi * (f2**2 - f1**2))
        return ViscousFactors(on_mass, on_stiffness)

    @model_validator(mode="after")
    def _dissipates(self) -> Self:
        first, second = self.frequencies_hz
        if first == second:
            raise ModelError("the two frequencies must differ")
        if min(self.coefficients) < 0:
            raise ModelError("these ratios would make the damping negative at other frequencies")
        return self


class Damping(Table):
    """The damping of the whole frame. The kinds add.

    Parameters
    ----------
    mass_proportional, stiffness_proportional
        α in 1/s and β in s, of C = αM + βK.
    rayleigh
        The same two, from damping ratios at two frequencies.
    loss_factor
        Stiffness is multiplied by 1 + i·`loss_factor`. A section's or a spring's own replaces this one.
    modal_ratio
        One damping ratio for every mode, as a fraction of critical. Responses are then modal sums.
    modes
        How many modes such a sum takes. By default, as many as the accuracy needs.
    """

    mass_proportional: NonNegative = 0.0
    stiffness_proportional: NonNegative = 0.0
    rayleigh: Rayleigh | None = None
    loss_factor: NonNegative = 0.0
    modal_ratio: Positive | None = None
    modes: Annotated[int, Field(gt=0)] | None = None

    @property
    def coefficients(self) -> ViscousFactors:
        """The factors on M and on K, however they were given."""
        if self.rayleigh:
            return self.rayleigh.coefficients
        return ViscousFactors(self.mass_proportional, self.stiffness_proportional)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.rayleigh and (self.mass_proportional or self.stiffness_proportional):
            raise ModelError("give rayleigh or its coefficients, not both")
        if self.modes and not self.modal_ratio:
            raise ModelError("modes has no effect without modal_ratio")
        return self


def _difference(first: float, second: float) -> float:
    """Exactly zero where rounding alone could make it negative."""
    return 0.0 if isclose(first, second) else first - second
