"""Score candidates by what they would add to a least-squares fit, and tune their constants."""

import math
from typing import NamedTuple

import numpy as np

from surrogates.kernels import kernel
from surrogates.kernels.programs import EXP, LOG, differentiate, enclose, evaluate

INDEPENDENCE = 1e-11  # The least share of a column's squared length that must lie outside the fit.
LEAST_SLACK = 1e-9  # A row whose leverage is nearer to one is fitted whatever its value.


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
    prices: np.ndarray  # In nats: of each opcode, then of a tuned constant, then of a tenfold argument.
    widest: float  # The widest argument of a sine or cosine that the data can resolve.


@kernel
def price(program: np.ndarray, ranges: np.ndarray, prices: np.ndarray, widest: float) -> float:
    """What a program costs to describe, given the `ranges` of its nodes."""
    total = 0.0
    for i in range(len(program)):
        op = program[i].op
        total += prices[op] + prices[-2] * program[i].free
        if op >= EXP and op != LOG:
            width = abs(program[i].value) * (ranges[i - 1, 1] - ranges[i - 1, 0])
            if op != EXP and width > widest:
                return np.inf
            total += prices[-1] * math.log10(1 + width / math.pi)
    return total


@kernel
def _dot(a: np.ndarray, i: int, b: np.ndarray, j: int) -> float:
    total = 0.0
    for r in range(a.shape[1]):
        total += a[i, r] * b[j, r]
    return total


@kernel
def _project(
    source: np.ndarray, node: int, root_weights: np.ndarray, basis: np.ndarray, work: np.ndarray, row: int
) -> float:
    """Put the part of a node's column outside the basis in `work[row]`; return its centred square."""
    for r in range(len(root_weights)):
        work[row, r] = source[node, r] * root_weights[r]
    for r in range(len(root_weights), work.shape[1]):
        work[row, r] = 0.0
    centred = 0.0
    for j in range(len(basis)):
        along = _dot(basis, j, work, row)
        for r in range(work.shape[1]):
            work[row, r] -= along * basis[j, r]
        if j == 0:
            centred = _dot(work, row, work, row)
            if centred < INDEPENDENCE * along * along:
                centred = np.inf
    return centred


@kernel
def _error(screen: Screen, out: np.ndarray, root: int, work: np.ndarray, leave_out: bool) -> tuple[float, float]:
    """The fit's error with the column `out[root]` added, and that column's weight: a rank-one update."""
    residual, slack, first = screen.residual, screen.slack, np.int64(0)
    centred = _project(out, root, screen.root_weights, screen.basis, work, first)
    length = _dot(work, first, work, first) + screen.ridge * centred
    if not length > INDEPENDENCE * centred + 1e-200:
        return np.inf, 0.0
    weight = 0.0
    for r in range(len(residual)):
        weight += work[0, r] * residual[r]
    weight /= length
    error = 0.0
    if leave_out:
        inverse = 1 / length
        for r in range(len(slack)):
            z = work[0, r]
            miss = (residual[r] - weight * z) / max(slack[r] - z * z * inverse, LEAST_SLACK)
            error += miss * miss
    else:
        error = screen.ridge * centred * weight * weight
        for r in range(len(residual)):
            miss = residual[r] - weight * work[0, r]
            error += miss * miss
    return error, weight


@kernel
def score(
    programs: np.ndarray,
    sizes: np.ndarray,
    screen: Screen,
    out: np.ndarray,
    work: np.ndarray,
    ranges: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Fill `scores` with each program's cost in nats, infinite if it is rejected."""
    for p in range(len(sizes)):
        program = programs[p][: sizes[p]]
        scores[p] = np.inf
        if not enclose(program, screen.bounds, ranges):
            continue
        cost = price(program, ranges, screen.prices, screen.widest)
        freedom = screen.freedom
        for i in range(len(program)):
            freedom -= program[i].free
        if cost < np.inf and freedom > 0:
            evaluate(program, screen.columns, out)
            error, _ = _error(screen, out, len(program) - 1, work, len(screen.slack) > 0)
            if error < np.inf:
                scores[p] = freedom / 2 * math.log(error + screen.floor) + cost


@kernel
def _solve_damped(work: np.ndarray, count: int, damping: float, system: np.ndarray) -> None:
    """Fit `work[count]` by the rows before it, leaving the coefficients in `system[:, count]`."""
    for i in range(count):
        for j in range(count + 1):
            system[i, j] = _dot(work, i, work, j)
        system[i, i] = system[i, i] * (1 + damping) + 1e-300
    for i in range(count):
        for other in range(count):
            if other != i:
                factor = system[other, i] / system[i, i]
                for j in range(i, count + 1):
                    system[other, j] -= factor * system[i, j]
    for i in range(count):
        system[i, count] /= system[i, i]


@kernel
def tune(
    programs: np.ndarray,
    sizes: np.ndarray,
    screen: Screen,
    steps: int,
    out: np.ndarray,
    slopes: np.ndarray,
    work: np.ndarray,
    ranges: np.ndarray,
    system: np.ndarray,
    trial: np.ndarray,
) -> None:
    """Lower each valid program's training error by Levenberg–Marquardt steps on its free constants."""
    training = np.bool_(False)
    for p in range(len(sizes)):
        program, size = programs[p], sizes[p]
        candidate = trial[:size]
        for i in range(size):
            candidate[i] = program[i]
        best, damping, count = np.inf, 1e-3, np.int64(0)
        for step in range(steps + 1):
            error, weight = np.inf, 0.0
            if enclose(candidate, screen.bounds, ranges):
                evaluate(candidate, screen.columns, out)
                error, weight = _error(screen, out, size - 1, slopes, training)
            if error < best:
                for i in range(size):
                    program[i] = candidate[i]
                if error > 0.999 * best or step == steps:
                    break
                best, damping, count = error, damping / 10, np.int64(1)
                for r in range(work.shape[1]):
                    work[0, r] = slopes[0, r]
                differentiate(candidate, out, slopes)
                for i in range(size):
                    if program[i].free:
                        _project(slopes, i, screen.root_weights, screen.basis, work, count)
                        count += 1
                # With the miss over the weight as the target, coefficients are the constants' steps.
                for r in range(work.shape[1]):
                    work[count, r] = screen.residual[r] / weight - work[0, r]
            else:
                damping = max(damping * 20, 1e-2)
            if count < 2:
                break
            _solve_damped(work, count, damping, system)
            row = 1
            for i in range(size):
                if program[i].free:
                    candidate[i].value = program[i].value + system[row, count]
                    row += 1
