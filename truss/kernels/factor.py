"""Sparse LDLᵀ of complex symmetric equations, without pivoting, for eight frequencies at once."""

from typing import Any

from numpy.typing import NDArray

from truss.kernels import kernel
from truss.kernels.arrays import Pattern
from truss.kernels.lanes import lanes, larger, real, size


@kernel
def factorise(pattern: Pattern, weights: NDArray, position: NDArray, d: Any, a: Any, pivots: Any) -> Any:
    """Assemble and factorise into `a`, with the pivots' reciprocals on the diagonal.

    `pivots` gets the size of all that went into each pivot, and the pivot itself. Returns the largest ratio
    of the two: the digits lost to cancellation.
    """
    start, rows, term_start = pattern.column_start, pattern.rows, pattern.term_start
    for entry in range(len(term_start) - 1):
        value = lanes(0.0)
        for term in range(term_start[entry], term_start[entry + 1]):
            value += weights[term] * d[pattern.term_slots[term]]
        a[entry] = value

    worst = lanes(0.0)
    for j in range(len(start) - 1):
        for entry in range(start[j] + 1, start[j + 1]):
            position[rows[entry]] = entry
        pivot = a[start[j]]
        grown = size(pivot)
        for update in range(pattern.update_start[j], pattern.update_start[j + 1]):
            k, first = pattern.updates[update, 0], pattern.updates[update, 1]
            scaled = a[first] * pivots[2 * k + 1]
            change = a[first] * scaled
            pivot -= change
            grown += size(change)
            for entry in range(first + 1, start[k + 1]):
                a[position[rows[entry]]] -= a[entry] * scaled
        reciprocal = a[start[j]] = 1.0 / pivot
        for entry in range(start[j] + 1, start[j + 1]):
            a[entry] *= reciprocal
        pivots[2 * j], pivots[2 * j + 1] = grown, pivot
        worst = larger(worst, real(grown) * size(reciprocal))
    return worst


@kernel
def solve(pattern: Pattern, a: Any, x: Any, z: Any) -> None:
    """Find the unknowns in `x`, given its ports, so that z + A·x vanishes there; `z` gets that sum at ports."""
    start, rows, border = pattern.column_start, pattern.rows, pattern.border
    unknowns = len(start) - 1
    ports = a + start[unknowns]
    for entry in range(len(border)):
        if border[entry, 0] != border[entry, 1]:
            z[border[entry, 1]] += ports[entry] * x[border[entry, 0]]
    for j in range(unknowns):
        force = z[j]
        for entry in range(start[j] + 1, start[j + 1]):
            z[rows[entry]] -= a[entry] * force
    for j in range(unknowns - 1, -1, -1):
        value = -1.0 * z[j] * a[start[j]]
        for entry in range(start[j + 1] - 1, start[j], -1):
            value -= a[entry] * x[rows[entry]]
        x[j] = value
    for entry in range(len(border)):
        z[border[entry, 0]] += ports[entry] * x[border[entry, 1]]
