"""The classical plans for polynomial models."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from designs.plans.finite_fields import finite_field
from designs.plans.pydoe import bbdesign, ccdesign, fullfact, pbdesign
from designs.plans.sizes import check_size, count_of

_PLACKETT_BURMAN_SIZES = (4, 12, 20)  # pyDOE2 builds only these, times a power of two.
_MOST_DOUBLINGS = 16
_SURELY_TOO_MANY_INPUTS = 64  # For a plan with every corner.


def full_factorial(levels: Sequence[int]) -> np.ndarray:
    """A grid: every combination of evenly spaced levels.

    Parameters
    ----------
    levels : sequence of int
        The number of levels of each input, at least 2.

    Returns
    -------
    ndarray (the product of `levels`, inputs)
        Values from 0 to 1.

    Raises
    ------
    ValueError
        For a bad count, or a plan of over 200 million values.
    """
    count_of("the number of inputs", len(levels))
    counts = [count_of("a number of levels", count, least=2) for count in levels]
    check_size(math.prod(counts), len(counts))
    return fullfact(counts) / (np.array(counts) - 1)


def orthogonal_array(k: int, levels: int = 2) -> np.ndarray:
    """A small plan in which any two inputs show each pair of levels equally often.

    Parameters
    ----------
    k : int
        The number of inputs.
    levels : int
        Two give a Plackett-Burman plan. Any other prime or prime's power, up to 128, gives a Rao-Hamming array.

    Returns
    -------
    ndarray (points, k)
        Values from 0 to 1. At two levels there are a few more points than inputs; otherwise a power of `levels`.

    Raises
    ------
    ValueError
        For another number of levels, or a plan of over 200 million values.
    """
    k = count_of("the number of inputs", k)
    levels = count_of("the number of levels", levels, least=2)
    check_size(max(k, levels) * levels, k)
    return _plackett_burman(k) if levels == 2 else _rao_hamming(k, levels)


def _plackett_burman(k: int) -> np.ndarray:
    sizes = [base * 2**doublings for base in _PLACKETT_BURMAN_SIZES for doublings in range(_MOST_DOUBLINGS)]
    points = min(size for size in sizes if size > k)
    return (pbdesign(points - 1)[:, :k] + 1) / 2


def _rao_hamming(k: int, levels: int) -> np.ndarray:
    """Each point is a vector over a finite field, and each input is its dot product with a direction."""
    rank = 1
    while (levels**rank - 1) // (levels - 1) < k:
        rank += 1
    check_size(levels**rank, k)
    field = finite_field(levels)
    vectors = np.indices([levels] * rank).reshape(rank, -1).T
    first_not_zero = vectors[np.arange(len(vectors)), (vectors > 0).argmax(axis=1)]
    directions = vectors[first_not_zero == 1]
    simplest = np.argsort((directions > 0).sum(axis=1), kind="stable")[:k]
    plan = np.zeros((len(vectors), k), dtype=int)
    for coordinate, direction in zip(vectors.T, directions[simplest].T, strict=True):
        plan = field.sums[plan, field.products[coordinate[:, None], direction]]
    return plan / (levels - 1)


def central_composite(k: int, star: Literal["rotatable", "faced"] = "rotatable", centres: int = 1) -> np.ndarray:
    """A plan for a quadratic: the corners of a cube, a star point at the middle of each face, and the centre.

    Parameters
    ----------
    k : int
        The number of inputs, at least 2.
    star : "rotatable" or "faced"
        The star points lie on the unit cube's faces. A rotatable plan draws the corners in, so that it predicts
        equally well in every direction. A faced one uses the unit cube's own.
    centres : int
        How often the centre appears.

    Returns
    -------
    ndarray (2**k + 2 k + centres, k)
        Values from 0 to 1.

    Raises
    ------
    ValueError
        For a bad argument, or a plan of over 200 million values.
    """
    k = count_of("the number of inputs", k, least=2)
    centres = count_of("the number of centre points", centres, least=0)
    check_size(2 ** min(k, _SURELY_TOO_MANY_INPUTS) + centres, k)
    if star not in ("rotatable", "faced"):
        raise ValueError(f"star must be 'rotatable' or 'faced', not {star!r}")
    face = "faced" if star == "faced" else "inscribed"
    return (ccdesign(k, center=(0, centres), alpha="rotatable", face=face) + 1) / 2


def box_behnken(k: int, centres: int = 1) -> np.ndarray:
    """A plan for a quadratic that avoids the corners: four points for each pair of inputs, and the centre.

    Parameters
    ----------
    k : int
        The number of inputs, at least 3.
    centres : int
        How often the centre appears.

    Returns
    -------
    ndarray (2 k (k - 1) + centres, k)
        Values of 0, 0.5 and 1.

    Raises
    ------
    ValueError
        For a bad count, or a plan of over 200 million values.
    """
    k = count_of("the number of inputs", k, least=3)
    centres = count_of("the number of centre points", centres, least=0)
    check_size(2 * k * (k - 1) + centres, k)
    return (bbdesign(k, center=centres) + 1) / 2
