"""Derivatives by the adjoint method: one more solve with the same factor gives them all."""

from typing import Any

from numpy.typing import NDArray

from truss.backends.exact.kernels import elements, inlined, kernel
from truss.backends.exact.kernels.accuracy import refine
from truss.backends.exact.kernels.arrays import NEXT_ROW, ROW, Geometry, Pattern, Task, Waves, Work
from truss.backends.exact.kernels.factor import solve
from truss.backends.exact.kernels.geometry import pull_back
from truss.backends.exact.kernels.lanes import clear, conjugate, slots, total


@kernel
def clear_derivatives(by_g: NDArray, by_parameter: NDArray) -> None:
    for entry in range(len(by_g)):
        by_g[entry] = 0.0
    for wave in range(by_parameter.shape[0]):
        for i in range(by_parameter.shape[1]):
            by_parameter[wave, i] = 0.0


@inlined
def solve_adjoint(
    waves: Waves, pattern: Pattern, task: Task, product_weights: NDArray, work: Work, careful: bool, z: Any, weight: Any
) -> None:
    """Solve the same equations, which are symmetric, driven by the measure's derivatives by the state."""
    adjoint, reaction, by_q = slots(work.X[-2, 0]), slots(work.X[-2, 1]), slots(work.Q[3])
    clear(adjoint, 2 * work.X.shape[2])
    clear(by_q, work.Q.shape[1])
    for i in range(len(task.products)):
        a, b, factor = task.products[i, 0], task.products[i, 1], product_weights[i] * task.phases[i] * weight
        adjoint[a] += factor * conjugate(z[b])
        adjoint[b] += conjugate(factor * z[a])
    table, media, q = waves.table, slots(work.Media), slots(work.Q[0])
    elements.differentiate_inertia(
        table, task.measured_waves, work.parameters, media, q, weight, work.parameter_gradient, by_q
    )
    for w in task.measured_waves:
        first = table[w, ROW]
        row_start = waves.row_start[first : table[w, NEXT_ROW] + 1]
        elements.add_to_unknowns(row_start, waves.columns, work.g, by_q + first, reaction)
    solve(pattern, slots(work.Factor), adjoint, reaction)
    if careful:
        refine(waves, pattern, work, adjoint, reaction, by_q)


@kernel
def differentiate_equations(waves: Waves, work: Work, x: Any, adjoint: Any) -> None:
    """Add the derivatives of Re(adjointᵀ·A·x + pᵀ·G·x) by G and by the waves' parameters; p is in `Q[3]`."""
    q, forces, adjoint_q, adjoint_forces = (slots(work.Q[0]), slots(work.Q[1]), slots(work.Q[2]), slots(work.Q[3]))
    elements.to_coordinates(waves.row_start, waves.columns, work.g, x, q)
    elements.to_coordinates(waves.row_start, waves.columns, work.g, adjoint, adjoint_q)
    clear(forces, work.Q.shape[1])
    elements.add_forces(waves.table, slots(work.D), q, forces)
    elements.add_forces(waves.table, slots(work.D), adjoint_q, adjoint_forces)
    for row in range(work.Q.shape[1]):
        force, adjoint_force = forces[row], adjoint_forces[row]
        for entry in range(waves.row_start[row], waves.row_start[row + 1]):
            column = waves.columns[entry]
            work.g_gradient[entry] += total(force * adjoint[column] + adjoint_force * x[column])
    media = slots(work.Media)
    elements.differentiate_work(waves.table, work.parameters, media, q, adjoint_q, work.parameter_gradient)


@kernel
def differentiate_mode(geometry: Geometry, waves: Waves, work: Work, by_xy: NDArray, by_property: NDArray) -> None:
    """The derivatives of xᵀ·A·x, for the x in `work`. For a mass-normalised mode they are those of ω²."""
    clear_derivatives(work.g_gradient, work.parameter_gradient)
    clear(slots(work.Q[3]), work.Q.shape[1])
    differentiate_equations(waves, work, slots(work.X[0, 0]), slots(work.X[0, 0]))
    pull_back(geometry, waves, work, by_xy, by_property)
