"""The solver's main loop: geometries, then blocks of frequencies, then load cases."""

from typing import Any

from numba import types
from numpy.typing import NDArray

from truss.backends.exact.kernels import elements, kernel
from truss.backends.exact.kernels.accuracy import EPSILON, refine, weighted_square, work_done
from truss.backends.exact.kernels.adjoint import clear_derivatives, differentiate_equations, solve_adjoint
from truss.backends.exact.kernels.arrays import (
    ERROR,
    MEMBER_FEATURES,
    NEXT_ROW,
    OVERREACH,
    PIVOT_ERROR,
    ROW,
    VALUE,
    Geometry,
    Pattern,
    Setting,
    Task,
    Waves,
    Work,
)
from truss.backends.exact.kernels.elements import MEDIUM_SLOTS
from truss.backends.exact.kernels.factor import assemble, factorise, solve
from truss.backends.exact.kernels.geometry import place, pull_back
from truss.backends.exact.kernels.lanes import (
    clear,
    conjugate,
    lanes,
    larger,
    largest,
    pair,
    ratio,
    real,
    slots,
    total,
    traced,
)
from truss.backends.exact.kernels.waves import medium


@traced(types.void)
def _fill_medium(frequency: Any, loss: Any, alpha: Any, beta: Any, out: Any) -> None:
    for slot, value in enumerate(medium(frequency.real, loss * frequency.imag, alpha, beta)):
        out[slot] = value


@kernel
def _drive(amplitude: complex, power_plus_2: int, omega: Any) -> Any:
    value = lanes(amplitude)
    for _ in range(2, power_plus_2):
        value *= omega
    for _ in range(power_plus_2, 2):
        value /= omega
    return value


@kernel
def sweep(
    geometry: Geometry,
    waves: Waves,
    pattern: Pattern,
    task: Task,
    setting: Setting,
    work: Work,
    careful: bool,
    xy: NDArray,
    summary: NDArray,
    spectrum: NDArray,
    states: NDArray,
    gradient: tuple[NDArray, NDArray] | None,
) -> None:
    """Write each geometry's weighted sum over frequencies and cases, with its error, to `summary`.

    Unless they are empty, `spectrum` gets each unweighted value with its error as the imaginary part, and
    `states` each x and A·x. `gradient` gets the derivatives by `xy` and by the properties. These three are
    for one geometry. A `careful` sweep refines every solution, and notices an undamped resonance.
    """
    table, row_start, row_columns, g = waves.table, waves.row_start, waves.columns, work.g
    blocks, cases = setting.weights.shape[:2]
    rows, columns, unknowns = work.Q.shape[1], work.X.shape[2], len(work.Pivots)
    media, d, factor, pivots = slots(work.Media), slots(work.D), slots(work.Factor), slots(work.Pivots)
    q, applied, damping = slots(work.Q[0]), slots(work.Q[3]), setting.damping

    if gradient is not None:
        clear_derivatives(work.g_gradient, work.parameter_gradient)
    for n in range(len(xy)):
        place(geometry, waves, xy[n], setting.properties, work.features, g, work.parameters)
        overreach = 0.0
        for member in range(len(setting.longest)):
            length = work.features[1 + 3 * xy.shape[1] + MEMBER_FEATURES * member]
            overreach = max(overreach, length / setting.longest[member])
        for term in range(len(work.term_weights)):
            work.term_weights[term] = g[pattern.term_factors[term, 0]] * g[pattern.term_factors[term, 1]]
        for i in range(len(work.product_means)):
            work.product_means[i] = 0.0

        value = worst_error = worst_pivot = lanes(0.0)
        for block in range(blocks):
            frequency = slots(setting.frequencies)[block]
            for i in range(len(damping) - 2):
                _fill_medium(frequency, damping[2 + i], damping[0], damping[1], media + MEDIUM_SLOTS * i)
            elements.fill_stiffness(table, work.parameters, media, d, gradient is None and not careful)
            assemble(pattern.term_slots, pattern.extra_entries, work.term_weights, d, factor)
            pivot_error = EPSILON * factorise(pattern, work.position, factor, pivots)
            worst_pivot = larger(worst_pivot, pivot_error)

            for case in range(cases):
                x, z = slots(work.X[case, 0]), slots(work.X[case, 1])
                clear(x, 2 * columns)
                for i in range(len(task.drives)):
                    if task.drives[i, 0] == case:
                        amplitude = task.amplitudes[i] * setting.properties[task.drives[i, 3]]
                        x[task.drives[i, 1]] += _drive(amplitude, task.drives[i, 2], real(frequency))
                solve(pattern, factor, x, z)

                if careful:
                    clear(applied, rows)
                    error = refine(waves, pattern, work, x, z, applied)
                    elements.to_coordinates(row_start, row_columns, g, x, q)
                    strain = elements.strain(table, work.parameters, media, q, work.Sums)
                    resonance = ratio(strain, work_done(x, z, unknowns, columns))
                    # Refinement on a factor that is nearly all noise stalls without saying so.
                    error = larger(larger(error, pivot_error * pivot_error), EPSILON * resonance)
                else:
                    noise = ratio(weighted_square(pivots, x, unknowns), work_done(x, z, unknowns, columns))
                    error = larger(pivot_error, EPSILON * noise)
                    for w in task.measured_waves:
                        first = table[w, ROW]
                        elements.to_coordinates(row_start[first : table[w, NEXT_ROW] + 1], row_columns, g, x, q + first)
                worst_error = larger(worst_error, error)

                weight = slots(setting.weights)[block * cases + case]
                measured = elements.inertia(table, task.measured_waves, work.parameters, media, q, work.Sums)
                for i in range(len(task.products)):
                    product = real(task.phases[i] * z[task.products[i, 0]] * conjugate(z[task.products[i, 1]]))
                    work.product_means[i] += total(weight * product)
                    measured += setting.product_weights[i] * product
                value += weight * measured
                if len(spectrum):
                    slots(spectrum)[block * cases + case] = pair(measured, error)
                for i in range(2 * columns if len(states) else 0):
                    slots(states[block, case])[i] = x[i]
                if gradient is not None:
                    solve_adjoint(waves, pattern, task, setting.product_weights, work, careful, z, weight)
                    adjoint, reaction = slots(work.X[cases, 0]), slots(work.X[cases, 1])
                    differentiate_equations(waves, work, x, adjoint)
                    for i in range(len(task.drives)):
                        if task.drives[i, 0] == case:
                            drive = _drive(task.amplitudes[i], task.drives[i, 2], real(frequency))
                            gradient[1][task.drives[i, 3]] += total(reaction[task.drives[i, 1]] * drive)

        summary[n, VALUE], summary[n, OVERREACH] = total(value), overreach
        summary[n, ERROR], summary[n, PIVOT_ERROR] = largest(worst_error), largest(worst_pivot)
    if gradient is not None:
        pull_back(geometry, waves, work, *gradient)
