"""Estimates of a solution's rounding error, and its cure by iterative refinement."""

from truss.backends.exact.kernels import elements
from truss.backends.exact.kernels.arrays import (
    CORRECTION,
    PIVOT_SIZE,
    PIVOT_SLOTS,
    TRIAL_COORDINATES,
    TRIAL_FORCES,
    Pattern,
    Waves,
    Work,
)
from truss.backends.exact.kernels.compiler import Lanes, Slots, kernel
from truss.backends.exact.kernels.factor import solve
from truss.backends.exact.kernels.lanes import clear, lanes, largest, ratio, real, root, size, slots, squared

EPSILON = 2.2e-16
MAX_REFINEMENTS = 8
SETTLED = 1e-13


@kernel
def weighted_square(pivots: Slots, x: Slots, unknowns: int) -> Lanes:
    """A norm of `x` that does not depend on units, and a bound on the work that rounding errors do on it."""
    result = lanes(0.0)
    for j in range(unknowns):
        result += real(pivots[PIVOT_SLOTS * j + PIVOT_SIZE]) * squared(x[j])
    return result


@kernel
def work_done(x: Slots, reactions: Slots, first_port: int, columns: int) -> Lanes:
    """The size of the work done at the ports."""
    result = lanes(0.0)
    for port in range(first_port, columns):
        result += size(x[port] * reactions[port])
    return result


@kernel
def refine(waves: Waves, pattern: Pattern, work: Work, x: Slots, reactions: Slots, applied: Slots) -> Lanes:
    """Improve a solution under forces `applied` to G's rows. Returns the last correction's relative size.

    The residual is formed from the elements' deformations, so it is free of the matrix's rounding errors.
    """
    rows = work.ByRow.shape[1]
    columns = work.ByColumn.shape[1]
    unknowns = len(work.Pivots)
    q = slots(work.ByRow[TRIAL_COORDINATES])
    forces = slots(work.ByRow[TRIAL_FORCES])
    step = slots(work.ByColumn[CORRECTION])
    pivots = slots(work.Pivots)

    change = lanes(0.0)
    for _ in range(MAX_REFINEMENTS):
        elements.to_coordinates(waves.row_start, waves.columns, work.g, x, q)
        for row in range(rows):
            forces[row] = applied[row]
        elements.add_forces(waves.table, slots(work.D), q, forces)
        clear(reactions, columns)
        elements.add_to_unknowns(waves.row_start, waves.columns, work.g, forces, reactions)
        clear(step, columns)
        solve(pattern, slots(work.Factor), step, reactions)
        for j in range(unknowns):
            x[j] += step[j]
        change = root(ratio(weighted_square(pivots, step, unknowns), weighted_square(pivots, x, unknowns)))
        if largest(change) < SETTLED or work.stop[0]:
            break
    return change
