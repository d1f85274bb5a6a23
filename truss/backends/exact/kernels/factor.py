"""Sparse LDLᵀ of complex symmetric equations, without pivoting, for eight frequencies at once.

Unknowns come in threes, such as a joint's translations, so the factor is made of dense 3 × 3 blocks stored by
rows. A block on the diagonal holds the pivots' reciprocals, and its part of L below them. The other blocks hold L·D.
The loops over a block run at compile time, so each traced function becomes straight-line code.
"""

from collections.abc import Sequence

from numba import uint32
from numpy.typing import NDArray

from truss.backends.exact.kernels.arrays import BLOCK, BLOCK_SLOTS, PIVOT, PIVOT_SIZE, PIVOT_SLOTS, Pattern
from truss.backends.exact.kernels.compiler import (
    LANES,
    NOTHING,
    Lanes,
    Slots,
    inlined,
    kernel,
    traced,
    traced_by_registers,
)
from truss.backends.exact.kernels.lanes import lanes, larger, size
from truss.backends.exact.kernels.series import plus_product
from truss.backends.exact.kernels.tracing import Number

THREE = range(BLOCK)
PIVOT_SLOTS_A_BLOCK = BLOCK * PIVOT_SLOTS


def _at(row: int, column: int) -> int:
    return BLOCK * row + column


def _row(block: Slots, i: int) -> list[Number]:
    return [block[_at(i, j)] for j in THREE]


def _vector(memory: Slots) -> list[Number]:
    return [memory[i] for i in THREE]


def _minus_dot(value: Number, a: Sequence[Number], b: Sequence[Number]) -> Number:
    """value − Σ a·b over the shorter of the two."""
    for x, y in zip(a, b, strict=False):
        value = plus_product(value, -x, y)
    return value


def _forward(diagonal: Slots, b: Sequence[Number]) -> list[Number]:
    """Solve L·y = b within a block on the diagonal."""
    y: list[Number] = []
    for i in THREE:
        y.append(_minus_dot(b[i], _row(diagonal, i), y))
    return y


@traced(NOTHING)
def _start_pivots(pivots: Slots) -> None:
    for i in THREE:
        pivots[PIVOT_SLOTS * i + PIVOT_SIZE] = 0.0


@traced_by_registers
def _update_diagonal(diagonal: Slots, pivots: Slots, block: Slots, earlier_diagonal: Slots, lower: Slots) -> None:
    """Subtract L·D·Lᵀ for a `block` of L·D, and leave its L in `lower`."""
    for i in THREE:
        ld = _row(block, i)
        row = [ld[m] * earlier_diagonal[_at(m, m)] for m in THREE]
        changes = [row[m] * ld[m] for m in THREE]
        for m in THREE:
            lower[_at(i, m)] = row[m]
        diagonal[_at(i, i)] -= sum(changes)
        pivots.add_to_real(PIVOT_SLOTS * i + PIVOT_SIZE, sum(map(size, changes)))
        for j in range(i):
            diagonal[_at(i, j)] = _minus_dot(diagonal[_at(i, j)], row, _row(block, j))


@traced_by_registers
def _subtract_product(target: Slots, block: Slots, lower: Slots) -> None:
    """target −= block·lowerᵀ."""
    for j in THREE:
        column = _row(lower, j)
        for i in THREE:
            target[_at(i, j)] = _minus_dot(target[_at(i, j)], _row(block, i), column)


@traced(LANES)
def _factorise_diagonal(diagonal: Slots, pivots: Slots, padding: NDArray) -> Lanes:
    """Factorise one block. Returns its worst ratio of all that went into a pivot to the pivot."""
    worst = 0.0
    for i in THREE:
        ld = _forward(diagonal, _row(diagonal, i))[:i]
        lower = [ld[j] * diagonal[_at(j, j)] for j in range(i)]
        changes = [ld[j] * lower[j] for j in range(i)]
        pivot = diagonal[_at(i, i)] + padding[i] - sum(changes)
        grown = pivots[PIVOT_SLOTS * i + PIVOT_SIZE].real + sum(map(size, [pivot, *changes]))
        reciprocal = 1 / pivot
        for j in range(i):
            diagonal[_at(i, j)] = lower[j]
        diagonal[_at(i, i)] = reciprocal
        pivots[PIVOT_SLOTS * i + PIVOT_SIZE] = grown
        pivots[PIVOT_SLOTS * i + PIVOT] = pivot
        worst = (grown * size(reciprocal)).maximum(worst)
    return worst


@traced_by_registers
def _divide(block: Slots, diagonal: Slots) -> None:
    """Turn a block below a factorised diagonal into its part of L·D."""
    for i in THREE:
        values = _forward(diagonal, _row(block, i))
        for j in range(1, BLOCK):
            block[_at(i, j)] = values[j]


@traced(NOTHING)
def _solve_lower(diagonal: Slots, z: Slots, x: Slots) -> None:
    """z = L⁻¹·z and x = −D⁻¹·z."""
    for i, value in enumerate(_forward(diagonal, _vector(z))):
        x[i] = -value * diagonal[_at(i, i)]
        z[i] = value


