"""A limit that depends on the frequency."""

from typing import Annotated, Self

from numpy.typing import NDArray
from pydantic import Field, model_validator

from truss.errors import ModelError
from truss.model.curves import check_curve, on_curve
from truss.model.table import Positive, Table


class LimitCurve(Table):
    """Positive `values` at rising `frequencies_hz`, joined by straight lines on log–log axes."""

    frequencies_hz: Annotated[tuple[Positive, ...], Field(min_length=2)]
    values: tuple[Positive, ...]

    def __call__(self, frequencies_hz: NDArray) -> NDArray:
        """The curve at frequencies that it covers, in their shape."""
        return on_curve(frequencies_hz, self.frequencies_hz, self.values)

    def check_covers(self, low_hz: float, high_hz: float) -> None:
        """Raise `ModelError` if a band reaches beyond the curve."""
        first, *_, last = self.frequencies_hz
        if low_hz < first or high_hz > last:
            raise ModelError(
                f"the curve covers {first:g} to {last:g} Hz, but band_hz reaches from {low_hz:g} to {high_hz:g} Hz"
            )

    @model_validator(mode="after")
    def _a_curve(self) -> Self:
        check_curve(self.frequencies_hz, self.values, "values")
        return self
