"""Sparse LDLᵀ of complex symmetric equations, without pivoting, for eight frequencies at once.

Unknowns come in threes, such as a joint's translations, so the factor is made of dense 3 × 3 blocks stored by
rows. A block on the diagonal holds the pivots' reciprocals, and its part of L below them.
"""

from typing import Any

from numba import types
from numpy.typing import NDArray

from truss.backends.exact.kernels import kernel
from truss.backends.exact.kernels.arrays import Pattern
from truss.backends.exact.kernels.lanes import LANES, clear, lanes, larger, size, traced

THREE = range(3)


def _minus_dot(value: Any, a: Any, b: Any) -> Any:
    """value − Σ a·b, written so that every product fuses with a subtraction."""
    real, imag = value.real, value.imag
    for x, y in zip(a, b, strict=False):
        real, imag = real - x.real * y.real + x.imag * y.imag, imag - x.real * y.imag - x.imag * y.real
    return real + 1j * imag


def _row(block: Any, i: int) -> list[Any]:
    return [block[3 * i + j] for j in THREE]


def _forward(diagonal: Any, b: list[Any]) -> list[Any]:
    y: list[Any] = []
    for i in THREE:
        y.append(_minus_dot(b[i], _row(diagonal, i), y))
    return y


@traced(types.void)
def _update_diagonal(diagonal: Any, pivots: Any, lower: Any, earlier_pivots: Any, scaled: Any) -> None:
    """Subtract L·D·Lᵀ, and leave L·D in `scaled`."""
    d = [earlier_pivots[2 * m + 1] for m in THREE]
    ld = []
    for i in THREE:
        row = _row(lower, i)
        ld.append([row[m] * d[m] for m in THREE])
        for m in THREE:
            scaled[3 * i + m] = ld[i][m]
        for j in range(i):
            diagonal[3 * i + j] = _minus_dot(diagonal[3 * i + j], row, ld[j])
        changes = [row[m] * ld[i][m] for m in THREE]
        diagonal[4 * i] -= sum(changes)
        pivots[2 * i] += sum(map(size, changes))


@traced(types.void)
def _subtract_product(target: Any, lower: Any, scaled: Any) -> None:
    ld = [_row(scaled, j) for j in THREE]
    for i in THREE:
        row = _row(lower, i)
        for j in THREE:
            target[3 * i + j] = _minus_dot(target[3 * i + j], row, ld[j])


@traced(LANES)
def _factorise_diagonal(diagonal: Any, pivots: Any, padding: Any) -> Any:
    worst = 0.0
    for i in THREE:
        ld = _forward(diagonal, _row(diagonal, i))[:i]
        changes = [ld[j] * (ld[j] * diagonal[4 * j]) for j in range(i)]
        pivot = diagonal[4 * i] + padding[i] - sum(changes)
        grown, reciprocal = pivots[2 * i].real + sum(map(size, [pivot, *changes])), 1 / pivot
        for j in range(i):
            diagonal[3 * i + j] = ld[j] * diagonal[4 * j]
        diagonal[4 * i], pivots[2 * i], pivots[2 * i + 1] = reciprocal, grown, pivot
        worst = (grown * size(reciprocal)).maximum(worst)
    return worst


@traced(types.void)
def _divide(block: Any, diagonal: Any) -> None:
    for i in THREE:
        for j, value in enumerate(_forward(diagonal, _row(block, i))):
            block[3 * i + j] = value * diagonal[4 * j]


@traced(types.void)
def _solve_lower(diagonal: Any, z: Any, x: Any) -> None:
    for i, value in enumerate(_forward(diagonal, _row(z, 0))):
        z[i], x[i] = value, -value * diagonal[4 * i]


@traced(types.void)
def _solve_upper(diagonal: Any, x: Any) -> None:
    for i in (1, 0):
        later = range(i + 1, 3)
        x[i] = _minus_dot(x[i], [diagonal[3 * j + i] for j in later], [x[j] for j in later])


@traced(types.void)
def _subtract_image(target: Any, block: Any, vector: Any) -> None:
    v = _row(vector, 0)
    for i in THREE:
        target[i] = _minus_dot(target[i], _row(block, i), v)


@traced(types.void)
def _subtract_transposed_image(target: Any, block: Any, vector: Any) -> None:
    v = _row(vector, 0)
    for j in THREE:
        target[j] = _minus_dot(target[j], [block[3 * i + j] for i in THREE], v)


@kernel
def assemble(slots: NDArray, extra_entries: NDArray, weights: NDArray, d: Any, a: Any) -> None:
    """Terms come in pairs, since loops of a fixed length run far faster than many short ones."""
    entries = len(slots) - len(extra_entries)
    for i in range(entries):
        a[i] = weights[2 * i] * d[slots[i, 0]] + weights[2 * i + 1] * d[slots[i, 1]]
    for i in range(entries, len(slots)):
        a[extra_entries[i - entries]] += weights[2 * i] * d[slots[i, 0]] + weights[2 * i + 1] * d[slots[i, 1]]


@kernel
def factorise(pattern: Pattern, position: NDArray, a: Any, pivots: Any) -> Any:
    """Factorise `a` in place, one column of blocks at a time.

    `pivots` gets the size of all that went into each pivot, and the pivot itself. Returns the largest ratio
    of the two: the digits lost to cancellation.
    """
    start, rows = pattern.column_start, pattern.rows
    scaled, worst = a + (9 * len(rows) + len(pattern.border)), lanes(0.0)
    for j in range(len(start) - 1):
        diagonal, own = a + 9 * start[j], pivots + 6 * j
        clear(own, 6)
        for block in range(start[j] + 1, start[j + 1]):
            position[rows[block]] = block
        for update in range(pattern.update_start[j], pattern.update_start[j + 1]):
            k, first = pattern.updates[update, 0], pattern.updates[update, 1]
            _update_diagonal(diagonal, own, a + 9 * first, pivots + 6 * k, scaled)
            for block in range(first + 1, start[k + 1]):
                _subtract_product(a + 9 * position[rows[block]], a + 9 * block, scaled)
        worst = larger(worst, _factorise_diagonal(diagonal, own, pattern.padding[j]))
        for block in range(start[j] + 1, start[j + 1]):
            _divide(a + 9 * block, diagonal)
    return worst


@kernel
def solve(pattern: Pattern, a: Any, x: Any, z: Any) -> None:
    """Find the unknowns in `x`, given its ports, so that z + A·x vanishes; `z` gets that sum at ports."""
    start, rows, border = pattern.column_start, pattern.rows, pattern.border
    ports = a + 9 * len(rows)
    for entry in range(len(border)):
        if border[entry, 0] != border[entry, 1]:
            z[border[entry, 1]] += ports[entry] * x[border[entry, 0]]
    for j in range(len(start) - 1):
        _solve_lower(a + 9 * start[j], z + 3 * j, x + 3 * j)
        for block in range(start[j] + 1, start[j + 1]):
            _subtract_image(z + 3 * rows[block], a + 9 * block, z + 3 * j)
    for j in range(len(start) - 2, -1, -1):
        for block in range(start[j + 1] - 1, start[j], -1):
            _subtract_transposed_image(x + 3 * j, a + 9 * block, x + 3 * rows[block])
        _solve_upper(a + 9 * start[j], x + 3 * j)
    for entry in range(len(border)):
        z[border[entry, 0]] += ports[entry] * x[border[entry, 1]]
