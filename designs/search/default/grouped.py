"""A covariance that is a sum of terms weight / (1 + (distance / length)²), each over some of the variables.

Term t holds the variables `members[starts[t]:starts[t + 1]]`, and `scales` has 1 / length² for each entry of
`members`. Known points are the first columns of `known`, so that the inner loops run over adjacent memory.
"""

import numpy as np

from designs.problems.problem import Array
from surrogates.kernels import kernel


@kernel
def covariance(
    X: Array, known: Array, starts: Array, members: Array, scales: Array, weights: Array, out: Array
) -> None:
    """Adds the sum of the terms to out[0], and its derivative by the lengths' logarithm to out[1]."""
    n = out.shape[2]
    spread = np.empty(n)
    for i in range(len(X)):
        total, slope = out[0, i], out[1, i]
        for t in range(len(weights)):
            for j in range(n):
                spread[j] = 0.0
            for entry in range(starts[t], starts[t + 1]):
                x, column, scale = X[i, members[entry]], known[members[entry]], scales[entry]
                for j in range(n):
                    spread[j] += scale * (x - column[j]) * (x - column[j])
            weight = weights[t]
            for j in range(n):
                closeness = 1.0 / (1.0 + spread[j])
                total[j] += weight * closeness
                slope[j] += 2.0 * weight * spread[j] * closeness * closeness


@kernel
def covariance_gradient(
    x: Array, known: Array, starts: Array, members: Array, scales: Array, weights: Array, mix: Array, out: Array
) -> None:
    """Adds to `out` the gradient by `x` of its covariances with the known points, weighted by `mix`."""
    n = len(mix)
    work = np.empty(n)
    for t in range(len(weights)):
        for j in range(n):
            work[j] = 1.0
        for entry in range(starts[t], starts[t + 1]):
            at, column, scale = x[members[entry]], known[members[entry]], scales[entry]
            for j in range(n):
                work[j] += scale * (at - column[j]) * (at - column[j])
        for j in range(n):
            work[j] = mix[j] / (work[j] * work[j])
        for entry in range(starts[t], starts[t + 1]):
            at, column, total = x[members[entry]], known[members[entry]], 0.0
            for j in range(n):
                total += work[j] * (at - column[j])
            out[members[entry]] -= 2.0 * weights[t] * scales[entry] * total
