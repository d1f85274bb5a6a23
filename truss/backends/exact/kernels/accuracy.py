"""Estimates of a solution's rounding error, and its cure by iterative refinement."""

from typing import Any

from truss.backends.exact.kernels import elements, kernel
from truss.backends.exact.kernels.arrays import Pattern, Waves, Work
from truss.backends.exact.kernels.factor import solve
from truss.backends.exact.kernels.lanes import clear, lanes, largest, ratio, real, root, size, slots, squared

EPSILON = 2.2e-16
MAX_REFINEMENTS = 8
SETTLED = 1e-13


@kernel
def weighted_square(pivots: Any, x: Any, unknowns: int) -> Any:
    """A norm of `x` that does not depend on units, and a bound on the work that rounding errors do on it."""
    result = lanes(0.0)
    for j in range(unknowns):
        result += real(pivots[2 * j]) * squared(x[j])
    return result


@kernel
def work_done(x: Any, z: Any, unknowns: int, columns: int) -> Any:
    """The size of the work done at the ports."""
    result = lanes(0.0)
    for port in range(unknowns, columns):
        result += size(x[port] * z[port])
    return result


@kernel
def refine(waves: Waves, pattern: Pattern, work: Work, x: Any, z: Any, applied: Any) -> Any:
    """Improve a solution under forces `applied` to G's rows. Returns the last correction's relative size.

    The residual is formed from the elements' deformations, so it is free of the matrix's rounding errors.
    """
    rows, columns, unknowns = work.Q.shape[1], work.X.shape[2], len(work.Pivots)
    q, forces, step, pivots = slots(work.Q[4]), slots(work.Q[5]), slots(work.X[-1]), slots(work.Pivots)
    change = lanes(0.0)
    for _ in range(MAX_REFINEMENTS):
        elements.to_coordinates(waves.row_start, waves.columns, work.g, x, q)
        for row in range(rows):
            forces[row] = applied[row]
        elements.add_forces(waves.table, slots(work.D), q, forces)
        clear(z, columns)
        clear(step, columns)
        elements.add_to_unknowns(waves.row_start, waves.columns, work.g, forces, z)
        solve(pattern, slots(work.Factor), step, z)
        for j in range(unknowns):
            x[j] += step[j]
        change = root(ratio(weighted_square(pivots, step, unknowns), weighted_square(pivots, x, unknowns)))
        if largest(change) < SETTLED:
            break
    return change
