"""Rows that were observed at the same point.

Their correlations are equal, so only the nugget keeps them from making the matrix singular, and with a small
nugget rounding decides what is predicted there. One row with their mean and their total weight gives the same
prediction in exact arithmetic, and has no such trouble.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

INDISTINCT = 1e-7
"""A distance, in the unit box, below which a correlation differs from 1 by rounding alone."""


@dataclass(frozen=True)
class Repeats:
    """Rows sorted into groups, one for each distinct point."""

    group: np.ndarray  # (rows,): the number of each row's group.
    first: np.ndarray  # (groups,): the first row of each.

    def totals(self, weights: np.ndarray) -> np.ndarray:
        """The total weight of each group."""
        return np.bincount(self.group, weights)

    def means(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Each group's weighted mean of `values`, which are (rows,) or (rows, columns)."""
        summing = coo_array((weights, (self.group, np.arange(len(weights))))).tocsr()
        return ((summing @ values).T / self.totals(weights)).T


def group_repeats(points: np.ndarray, tolerance: float = INDISTINCT) -> Repeats | None:
    """Group the points (rows, inputs) that lie within `tolerance` of one another. None if all lie apart."""
    # Exact copies go first, since a thousand of them would make half a million pairs.
    distinct, copy_of = np.unique(points, axis=0, return_inverse=True)
    pairs = KDTree(distinct).query_pairs(tolerance, output_type="ndarray")
    if len(distinct) == len(points) and len(pairs) == 0:
        return None
    links = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(len(distinct), len(distinct)))
    _, cluster = connected_components(links, directed=False)
    _, first, group = np.unique(cluster[copy_of.ravel()], return_index=True, return_inverse=True)
    return Repeats(group, first)
