"""Kriging's kernels: the correlation of two points as a function of their squared distance.

Each starts as 1 − distance², so length scales that suit one kernel are a good start for another.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from surrogates.options import check_choice

_STEEPEST_DECAY = 200  # Smaller correlations would lead to subnormal products, which are slow.
_COINCIDENT = 1e-9


class Correlation(NamedTuple):
    """Correlations, and their derivatives by the squared distance."""

    value: np.ndarray
    slope: np.ndarray


class Curvatures(NamedTuple):
    """The second and third derivatives of correlations by the squared distance."""

    second: np.ndarray
    third: np.ndarray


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


def _gaussian_curvatures(squared: np.ndarray) -> Curvatures:
    value = _gaussian(squared).value
    return Curvatures(value, -value)


def _cauchy_curvatures(squared: np.ndarray) -> Curvatures:
    value = _cauchy(squared).value
    return Curvatures(2 * value**3, -6 * value**4)


def _matern52_curvatures(squared: np.ndarray) -> Curvatures:
    distance = np.sqrt(6 * squared)
    decay = np.exp(-np.minimum(distance, _STEEPEST_DECAY))
    return Curvatures(3 * decay, -9 * decay * _reciprocal(distance))


def _matern32_curvatures(squared: np.ndarray) -> Curvatures:
    distance = np.sqrt(2 * squared)
    reciprocal = _reciprocal(distance)
    second = np.exp(-np.minimum(distance, _STEEPEST_DECAY)) * reciprocal
    return Curvatures(second, -second * (1 + distance) * reciprocal**2)


def _reciprocal(distance: np.ndarray) -> np.ndarray:
    """Zero where the points coincide, since whatever it multiplies there vanishes faster than it grows."""
    return 1 / np.where(distance > _COINCIDENT, distance, np.inf)


class Kernel(NamedTuple):
    """Two functions of the squared distance. Only a fit to gradients needs the second."""

    correlation: Callable[[np.ndarray], Correlation]
    curvatures: Callable[[np.ndarray], Curvatures]


KERNELS = {
    "gaussian": Kernel(_gaussian, _gaussian_curvatures),
    "cauchy": Kernel(_cauchy, _cauchy_curvatures),
    "matern52": Kernel(_matern52, _matern52_curvatures),
    "matern32": Kernel(_matern32, _matern32_curvatures),
}


def correlate(kernel: str, first: np.ndarray, second: np.ndarray) -> Correlation:
    """Between each of the `first` points and each of the `second`, both scaled to a correlation length of 1."""
    return KERNELS[kernel].correlation(cdist(first, second, "sqeuclidean"))


def curvatures(kernel: str, first: np.ndarray, second: np.ndarray) -> Curvatures:
    """The higher derivatives of what `correlate` gives."""
    return KERNELS[kernel].curvatures(cdist(first, second, "sqeuclidean"))


def kernel_choices(kernel: str) -> list[str]:
    """The kernels that a `kernel` setting allows."""
    check_choice("kernel", kernel, ["auto", *KERNELS])
    return list(KERNELS) if kernel == "auto" else [kernel]