@traced(NOTHING)
def _solve_upper(diagonal: Slots, z: Slots, x: Slots) -> None:
    """x = −L⁻ᵀ·D⁻¹·z."""
    found: list[Number] = []
    for i in reversed(THREE):
        column = [diagonal[_at(j, i)] for j in range(i + 1, BLOCK)]
        found.insert(0, _minus_dot(-z[i] * diagonal[_at(i, i)], column, found))
        x[i] = found[0]


@traced_by_registers
def _add_image(target: Slots, block: Slots, vector: Slots) -> None:
    """target += block·vector."""
    negated = [-value for value in _vector(vector)]
    for i in THREE:
        target[i] = _minus_dot(target[i], _row(block, i), negated)


@traced_by_registers
def _add_transposed_image(target: Slots, block: Slots, vector: Slots) -> None:
    """target += blockᵀ·vector."""
    negated = [-value for value in _vector(vector)]
    for j in THREE:
        target[j] = _minus_dot(target[j], [block[_at(i, j)] for i in THREE], negated)


@inlined
def _assemble(pattern: Pattern, column: int, first: int, last: int, weights: NDArray, d: Slots, a: Slots) -> None:
    """A column's entries of A = Gᵀ·D·G. Terms come in pairs, since loops of a fixed length run far faster."""
    terms = pattern.term_slots
    for i in range(uint32(first), uint32(last)):
        a[i] = weights[2 * i] * d[terms[i, 0]] + weights[2 * i + 1] * d[terms[i, 1]]
    entries = uint32(len(terms) - len(pattern.extra_entries))
    for extra in range(pattern.extra_start[column], pattern.extra_start[column + 1]):
        pair = uint32(entries + extra)
        entry = pattern.extra_entries[extra]
        a[entry] = a[entry] + weights[2 * pair] * d[terms[pair, 0]] + weights[2 * pair + 1] * d[terms[pair, 1]]


@kernel
def factorise(
    pattern: Pattern, weights: NDArray, position: NDArray, stop: NDArray, d: Slots, a: Slots, pivots: Slots
) -> Lanes:
    """Assemble and factorise `a`, one column of blocks at a time, unless another thread sets `stop`.

    Returns the largest ratio of all that went into a pivot to the pivot itself: the digits lost to cancellation.
    """
    start = pattern.column_start
    rows = pattern.rows
    first_of_border = BLOCK_SLOTS * len(rows)
    entries = first_of_border + len(pattern.border)
    _assemble(pattern, len(start) - 1, first_of_border, entries, weights, d, a)
    spare = a + entries
    worst = lanes(0.0)
    for j in range(len(start) - 1):
        if stop[0]:
            break
        # A column is assembled just before its use, while it is still in the processor's nearest cache.
        _assemble(pattern, j, BLOCK_SLOTS * start[j], BLOCK_SLOTS * start[j + 1], weights, d, a)
        diagonal = a + BLOCK_SLOTS * start[j]
        own_pivots = pivots + PIVOT_SLOTS_A_BLOCK * j
        _start_pivots(own_pivots)
        for block in range(start[j] + 1, start[j + 1]):
            position[rows[block]] = block
        for update in range(pattern.update_start[j], pattern.update_start[j + 1]):
            earlier = pattern.updates[update, 0]
            first = pattern.updates[update, 1]
            _update_diagonal(diagonal, own_pivots, a + BLOCK_SLOTS * first, a + BLOCK_SLOTS * start[earlier], spare)
            for block in range(first + 1, start[earlier + 1]):
                _subtract_product(a + BLOCK_SLOTS * position[rows[block]], a + BLOCK_SLOTS * block, spare)
        worst = larger(worst, _factorise_diagonal(diagonal, own_pivots, pattern.padding[j]))
        for block in range(start[j] + 1, start[j + 1]):
            _divide(a + BLOCK_SLOTS * block, diagonal)
    return worst


@kernel
def solve(pattern: Pattern, a: Slots, x: Slots, z: Slots) -> None:
    """Find the unknowns in `x`, given its ports, so that z + A·x vanishes; `z` gets that sum at the ports."""
    start = pattern.column_start
    rows = pattern.rows
    border = pattern.border
    ports = a + BLOCK_SLOTS * len(rows)

    # What the ports exert on the unknowns.
    for entry in range(len(border)):
        port = border[entry, 0]
        column = border[entry, 1]
        if port != column:
            z[column] += ports[entry] * x[port]
    # Forward, then back.
    for j in range(len(start) - 1):
        _solve_lower(a + BLOCK_SLOTS * start[j], z + BLOCK * j, x + BLOCK * j)
        for block in range(start[j] + 1, start[j + 1]):
            _add_image(z + BLOCK * rows[block], a + BLOCK_SLOTS * block, x + BLOCK * j)
    for j in range(len(start) - 2, -1, -1):
        for block in range(start[j + 1] - 1, start[j], -1):
            _add_transposed_image(z + BLOCK * j, a + BLOCK_SLOTS * block, x + BLOCK * rows[block])
        _solve_upper(a + BLOCK_SLOTS * start[j], z + BLOCK * j, x + BLOCK * j)
    # The ports' reactions.
    for entry in range(len(border)):
        port = border[entry, 0]
        column = border[entry, 1]
        z[port] += ports[entry] * x[column]
