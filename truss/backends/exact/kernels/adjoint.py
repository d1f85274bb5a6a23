"""Derivatives by the adjoint method: one more solve with the same factor gives them all."""

from numpy.typing import NDArray

from truss.backends.exact.kernels import elements
from truss.backends.exact.kernels.accuracy import refine
from truss.backends.exact.kernels.arrays import (
    ADJOINT_COORDINATES,
    ADJOINT_FORCES,
    ADJOINT_MOTIONS,
    ADJOINT_REACTIONS,
    COORDINATES,
    FORCES,
    MOTIONS,
    NEXT_ROW,
    REACTIONS,
    ROW,
    Equations,
    Geometry,
    Waves,
    Work,
)
from truss.backends.exact.kernels.compiler import Lanes, Slots, entry_point, inlined, kernel
from truss.backends.exact.kernels.factor import solve
from truss.backends.exact.kernels.geometry import pull_back
from truss.backends.exact.kernels.lanes import clear, conjugate, slots, total


@kernel
def clear_derivatives(by_g: NDArray, by_parameter: NDArray) -> None:
    """Set the derivatives by G and by the waves' parameters to zero."""
    for entry in range(len(by_g)):
        by_g[entry] = 0.0
    for wave in range(by_parameter.shape[0]):
        for i in range(by_parameter.shape[1]):
            by_parameter[wave, i] = 0.0


@inlined
def solve_adjoint(equations: Equations, product_weights: NDArray, work: Work, careful: bool, weight: Lanes) -> None:
    """Solve the same equations, which are symmetric, driven by the measure's derivatives by the state."""
    waves = equations.waves
    task = equations.task
    reactions = slots(work.ByColumn[REACTIONS])
    adjoint = slots(work.ByColumn[ADJOINT_MOTIONS])
    adjoint_reactions = slots(work.ByColumn[ADJOINT_REACTIONS])
    by_q = slots(work.ByRow[ADJOINT_FORCES])
    clear(adjoint, work.ByColumn.shape[1])
    clear(adjoint_reactions, work.ByColumn.shape[1])
    clear(by_q, work.ByRow.shape[1])

    # A product reads two ports' reactions, so its derivatives drive those ports.
    for i in range(len(task.products)):
        a, b = task.products[i, 0], task.products[i, 1]
        factor = product_weights[i] * task.phases[i] * weight
        adjoint[a] += factor * conjugate(reactions[b])
        adjoint[b] += conjugate(factor * reactions[a])

    # Kinetic energy reads the waves' coordinates, so its derivatives are forces on them.
    q = slots(work.ByRow[COORDINATES])
    elements.differentiate_inertia(
        waves.table, task.measured_waves, work.parameters, slots(work.Media), q, weight, work.parameter_gradient, by_q
    )
    for w in task.measured_waves:
        first = waves.table[w, ROW]
        row_start = waves.row_start[first : waves.table[w, NEXT_ROW] + 1]
        elements.add_to_unknowns(row_start, waves.columns, work.g, by_q + first, adjoint_reactions)

    solve(equations.pattern, slots(work.Factor), adjoint, adjoint_reactions)
    if careful:
        refine(waves, equations.pattern, work, adjoint, adjoint_reactions, by_q)


@kernel
def differentiate_equations(waves: Waves, work: Work, x: Slots, adjoint: Slots) -> None:
    """Add the derivatives of Re(adjointᵀ·A·x + pᵀ·G·x) by G and by the waves' parameters.

    The forces p are those that `ADJOINT_FORCES` holds on entry.
    """
    rows = work.ByRow.shape[1]
    q = slots(work.ByRow[COORDINATES])
    forces = slots(work.ByRow[FORCES])
    adjoint_q = slots(work.ByRow[ADJOINT_COORDINATES])
    adjoint_forces = slots(work.ByRow[ADJOINT_FORCES])

    elements.to_coordinates(waves.row_start, waves.columns, work.g, x, q)
    elements.to_coordinates(waves.row_start, waves.columns, work.g, adjoint, adjoint_q)
    clear(forces, rows)
    elements.add_forces(waves.table, slots(work.D), q, forces)
    elements.add_forces(waves.table, slots(work.D), adjoint_q, adjoint_forces)
    for row in range(rows):
        force = forces[row]
        adjoint_force = adjoint_forces[row]
        for entry in range(waves.row_start[row], waves.row_start[row + 1]):
            column = waves.columns[entry]
            work.g_gradient[entry] += total(force * adjoint[column] + adjoint_force * x[column])
    elements.differentiate_work(waves.table, work.parameters, slots(work.Media), q, adjoint_q, work.parameter_gradient)


@entry_point
def differentiate_mode(geometry: Geometry, waves: Waves, work: Work, by_xy: NDArray, by_property: NDArray) -> None:
    """The derivatives of xᵀ·A·x, for the `MOTIONS` x in `work`. For a mass-normalised mode they are those of ω²."""
    x = slots(work.ByColumn[MOTIONS])
    clear_derivatives(work.g_gradient, work.parameter_gradient)
    clear(slots(work.ByRow[ADJOINT_FORCES]), work.ByRow.shape[1])
    differentiate_equations(waves, work, x, x)
    pull_back(geometry, waves, work, by_xy, by_property)
