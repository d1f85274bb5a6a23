"""Power series and small sums in plain arithmetic, for the members' waves."""

from collections.abc import Sequence
from math import factorial

import numpy as np

from truss.backends.exact.kernels.tracing import Number


def powers_of(z: Number, count: int) -> list[Number]:
    """1, z, z² and so on."""
    powers = [1.0, z]
    for n in range(2, count):
        powers.append(powers[n // 2] * powers[n - n // 2])  # A shallow tree keeps the processor's pipes full.
    return powers


def series(terms: Sequence[Number], xi: Number, first: int) -> Number:
    """Σ termsₙ · ξ^(2n + first) / (2n + first)!"""
    exponents = range(first, first + 2 * len(terms), 2)
    return dot(terms, [xi**exponent / float(factorial(exponent)) for exponent in exponents])


def polynomial(coefficients: Sequence[float], z: Number) -> Number:
    """Σ coefficientsₙ · zⁿ. Goertzel's recurrence stays real, so it takes half the arithmetic of Horner's."""
    twice_real = 2 * z.real
    square = modulus_squared(z)
    newer: Number = 0.0
    older: Number = 0.0
    for coefficient in reversed(coefficients[1:]):
        newer, older = coefficient - square * older + twice_real * newer, newer
    return z * newer + (coefficients[0] - square * older)


def dot(a: Sequence[Number], b: Sequence[Number]) -> Number:
    """Σ a·b."""
    return sum(x * y for x, y in zip(a, b, strict=True))


def plus_product(value: Number, a: Number, b: Number) -> Number:
    """value + a·b, written so that every product of real numbers fuses with a sum."""
    real = value.real + a.real * b.real - a.imag * b.imag
    imag = value.imag + a.real * b.imag + a.imag * b.real
    return real + 1j * imag


def modulus_squared(z: Number) -> Number:
    """|z|²."""
    return z.real * z.real + z.imag * z.imag


def half_gauss(count: int) -> list[tuple[float, float]]:
    """The nodes and weights of Gauss's rule on −1…1, folded for an even integrand."""
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return [(float(xi), 2 * float(weight)) for xi, weight in zip(nodes, weights, strict=True) if xi > 0]
