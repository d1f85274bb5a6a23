"""Recognises the flat facets of a constraint such as ``max(abs(A @ x)) - tolerance``, from its values alone.

A plane through some of the values is a facet if more values lie exactly on it than were needed to draw it, and
none lie below it. No smooth model can follow the creases between facets.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from designs.problems.space import Array

_MOST_VARIABLES = 12  # Beyond this, points drawn by chance hardly ever share a facet.
_DRAWS = 1000
_EXACT = 1e-10  # As a share of the levels' spread.
_SINGULAR = 1e-9
_LEAST_WIDTH = 1e-3  # A narrow enough strip of any smooth function is flat.
_MOST_LEVERAGE = 1 - 1e-6


class Facets(NamedTuple):
    """Planes that the constraint is nowhere below."""

    planes: Array  # (facets, variables + 1): the slopes, then the level at the origin.
    explained: NDArray[np.bool_]  # Which points lie on one.


def heights_of(planes: Array, points: Array) -> Array:
    """Each plane at each point, (points, planes)."""
    return points @ planes[:, :-1].T + planes[:, -1]


def find_facets(points: Array, levels: Array, earlier: Facets | None = None) -> Facets | None:
    """The facets that the values prove, `earlier` ones included. None if there are none, or one plane is all."""
    count, variables = points.shape
    if variables > _MOST_VARIABLES or count < variables + 3:
        return None
    basis = np.column_stack([points, np.ones(count)])
    candidates = _planes_through_neighbours(basis, levels)
    if earlier is not None:
        candidates = np.vstack([earlier.planes, candidates])
    tolerance = _EXACT * np.ptp(levels)
    clearances = levels - heights_of(candidates, points).T
    touching = abs(clearances) <= tolerance
    supports = np.where(clearances.min(axis=1) >= -tolerance, touching.sum(axis=1), 0)

    planes = []
    explained = np.zeros(count, dtype=bool)
    for index in np.argsort(-supports, kind="stable"):
        if supports[index] <= variables + 1:
            break
        on_plane = touching[index]
        if (on_plane & ~explained).any() and _is_confirmed(basis[on_plane]):
            planes.append(candidates[index])
            explained |= on_plane
    if not planes or (len(planes) == 1 and explained.all()):
        return None
    return Facets(np.array(planes), explained)


def _planes_through_neighbours(basis: Array, levels: Array) -> Array:
    """Planes through random sets of points. Half of the sets favour neighbours, which more often share a facet."""
    count, needed = basis.shape
    rng = np.random.default_rng(count)
    ranks = cdist(basis, basis).argsort(axis=1).argsort(axis=1)
    remoteness = 1.0 + ranks[rng.integers(count, size=_DRAWS)]
    remoteness[::2] = 1.0
    chosen = np.argsort(remoteness * rng.standard_exponential(remoteness.shape), axis=1)[:, :needed]
    sign, log_size = np.linalg.slogdet(basis[chosen])
    chosen = chosen[(sign != 0) & (log_size > needed * np.log(_SINGULAR) / 2)]
    return np.linalg.solve(basis[chosen], levels[chosen][..., None])[..., 0]


def _is_confirmed(basis: Array) -> bool:
    """Whether the other points would fix the plane, whichever one were left out."""
    directions, sizes, _ = np.linalg.svd(basis, full_matrices=False)
    leverages = (directions**2).sum(axis=1)
    return sizes.min() > _LEAST_WIDTH and leverages.max() < _MOST_LEVERAGE
