"""The ways in which an input is shifted and scaled to enter an expression, given its range."""

import numpy as np

from surrogates.formulas.expression import Expression

_ROUNDING_UP = 0.05  # In decades: a size just short of a power of ten counts as reaching it.


def round_unit(size: float) -> float:
    """The power of ten at or below a size."""
    return 10 ** np.floor(np.log10(size) + _ROUNDING_UP)


def round_centre(low: float, high: float) -> float:
    """The middle of a range, rounded to about a hundredth of its width."""
    decimals = 2 - round(np.log10(round_unit(high - low)))
    return round(float(low + high) / 2, decimals)


def positive_input(column: int, low: float, high: float) -> Expression:
    """An input moved away from zero and scaled to about one. Power laws survive where they can."""
    origin = 2 * low - high if low <= 0 <= high else 0.0
    farthest = high - origin if high > origin else low
    return Expression.input(column, origin, 1 / farthest)


def round_input(column: int, low: float, high: float) -> Expression:
    """An input in round units, shifted by a round number if its range holds zero or nearly does."""
    width = high - low
    origin = 0.0
    if low - width / 4 <= 0 <= high + width / 4:
        unit = round_unit(width)
        origin = unit * (np.floor(low / unit) - 1)
    farthest = max(abs(low - origin), abs(high - origin))
    return Expression.input(column, origin, 1 / round_unit(farthest))


def centred_input(column: int, low: float, high: float) -> Expression:
    """An input mapped to about [−1, 1], around a round number."""
    return Expression.input(column, round_centre(low, high), 2 / (high - low))
