"""Simulated annealing of a Latin hypercube on the Morris-Mitchell criterion, the sum of distance**-32."""

import numpy as np

from surrogates.kernels import kernel


@kernel
def _repulsion(squared_distance: float, unit: float) -> float:
    ratio = unit / squared_distance
    ratio *= ratio
    ratio *= ratio
    ratio *= ratio
    return ratio * ratio


@kernel
def crowding(distances: np.ndarray, unit: float, out: np.ndarray) -> None:
    """Each point's share of the criterion."""
    for i in range(len(out)):
        total = 0.0
        for m in range(len(out)):
            total += _repulsion(distances[i, m], unit)
        out[i] = total


@kernel
def exchange(levels: np.ndarray, distances: np.ndarray, unit: float, moves: np.ndarray, thresholds: np.ndarray) -> None:
    """Try each move (column, row, other row), and keep it if the criterion rises by less than its threshold.

    `levels` is (k, n). `distances` holds the squared distances, with a huge diagonal, and is kept up to date.
    """
    n = levels.shape[1]
    for move in range(len(thresholds)):
        column, i, j = levels[moves[0, move]], moves[1, move], moves[2, move]
        a, b = column[i], column[j]
        from_i, from_j = distances[i], distances[j]
        # The pair's own distance does not change: hide it from the loops.
        between, far = from_i[j], from_i[i]
        from_i[j] = from_j[i] = far
        rise = 0.0
        for m in range(n):
            change = (b - a) * (a + b - 2 * column[m])
            rise += _repulsion(from_i[m] + change, unit) - _repulsion(from_i[m], unit)
            rise += _repulsion(from_j[m] - change, unit) - _repulsion(from_j[m], unit)
        if rise < thresholds[move]:
            for m in range(n):
                change = (b - a) * (a + b - 2 * column[m])
                distances[m, i] = from_i[m] = from_i[m] + change
                distances[m, j] = from_j[m] = from_j[m] - change
            column[i], column[j] = b, a
        from_i[j] = from_j[i] = between
