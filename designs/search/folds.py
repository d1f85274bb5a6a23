"""Recognises a constraint that is folded, as ``abs(h(x)) - limit`` and ``h(x)**2 - limit`` are, from its values alone.

No smooth model can follow the crease, and that is where the feasible designs lie. But h is smooth. So this
looks for a side of the crease for each point, and for the level at the crease, that make the values smooth.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize_scalar
from scipy.spatial.distance import cdist

from designs.problems.space import Array

_SPARE_POINTS = 5  # Beyond one for each variable.
_MOST_GUESSES = 2048
_LOG_DEPTHS_OF_A_SQUARE = (-30, 0)
_MARGIN = 5.0  # In log-likelihood.
# The measure of roughness: a Matérn covariance, with a plane that costs little.
_LENGTH = 3.0  # In root mean square distances from the points' centre.
_PLANE_VARIANCE = 1e3
_NUGGET = 1e-9


class Unfolded(NamedTuple):
    """The constraint is met where the smooth `heights` are within `tolerance` of zero."""

    heights: Array
    tolerance: float  # Negative if it seems to be met nowhere.


class _Guess(NamedTuple):
    """Values ``signs * (sizes + depth) ** (1 / power)``, and the log-likelihood that they gain on the sizes."""

    signs: Array
    depth: float
    power: int
    gain: float


def unfolded(points: Array, levels: Array) -> Unfolded | None:
    """The smooth quantity whose size or square gives `levels`, or None unless the evidence for one is clear."""
    count, variables = points.shape
    spread = np.ptp(levels)
    if count < variables + _SPARE_POINTS or not spread or not np.ptp(points, axis=0).any():
        return None
    order = np.argsort(-levels, kind="stable")  # The side is clearest far from the crease.
    sizes = (levels[order] - levels.min()) / spread
    guesses = _guesses(_whitener(points[order]), sizes, variables)
    signs, depth, power, gain = max(guesses, key=lambda guess: guess.gain)
    # Free choices of side make any values smoother, so the gain must pay for stating them.
    if gain < count * np.log(2) + _MARGIN or (signs == signs[0]).all():
        return None
    heights = np.empty(count)
    heights[order] = signs * (sizes + depth) ** (1 / power)
    room = depth - levels.min() / spread
    return Unfolded(heights, float(np.sign(room) * abs(room) ** (1 / power)))


def _guesses(whitener: Array, sizes: Array, variables: int) -> list[_Guess]:
    """The best guess that the levels are a size, and the best that they are a square."""
    width = min(2 ** (variables + 4), _MOST_GUESSES)
    freedoms = len(sizes) - variables - 2

    def gain(heights: Array) -> float:
        return freedoms / 2 * np.log(_roughness(whitener, sizes) / _roughness(whitener, heights))

    signs, depth = _smoothest_signs(whitener, sizes, width)
    as_size = _Guess(signs, depth, 1, gain(signs * (sizes + depth)))

    signs, _ = _smoothest_signs(whitener, np.sqrt(sizes), width)
    found = minimize_scalar(
        lambda log_depth: _roughness(whitener, signs * np.sqrt(sizes + np.exp(log_depth))),
        bounds=_LOG_DEPTHS_OF_A_SQUARE,
        method="bounded",
    )
    depth = float(np.exp(found.x))
    roots = np.sqrt(sizes + depth)
    # A root shrinks most differences, or stretches them; either way that is no evidence.
    typical_slope = np.median(1 / (2 * roots))
    return [as_size, _Guess(signs, depth, 2, gain(signs * roots / typical_slope))]


def _roughness(whitener: Array, values: Array) -> float:
    return float(np.sum((whitener @ (values - values.mean())) ** 2))


def _whitener(points: Array) -> Array:
    """Row i turns values into the error of predicting value i from those before it."""
    offsets = points - points.mean(axis=0)
    offsets /= np.sqrt(np.mean(np.sum(offsets**2, axis=1)))
    distances = np.sqrt(5) * cdist(offsets, offsets) / _LENGTH
    covariance = (1 + distances + distances**2 / 3) * np.exp(-distances)
    covariance += _PLANE_VARIANCE * (1 + offsets @ offsets.T) + _NUGGET * np.eye(len(points))
    whitener, _ = lapack.dtrtri(np.linalg.cholesky(covariance), lower=True)
    return whitener


def _smoothest_signs(whitener: Array, sizes: Array, width: int) -> tuple[Array, float]:
    """The signs and the depth ≥ 0 for which ``signs * (sizes + depth)`` is least rough.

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
        ee = ee[kept]
        ef = ef[kept]
        ff = ff[kept]
    return signs[0], float(depths[kept[0]])
