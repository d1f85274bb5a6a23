"""Sparse LDLᵀ of complex symmetric equations, without pivoting, for eight frequencies at once.

Unknowns come in threes, such as a joint's translations, so the factor is made of dense 3 × 3 blocks stored by
rows. A block on the diagonal holds the pivots' reciprocals, and its part of L below them. The loops over a block
run at compile time, so each traced function becomes straight-line code.
"""

from collections.abc import Sequence

from numpy.typing import NDArray

from truss.backends.exact.kernels.arrays import BLOCK, BLOCK_SLOTS, PIVOT, PIVOT_SIZE, PIVOT_SLOTS, Pattern
from truss.backends.exact.kernels.compiler import LANES, NOTHING, Lanes, Slots, kernel, traced
from truss.backends.exact.kernels.lanes import clear, lanes, larger, size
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
    """value − Σ a·b over the shorter of the two, written so that every product fuses with a subtraction."""
    real = value.real
    imag = value.imag
    for x, y in zip(a, b, strict=False):
        real = real - x.real * y.real + x.imag * y.imag
        imag = imag - x.real * y.imag - x.imag * y.real
    return real + 1j * imag


def _forward(diagonal: Slots, b: Sequence[Number]) -> list[Number]:
    """Solve L·y = b within a block on the diagonal."""
    y: list[Number] = []
    for i in THREE:
        y.append(_minus_dot(b[i], _row(diagonal, i), y))
    return y


@traced(NOTHING)
def _update_diagonal(diagonal: Slots, pivots: Slots, lower: Slots, earlier_pivots: Slots, scaled: Slots) -> None:
    """Subtract L·D·Lᵀ, and leave L·D in `scaled`."""
    d = [earlier_pivots[PIVOT_SLOTS * m + PIVOT] for m in THREE]
    ld = []
    for i in THREE:
        row = _row(lower, i)
        ld.append([row[m] * d[m] for m in THREE])
        for m in THREE:
            scaled[_at(i, m)] = ld[i][m]
        for j in range(i):
            diagonal[_at(i, j)] = _minus_dot(diagonal[_at(i, j)], row, ld[j])
        changes = [row[m] * ld[i][m] for m in THREE]
        diagonal[_at(i, i)] -= sum(changes)
        pivots[PIVOT_SLOTS * i + PIVOT_SIZE] += sum(map(size, changes))


@traced(NOTHING)
def _subtract_product(target: Slots, lower: Slots, scaled: Slots) -> None:
    """target −= lower·scaledᵀ."""
    ld = [_row(scaled, j) for j in THREE]
    for i in THREE:
        row = _row(lower, i)
        for j in THREE:
            target[_at(i, j)] = _minus_dot(target[_at(i, j)], row, ld[j])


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


@traced(NOTHING)
def _divide(block: Slots, diagonal: Slots) -> None:
    """Turn a block below a factorised diagonal into its part of L."""
    for i in THREE:
        for j, value in enumerate(_forward(diagonal, _row(block, i))):
            block[_at(i, j)] = value * diagonal[_at(j, j)]


@traced(NOTHING)
def _solve_lower(diagonal: Slots, z: Slots, x: Slots) -> None:
    """z = L⁻¹·z and x = −D⁻¹·z."""
    for i, value in enumerate(_forward(diagonal, _vector(z))):
        x[i] = -value * diagonal[_at(i, i)]
        z[i] = value


@traced(NOTHING)
def _solve_upper(diagonal: Slots, x: Slots) -> None:
    """x = L⁻ᵀ·x."""
    for i in reversed(range(BLOCK - 1)):
        later = range(i + 1, BLOCK)
        x[i] = _minus_dot(x[i], [diagonal[_at(j, i)] for j in later], [x[j] for j in later])


@traced(NOTHING)
def _subtract_image(target: Slots, block: Slots, vector: Slots) -> None:
    """target −= block·vector."""
    values = _vector(vector)
    for i in THREE:
        target[i] = _minus_dot(target[i], _row(block, i), values)


@traced(NOTHING)
def _subtract_transposed_image(target: Slots, block: Slots, vector: Slots) -> None:
    """target −= blockᵀ·vector."""
    values = _vector(vector)
    for j in THREE:
        target[j] = _minus_dot(target[j], [block[_at(i, j)] for i in THREE], values)


@kernel
def assemble(term_slots: NDArray, extra_entries: NDArray, weights: NDArray, d: Slots, a: Slots) -> None:
    """A = Gᵀ·D·G. Terms come in pairs, since loops of a fixed length run far faster than many short ones."""
    entries = len(term_slots) - len(extra_entries)
    for i in range(entries):
        a[i] = weights[2 * i] * d[term_slots[i, 0]] + weights[2 * i + 1] * d[term_slots[i, 1]]
    for i in range(entries, len(term_slots)):
        entry = extra_entries[i - entries]
        a[entry] += weights[2 * i] * d[term_slots[i, 0]] + weights[2 * i + 1] * d[term_slots[i, 1]]


@kernel
def factorise(pattern: Pattern, position: NDArray, stop: NDArray, a: Slots, pivots: Slots) -> Lanes:
    """Factorise `a` in place, one column of blocks at a time, unless another thread sets `stop`.

    Returns the largest ratio of all that went into a pivot to the pivot itself: the digits lost to cancellation.
    """
    start = pattern.column_start
    rows = pattern.rows
    spare = a + (BLOCK_SLOTS * len(rows) + len(pattern.border))
    worst = lanes(0.0)
    for j in range(len(start) - 1):
        if stop[0]:
            break
        diagonal = a + BLOCK_SLOTS * start[j]
        own_pivots = pivots + PIVOT_SLOTS_A_BLOCK * j
        clear(own_pivots, PIVOT_SLOTS_A_BLOCK)
        for block in range(start[j] + 1, start[j + 1]):
            position[rows[block]] = block
        for update in range(pattern.update_start[j], pattern.update_start[j + 1]):
            earlier = pattern.updates[update, 0]
            first = pattern.updates[update, 1]
            earlier_pivots = pivots + PIVOT_SLOTS_A_BLOCK * earlier
            _update_diagonal(diagonal, own_pivots, a + BLOCK_SLOTS * first, earlier_pivots, spare)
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
            _subtract_image(z + BLOCK * rows[block], a + BLOCK_SLOTS * block, z + BLOCK * j)
    for j in range(len(start) - 2, -1, -1):
        for block in range(start[j + 1] - 1, start[j], -1):
            _subtract_transposed_image(x + BLOCK * j, a + BLOCK_SLOTS * block, x + BLOCK * rows[block])
        _solve_upper(a + BLOCK_SLOTS * start[j], x + BLOCK * j)
    # The ports' reactions.
    for entry in range(len(border)):
        port = border[entry, 0]
        column = border[entry, 1]
        z[port] += ports[entry] * x[column]
