"""Score candidates by what they would add to a least-squares fit, and tune their constants.

Steps take a matrix and the index of a row, not the row itself, since numba counts references to each view.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from surrogates.kernels import kernel, part_of_kernel
from surrogates.kernels.intervals import enclose
from surrogates.kernels.programs import COS, EXP, SIN, differentiate, evaluate

INDEPENDENCE = 1e-11  # The least share of a column's squared length that must lie outside the fit.
LEAST_SLACK = 1e-9  # A row whose leverage is nearer to one is fitted whatever its value.

_FIRST_DAMPING = 1e-3
_LEAST_DAMPING_AFTER_FAILURE = 1e-2
_CONVERGED = 0.999  # A step that leaves more than this share of the error is the last.

# These are NumPy's scalars because numba compiles a callee once more for each literal that it is given.
_FIRST_ROW = np.int64(0)
_TRAINING_ERROR = np.False_


class Prices(NamedTuple):
    """What the parts of a program cost to describe, in nats."""

    nodes: np.ndarray  # By opcode.
    tuned_constant: float
    tenfold_argument: float  # Of exp, sin or cos.
    widest_wave: float  # The widest range of a sine's or cosine's argument that the data can resolve.


class Screen(NamedTuple):
    """A fit with one slot open. Arrays run over the data's rows, then over the ridge's."""

    columns: np.ndarray  # (inputs, data rows)
    root_weights: np.ndarray  # (data rows,), of unit length
    bounds: np.ndarray  # (inputs, 2)
    basis: np.ndarray  # (terms, rows), orthonormal; the first is the intercept
    residual: np.ndarray  # (rows,)
    slack: np.ndarray  # (data rows,), one less the leverage; empty for the training error
    ridge: float
    freedom: float  # The rows' count less the parameters', with the slot filled.
    floor: float  # Errors below this count as equal.
    prices: Prices


class ScoringSpace(NamedTuple):
    """Scratch arrays for one program at a time."""

    ranges: np.ndarray  # (nodes, 2)
    results: np.ndarray  # (nodes, data rows)
    slopes: np.ndarray  # (nodes, data rows)
    column: np.ndarray  # (1, rows): the part of the program's values that lies outside the fit.
    linearised: np.ndarray  # That column, its derivative by each constant, and the target of a step.
    equations: np.ndarray  # The step's normal equations, with their right-hand side as the last column.

    @classmethod
    def fitting(cls, screen: Screen, longest: int) -> ScoringSpace:
        """For programs of up to `longest` nodes."""
        data_rows = len(screen.root_weights)
        rows = len(screen.residual)
        return cls(
            ranges=np.empty((longest, 2)),
            results=np.empty((longest, data_rows)),
            slopes=np.empty((longest, data_rows)),
            column=np.empty((1, rows)),
            linearised=np.empty((longest + 2, rows)),
            equations=np.empty((longest + 1, longest + 2)),
        )


@kernel
def price(program: np.ndarray, ranges: np.ndarray, prices: Prices) -> float:
    """What a program costs to describe, given the `ranges` of its nodes. Infinite if it holds too fast a wave."""
    total = 0.0
    for node in range(len(program)):
        op = program[node].op
        total += prices.nodes[op] + prices.tuned_constant * program[node].free
        if op in (EXP, SIN, COS):
            width = abs(program[node].value) * (ranges[node - 1, 1] - ranges[node - 1, 0])
            if op != EXP and width > prices.widest_wave:
                return np.inf
            total += prices.tenfold_argument * math.log10(1 + width / math.pi)
    return total


@kernel
def score(programs: np.ndarray, sizes: np.ndarray, screen: Screen, space: ScoringSpace, scores: np.ndarray) -> None:
    """Fill `scores` with each program's cost in nats, infinite if it is rejected."""
    leave_out = len(screen.slack) > 0
    for index in range(len(sizes)):
        program = programs[index][: sizes[index]]
        scores[index] = np.inf
        if not enclose(program, screen.bounds, space.ranges):
            continue
        cost = price(program, space.ranges, screen.prices)
        freedom = screen.freedom
        for node in range(len(program)):
            freedom -= program[node].free
        if cost < np.inf and freedom > 0:
            evaluate(program, screen.columns, space.results)
            error, _ = _error(screen, space.results, len(program) - 1, space.column, leave_out)
            if error < np.inf:
                scores[index] = freedom / 2 * math.log(error + screen.floor) + cost


