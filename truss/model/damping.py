"""Damping spread over the whole frame. Each kind has its own name, and the kinds add."""

from math import isclose, pi
from typing import Annotated, Self

from pydantic import Field, model_validator

from truss.errors import ModelError
from truss.model.table import NonNegative, Positive, Table


class Rayleigh(Table):
    """The damping ratios wanted at two frequencies."""

    ratios: tuple[NonNegative, NonNegative]
    frequencies_hz: tuple[Positive, Positive]

    @model_validator(mode="after")
    def _dissipates(self) -> Self:
        if self.frequencies_hz[0] == self.frequencies_hz[1]:
            raise ModelError("the two frequencies must differ")
        if min(self.coefficients) < 0:
            raise ModelError("these ratios would make the damping negative at other frequencies")
        return self

    @property
    def coefficients(self) -> tuple[float, float]:
        (z1, z2), (f1, f2) = self.ratios, self.frequencies_hz
        mass, stiffness = (0.0 if isclose(a, b) else a - b for a, b in ((z1 * f2, z2 * f1), (z2 * f2, z1 * f1)))
        return 4 * pi * f1 * f2 * mass / (f2**2 - f1**2), stiffness / (pi * (f2**2 - f1**2))


class Damping(Table):
    """C = `mass_proportional`·M + `stiffness_proportional`·K, and stiffness times (1 + i·`loss_factor`).

    A section's or a spring's own loss factor replaces this one. `modal_ratio` needs a modal sum, of `modes`
    modes if that is given.
    """

    mass_proportional: NonNegative = 0.0
    stiffness_proportional: NonNegative = 0.0
    rayleigh: Rayleigh | None = None
    loss_factor: NonNegative = 0.0
    modal_ratio: Positive | None = None
    modes: Annotated[int, Field(gt=0)] | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.rayleigh and (self.mass_proportional or self.stiffness_proportional):
            raise ModelError("give rayleigh or its coefficients, not both")
        if self.modes and not self.modal_ratio:
            raise ModelError("modes has no effect without modal_ratio")
        return self

    @property
    def coefficients(self) -> tuple[float, float]:
        """The factors on M and on K."""
        if self.rayleigh:
            return self.rayleigh.coefficients
        return self.mass_proportional, self.stiffness_proportional
