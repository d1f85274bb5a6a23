"""Simulated annealing of a Latin hypercube on the Morris-Mitchell criterion, the sum of distance**-32.

`distances` holds the points' squared distances, and `unit` is a typical one, which keeps the powers in range.
"""

import numpy as np

from surrogates.kernels import kernel

FAR = 1e20  # The diagonal of `distances`, so that no point repels itself.


@kernel
def _repulsion(squared_distance: float, unit: float) -> float:
    ratio = unit / squared_distance
    ratio *= ratio
    ratio *= ratio
    ratio *= ratio
    return ratio * ratio


@kernel
def crowding(distances: np.ndarray, unit: float, shares: np.ndarray) -> None:
    """Fill `shares` with each point's share of the criterion."""
    for point in range(len(shares)):
        total = 0.0
        for other in range(len(shares)):
            total += _repulsion(distances[point, other], unit)
        shares[point] = total


@kernel
def exchange(
    bins: np.ndarray,
    distances: np.ndarray,
    unit: float,
    inputs: np.ndarray,
    points: np.ndarray,
    partners: np.ndarray,
    thresholds: np.ndarray,
) -> None:
    """Try swapping each point's bin of an input with its partner's, and keep `bins` and `distances` up to date.

    A swap stays if the criterion rises by less than its threshold. `bins` is (inputs, points).
    """
    count = bins.shape[1]
    for swap in range(len(thresholds)):
        column = bins[inputs[swap]]
        i = points[swap]
        j = partners[swap]
        bin_i = column[i]
        bin_j = column[j]
        from_i = distances[i]
        from_j = distances[j]
        # The pair's own distance does not change: hide it from the loops.
        between = from_i[j]
        from_i[j] = from_j[i] = FAR
        rise = 0.0
        for other in range(count):
            change = (bin_j - bin_i) * (bin_i + bin_j - 2 * column[other])
            rise += _repulsion(from_i[other] + change, unit) - _repulsion(from_i[other], unit)
            rise += _repulsion(from_j[other] - change, unit) - _repulsion(from_j[other], unit)
        if rise < thresholds[swap]:
            for other in range(count):
                change = (bin_j - bin_i) * (bin_i + bin_j - 2 * column[other])
                distances[other, i] = from_i[other] = from_i[other] + change
                distances[other, j] = from_j[other] = from_j[other] - change
            column[i] = bin_j
            column[j] = bin_i
        from_i[j] = from_j[i] = between