@kernel
def tune(
    programs: np.ndarray, sizes: np.ndarray, screen: Screen, steps: int, space: ScoringSpace, scratch: np.ndarray
) -> None:
    """Lower each valid program's training error by Levenberg–Marquardt steps on its free constants."""
    for index in range(len(sizes)):
        size = sizes[index]
        program = programs[index][:size]
        trial = scratch[:size]
        _assign(trial, program)
        least_error = np.inf
        damping = _FIRST_DAMPING
        unknowns = _FIRST_ROW  # None yet.
        for step in range(steps + 1):
            error = np.inf
            weight = 0.0
            if enclose(trial, screen.bounds, space.ranges):
                evaluate(trial, screen.columns, space.results)
                error, weight = _error(screen, space.results, size - 1, space.column, _TRAINING_ERROR)
            if error < least_error:
                _assign(program, trial)
                if error > _CONVERGED * least_error or step == steps:
                    break
                least_error = error
                damping /= 10
                unknowns = _linearise(program, weight, screen, space)
            else:
                damping = max(damping * 20, _LEAST_DAMPING_AFTER_FAILURE)
            if unknowns < 2:  # There is no constant beside the weight, or the program is not valid.
                break
            _solve_damped(space.linearised, unknowns, damping, space.equations)
            _take_step(program, space.equations, unknowns, trial)


@part_of_kernel
def _assign(target: np.ndarray, source: np.ndarray) -> None:
    for node in range(len(source)):
        target[node] = source[node]


@part_of_kernel
def _linearise(program: np.ndarray, weight: float, screen: Screen, space: ScoringSpace) -> np.int64:
    """Fill `space.linearised` for the program just evaluated. Returns the unknowns: its weight and its constants."""
    linearised = space.linearised
    for r in range(linearised.shape[1]):
        linearised[0, r] = space.column[0, r]
    differentiate(program, space.results, space.slopes)
    unknowns = _FIRST_ROW + 1
    for node in range(len(program)):
        if program[node].free:
            _project(space.slopes, node, screen.root_weights, screen.basis, linearised, unknowns)
            unknowns += 1
    # With the miss over the weight as the target, the coefficients are the constants' steps.
    for r in range(linearised.shape[1]):
        linearised[unknowns, r] = screen.residual[r] / weight - linearised[0, r]
    return unknowns


@part_of_kernel
def _take_step(program: np.ndarray, equations: np.ndarray, unknowns: int, trial: np.ndarray) -> None:
    """Give `trial` the program's constants plus their steps, which follow the weight's in the solved equations."""
    unknown = 1
    for node in range(len(program)):
        if program[node].free:
            trial[node].value = program[node].value + equations[unknown, unknowns]
            unknown += 1


@kernel
def _solve_damped(vectors: np.ndarray, count: int, damping: float, equations: np.ndarray) -> None:
    """Fit `vectors[count]` by the rows before it, leaving the coefficients in `equations[:, count]`."""
    for i in range(count):
        for j in range(count + 1):
            equations[i, j] = _dot(vectors, i, vectors, j)
        equations[i, i] = equations[i, i] * (1 + damping) + 1e-300
    # Gauss–Jordan elimination. The matrix is positive definite, so it needs no pivoting.
    for i in range(count):
        for other in range(count):
            if other != i:
                factor = equations[other, i] / equations[i, i]
                for j in range(i, count + 1):
                    equations[other, j] -= factor * equations[i, j]
    for i in range(count):
        equations[i, count] /= equations[i, i]


@kernel
def _error(screen: Screen, results: np.ndarray, root: int, column: np.ndarray, leave_out: bool) -> tuple[float, float]:
    """The fit's error with `results[root]` added as a column, and that column's weight: a rank-one update."""
    residual = screen.residual
    slack = screen.slack
    centred = _project(results, root, screen.root_weights, screen.basis, column, _FIRST_ROW)
    length = _dot(column, _FIRST_ROW, column, _FIRST_ROW) + screen.ridge * centred
    if not length > INDEPENDENCE * centred + 1e-200:
        return np.inf, 0.0
    weight = 0.0
    for r in range(len(residual)):
        weight += column[0, r] * residual[r]
    weight /= length
    error = 0.0
    if leave_out:
        inverse = 1 / length
        for r in range(len(slack)):
            z = column[0, r]
            miss = (residual[r] - weight * z) / max(slack[r] - z * z * inverse, LEAST_SLACK)
            error += miss * miss
    else:
        error = screen.ridge * centred * weight * weight
        for r in range(len(residual)):
            miss = residual[r] - weight * column[0, r]
            error += miss * miss
    return error, weight


@kernel
def _project(
    source: np.ndarray, node: int, root_weights: np.ndarray, basis: np.ndarray, target: np.ndarray, row: int
) -> float:
    """Put the part of `source[node]`, weighted, that lies outside the basis in `target[row]`.

    Returns its squared length with only the mean taken out, or infinity if it is constant to within rounding.
    """
    for r in range(len(root_weights)):
        target[row, r] = source[node, r] * root_weights[r]
    for r in range(len(root_weights), target.shape[1]):
        target[row, r] = 0.0
    centred = 0.0
    for term in range(len(basis)):
        along = _dot(basis, term, target, row)
        for r in range(target.shape[1]):
            target[row, r] -= along * basis[term, r]
        if term == 0:  # The intercept.
            centred = _dot(target, row, target, row)
            if centred < INDEPENDENCE * along * along:
                centred = np.inf
    return centred


@kernel
def _dot(a: np.ndarray, i: int, b: np.ndarray, j: int) -> float:
    """a[i] @ b[j]"""
    total = 0.0
    for r in range(a.shape[1]):
        total += a[i, r] * b[j, r]
    return total
