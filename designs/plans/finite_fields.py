"""The arithmetic of finite fields, for orthogonal arrays."""

import math
from typing import NamedTuple

import numpy as np

MAX_ORDER = 128


class FiniteField(NamedTuple):
    """Tables (order, order) of the sum and the product of any two elements."""

    sums: np.ndarray
    products: np.ndarray


def finite_field(order: int) -> FiniteField:
    """The field of `order` elements. An element's digits, in a prime base, are the coefficients of a polynomial."""
    prime = next(divisor for divisor in range(2, order + 1) if order % divisor == 0)
    degree = round(math.log(order, prime))
    if prime**degree != order or order > MAX_ORDER:
        raise ValueError(
            f"an orthogonal array needs a prime or a prime's power of levels up to {MAX_ORDER}, not {order}"
        )
    places = prime ** np.arange(degree)
    digits = np.arange(order)[:, None] // places % prime

    def products_if(remainder: np.ndarray) -> np.ndarray:
        """The products, if x**degree is reduced to the polynomial `remainder`."""
        times_x = np.vstack([np.eye(degree, dtype=int)[1:], remainder])
        shifted = np.array([digits @ np.linalg.matrix_power(times_x, power) for power in range(degree)])
        return np.einsum("ai,ibd->abd", digits, shifted) % prime @ places

    # In a field, no two elements other than zero multiply to zero.
    products = next(table for table in map(products_if, digits) if table[1:, 1:].all())
    sums = (digits[:, None] + digits) % prime @ places
    return FiniteField(sums, products)
