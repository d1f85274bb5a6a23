"""Polynomials on [0, 1] as Legendre series, in which the integral of a product is a weighted sum.

A series is a column of `degrees` coefficients.
"""

from functools import cache

import numpy as np
from numpy.polynomial import Legendre, Polynomial, legendre
from numpy.typing import NDArray

UNIT_INTERVAL = [0, 1]


@cache
def from_powers(powers: tuple[float, ...], degrees: int) -> NDArray:
    """The series (degrees,) of the polynomial with these factors on 1, ξ, ξ² and so on."""
    return _columns([Polynomial(powers).convert(domain=UNIT_INTERVAL, kind=Legendre)], degrees)[:, 0]


@cache
def bubbles(order: int, count: int, degrees: int) -> NDArray:
    """(degrees, count): series that vanish to `order` at both ends, and have orthogonal derivatives of that order."""
    return _columns([_basis(order + n).integ(order, lbnd=0) for n in range(count)], degrees)


@cache
def derivative(degrees: int) -> NDArray:
    """The matrix that differentiates a series."""
    return _columns([_basis(n).deriv() for n in range(degrees)], degrees)


@cache
def integral(degrees: int) -> NDArray:
    """The matrix that integrates a series from 0, provided that its last coefficient is zero."""
    return _columns([_basis(n).integ(lbnd=0) for n in range(degrees)], degrees + 1)[:-1]


def mean_squares(degrees: int) -> NDArray:
    """The mean square of each Legendre polynomial: (degrees,)."""
    return 1 / (2 * np.arange(degrees) + 1)


def values_at(fractions: NDArray, degrees: int) -> NDArray:
    """Each Legendre polynomial at some points: (points, degrees)."""
    return legendre.legvander(2 * fractions - 1, degrees - 1)


def _basis(degree: int) -> Legendre:
    return Legendre.basis(degree, domain=UNIT_INTERVAL)


def _columns(series: list, degrees: int) -> NDArray:
    padded = [np.pad(one.coef, (0, degrees - len(one.coef))) for one in series]
    return np.reshape(padded, (-1, degrees)).T
