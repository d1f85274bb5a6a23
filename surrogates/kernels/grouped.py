"""A covariance that is a sum of terms weight / (1 + (distance / length)²), each over some of the variables.

Term t holds the variables `members[starts[t]:starts[t + 1]]`, and `scales` has 1 / length² for each entry of
`members`. Known points are the first columns of `known`, so that the inner loops run over adjacent memory.
"""

import numpy as np

from surrogates.kernels import kernel


@kernel
def add_covariances(
    X: np.ndarray,
    known: np.ndarray,
    starts: np.ndarray,
    members: np.ndarray,
    scales: np.ndarray,
    weights: np.ndarray,
    totals: np.ndarray,
    slopes: np.ndarray,
) -> None:
    """Add the sum of the terms to `totals` (rows of X, known), and its derivative by log length to `slopes`."""
    count = totals.shape[1]
    spread = np.empty(count)  # (distance / length)²
    for row in range(len(X)):
        total = totals[row]
        slope = slopes[row]
        for term in range(len(weights)):
            for j in range(count):
                spread[j] = 0.0
            for entry in range(starts[term], starts[term + 1]):
                at = X[row, members[entry]]
                others = known[members[entry]]
                scale = scales[entry]
                for j in range(count):
                    spread[j] += scale * (at - others[j]) * (at - others[j])
            weight = weights[term]
            for j in range(count):
                closeness = 1.0 / (1.0 + spread[j])
                total[j] += weight * closeness
                slope[j] += 2.0 * weight * spread[j] * closeness * closeness


@kernel
def add_covariance_gradient(
    x: np.ndarray,
    known: np.ndarray,
    starts: np.ndarray,
    members: np.ndarray,
    scales: np.ndarray,
    weights: np.ndarray,
    mix: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """Add to `gradient` the gradient by `x` of its covariances with the known points, weighted by `mix`."""
    count = len(mix)
    work = np.empty(count)  # First 1 / closeness, then mix · closeness².
    for term in range(len(weights)):
        for j in range(count):
            work[j] = 1.0
        for entry in range(starts[term], starts[term + 1]):
            at = x[members[entry]]
            others = known[members[entry]]
            scale = scales[entry]
            for j in range(count):
                work[j] += scale * (at - others[j]) * (at - others[j])
        for j in range(count):
            work[j] = mix[j] / (work[j] * work[j])
        for entry in range(starts[term], starts[term + 1]):
            at = x[members[entry]]
            others = known[members[entry]]
            total = 0.0
            for j in range(count):
                total += work[j] * (at - others[j])
            gradient[members[entry]] -= 2.0 * weights[term] * scales[entry] * total
