"""The classical plans for polynomial models."""

import itertools
import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from designs.plans.pydoe import bbdesign, ccdesign, fullfact, pbdesign
from designs.plans.sizes import check_count, check_size


def full_factorial(levels: Sequence[int]) -> np.ndarray:
    """Return every combination of evenly spaced levels; `levels` gives their number for each input."""
    check_count("the number of inputs", len(levels))
    for count in levels:
        check_count("a number of levels", count, least=2)
    check_size(math.prod(map(int, levels)), len(levels))
    return fullfact(levels) / (np.asarray(levels) - 1)


def orthogonal_array(k: int, levels: int = 2) -> np.ndarray:
    """Return a small plan in which any two of the `k` inputs show each pair of levels equally often.

    Two levels give a Plackett-Burman plan. Any other prime, or power of one, gives a Rao-Hamming array.
    """
    check_count("the number of inputs", k)
    check_count("the number of levels", levels, least=2)
    check_size(max(k, levels) * levels, k)
    if levels == 2:
        # pyDOE2 builds only these sizes.
        points = min(base << power for base in (4, 12, 20) for power in range(16) if base << power > k)
        return (pbdesign(points - 1)[:, :k] + 1) / 2
    rank = next(r for r in itertools.count(1) if levels**r - 1 >= k * (levels - 1))
    check_size(levels**rank, k)
    add, multiply = _finite_field(levels)
    vectors = np.indices([levels] * rank).reshape(rank, -1).T
    # One column for each direction: the vectors whose first non-zero entry is 1.
    directions = vectors[vectors[np.arange(len(vectors)), (vectors > 0).argmax(axis=1)] == 1]
    directions = directions[np.argsort((directions > 0).sum(axis=1), kind="stable")[:k]]
    plan = np.zeros((len(vectors), k), dtype=int)
    for coordinate, direction in zip(vectors.T, directions.T, strict=True):
        plan = add[plan, multiply[coordinate[:, None], direction]]
    return plan / (levels - 1)


def _finite_field(order: int) -> tuple[np.ndarray, np.ndarray]:
    """The addition and multiplication tables. An element's digits are the coefficients of a polynomial."""
    prime = next(p for p in range(2, order + 1) if order % p == 0)
    degree = round(math.log(order, prime))
    if prime**degree != order or order > 128:
        raise ValueError(f"an orthogonal array needs a prime or a prime's power of levels up to 128, not {order}")
    places = prime ** np.arange(degree)
    digits = np.arange(order)[:, None] // places % prime

    def products(remainder: np.ndarray) -> np.ndarray:
        times_x = np.vstack([np.eye(degree, dtype=int)[1:], remainder])
        shifted = np.array([digits @ np.linalg.matrix_power(times_x, i) for i in range(degree)])
        return np.einsum("ai,ibd->abd", digits, shifted) % prime @ places

    # x**degree is reduced to the first remainder under which no two non-zero elements multiply to zero.
    multiply = next(table for table in map(products, digits) if table[1:, 1:].all())
    return (digits[:, None] + digits) % prime @ places, multiply


def central_composite(k: int, star: Literal["rotatable", "faced"] = "rotatable", centres: int = 1) -> np.ndarray:
    """Return the 2**k corners, 2k star points and `centres` centre points.

    The star points lie on the unit cube's faces. A rotatable plan draws the corners in to suit them.
    """
    check_count("the number of inputs", k, least=2)
    check_count("the number of centre points", centres, least=0)
    check_size(2 ** min(int(k), 64) + centres, k)
    if star not in ("rotatable", "faced"):
        raise ValueError(f"star must be 'rotatable' or 'faced', not {star!r}")
    face = "faced" if star == "faced" else "inscribed"
    return (ccdesign(int(k), center=(0, centres), alpha="rotatable", face=face) + 1) / 2


def box_behnken(k: int, centres: int = 1) -> np.ndarray:
    """Return four points for each pair of inputs, with the rest at their centre, and the centre points."""
    check_count("the number of inputs", k, least=3)
    check_count("the number of centre points", centres, least=0)
    check_size(2 * k * (k - 1) + centres, k)
    return (bbdesign(k, center=centres) + 1) / 2
