"""Recognises a constraint that is folded, as ``abs(h(x)) - tolerance`` is, from its values alone.

No smooth model can follow the crease, and that is where the feasible designs lie. But h is smooth. So this
looks for a side of the crease for each point, and for the level at the crease, that make the values smooth.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.spatial.distance import cdist

from designs.problems.space import Array

_SPARE_POINTS = 3  # Beyond those that a plane and the crease's level need.
_MOST_GUESSES = 2048
_MARGIN = 5.0  # In log-likelihood.
# The measure of roughness: a Matérn covariance, with a plane that costs little.
_LENGTH = 3.0  # In root mean square distances from the points' centre.
_PLANE_VARIANCE = 1e3
_NUGGET = 1e-9


class Unfolded(NamedTuple):
    """The levels are ``abs(heights) + floor``."""

    heights: Array
    floor: float


def unfolded(points: Array, levels: Array) -> Unfolded | None:
    """The smooth quantity whose size gives `levels`, or None unless the evidence for one is clear."""
    count, variables = points.shape
    freedoms = count - variables - 2
    spread = np.ptp(levels)
    if freedoms < _SPARE_POINTS or not spread or not np.ptp(points, axis=0).any():
        return None
    order = np.argsort(-levels, kind="stable")  # The side is clearest far from the crease.
    whitener = _whitener(points[order])
    above_lowest = (levels[order] - levels.min()) / spread
    sides, depth, roughness = _smoothest_sides(whitener, above_lowest, min(2 ** (variables + 4), _MOST_GUESSES))

    as_given = np.sum((whitener @ (above_lowest - above_lowest.mean())) ** 2)
    gain = freedoms / 2 * np.log(as_given / roughness)
    # Free choices of side make any values smoother, so the gain must pay for stating them.
    if gain < count * np.log(2) + _MARGIN or (sides == sides[0]).all():
        return None
    heights = np.empty(count)
    heights[order] = sides * (above_lowest + depth) * spread
    return Unfolded(heights, float(levels.min() - depth * spread))


def _whitener(points: Array) -> Array:
    """Row i turns values into the error of predicting value i from those before it."""
    offsets = points - points.mean(axis=0)
    offsets /= np.sqrt(np.mean(np.sum(offsets**2, axis=1)))
    distances = np.sqrt(5) * cdist(offsets, offsets) / _LENGTH
    covariance = (1 + distances + distances**2 / 3) * np.exp(-distances)
    covariance += _PLANE_VARIANCE * (1 + offsets @ offsets.T) + _NUGGET * np.eye(len(points))
    whitener, _ = lapack.dtrtri(np.linalg.cholesky(covariance), lower=True)
    return whitener


def _smoothest_sides(whitener: Array, sizes: Array, width: int) -> tuple[Array, float, float]:
    """The signs and the depth ≥ 0 for which ``signs * (sizes + depth)`` is least rough, and that roughness.

    A beam search: it takes the points in turn, and keeps the `width` best guesses at the signs so far. With
    e the errors of the signed sizes and f those of the signs, the roughness is |e + depth f|².
    """
    signs = np.zeros((1, len(sizes)))
    ee, ef, ff = np.zeros((3, 1))
    for point, row in enumerate(whitener):
        new_signs = np.array([1.0, -1.0] if point else [1.0])  # Turning every sign changes nothing.
        e = np.add.outer(signs @ (row * sizes), new_signs * row[point] * sizes[point])
        f = np.add.outer(signs @ row, new_signs * row[point])
        ee = (ee[:, None] + e * e).ravel()
        ef = (ef[:, None] + e * f).ravel()
        ff = (ff[:, None] + f * f).ravel()
        depths = np.maximum(-ef / ff, 0)
        roughness = ee + depths * (2 * ef + depths * ff)

        kept = np.argsort(roughness, kind="stable")[:width]
        parents, choices = np.divmod(kept, len(new_signs))
        signs = signs[parents]
        signs[:, point] = new_signs[choices]
        ee, ef, ff = ee[kept], ef[kept], ff[kept]
    depth = float(depths[kept[0]])
    return signs[0], depth, float(np.sum((whitener @ (signs[0] * (sizes + depth))) ** 2))
