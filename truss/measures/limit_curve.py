"""A limit that depends on the frequency."""

from itertools import pairwise
from typing import Annotated, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from truss.errors import ModelError
from truss.model.table import Positive, Table


class LimitCurve(Table):
    """Positive `values` at rising `frequencies_hz`, joined by straight lines on log–log axes."""

    frequencies_hz: Annotated[tuple[Positive, ...], Field(min_length=2)]
    values: tuple[Positive, ...]

    def __call__(self, frequencies_hz: NDArray) -> NDArray:
        """The curve at frequencies that it covers, in their shape."""
        return np.exp(np.interp(np.log(frequencies_hz), np.log(self.frequencies_hz), np.log(self.values)))

    def check_covers(self, low_hz: float, high_hz: float) -> None:
        """Raise `ModelError` if a band reaches beyond the curve."""
        first, *_, last = self.frequencies_hz
        if low_hz < first or high_hz > last:
            raise ModelError(
                f"the curve covers {first:g} to {last:g} Hz, but band_hz reaches from {low_hz:g} to {high_hz:g} Hz"
            )

    @model_validator(mode="after")
    def _a_curve(self) -> Self:
        if len(self.values) != len(self.frequencies_hz):
            raise ModelError("frequencies_hz and values differ in length")
        if any(low >= high for low, high in pairwise(self.frequencies_hz)):
            raise ModelError("frequencies_hz must rise")
        return self
