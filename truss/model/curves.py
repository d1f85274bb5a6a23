"""Curves over frequency whose points are joined by straight lines on log–log axes."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from truss.errors import ModelError


def on_curve(asked_hz: NDArray, frequencies_hz: Sequence[float], values: Sequence[float]) -> NDArray:
    """The curve at frequencies that it covers, in their shape."""
    return np.exp(np.interp(np.log(asked_hz), np.log(frequencies_hz), np.log(values)))


def check_curve(frequencies_hz: Sequence[float], values: Sequence[float], key: str) -> None:
    """Raise `ModelError` unless there is a value for each of some rising frequencies. `key` names the values."""
    if len(values) != len(frequencies_hz):
        raise ModelError(f"frequencies_hz and {key} differ in length")
    if any(low >= high for low, high in pairwise(frequencies_hz)):
        raise ModelError("frequencies_hz must rise")
