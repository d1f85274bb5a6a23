"""Kriging's kernels: the correlation of two points as a function of their squared distance.

Each starts as 1 − distance², so length scales that suit one kernel are a good start for another.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from surrogates.options import check_choice

_STEEPEST_DECAY = 200  # Smaller correlations would lead to subnormal products, which are slow.


class Correlation(NamedTuple):
    """Correlations, and their derivatives by the squared distance."""

    value: np.ndarray
    slope: np.ndarray


def _gaussian(squared: np.ndarray) -> Correlation:
    value = np.exp(-np.minimum(squared, _STEEPEST_DECAY))
    return Correlation(value, -value)


def _cauchy(squared: np.ndarray) -> Correlation:
    value = 1 / (1 + squared)
    return Correlation(value, -value * value)


def _matern52(squared: np.ndarray) -> Correlation:
    distance = np.sqrt(6 * squared)
    decay = np.exp(-np.minimum(distance, _STEEPEST_DECAY))
    fall = (1 + distance) * decay
    return Correlation(fall + 2 * squared * decay, -fall)


def _matern32(squared: np.ndarray) -> Correlation:
    distance = np.sqrt(2 * squared)
    decay = np.exp(-np.minimum(distance, _STEEPEST_DECAY))
    return Correlation((1 + distance) * decay, -decay)


KERNELS: dict[str, Callable[[np.ndarray], Correlation]] = {
    "gaussian": _gaussian,
    "cauchy": _cauchy,
    "matern52": _matern52,
    "matern32": _matern32,
}


def correlate(kernel: str, first: np.ndarray, second: np.ndarray) -> Correlation:
    """Between each of the `first` points and each of the `second`, both scaled to a correlation length of 1."""
    return KERNELS[kernel](cdist(first, second, "sqeuclidean"))


def kernel_choices(kernel: str) -> list[str]:
    """The kernels that a `kernel` setting allows."""
    check_choice("kernel", kernel, ["auto", *KERNELS])
    return list(KERNELS) if kernel == "auto" else [kernel]
