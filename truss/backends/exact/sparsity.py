"""The order of elimination, the factor's pattern and the recipe that assembles it, worked out once."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import spilu

from truss.backends.exact.kernels.arrays import ZERO_SLOT, Pattern
from truss.errors import ModelError

MAX_BYTES = 8e9
BYTES_PER_BLOCK, BYTES_PER_TERM = 1400, 100  # with the scratch arrays that build them


def check_memory(size: float, cause: str) -> None:
    if size > MAX_BYTES:
        raise ModelError(f"{cause} would take more memory than the limit of {MAX_BYTES / 1e9:g} GB")


def indices(array: object) -> NDArray:
    return np.ascontiguousarray(array, np.uint32)


def elimination_order(couplings: NDArray, g: sparse.csr_array) -> NDArray:
    """Each column's place in a minimum-degree order, whatever order the joints were listed in."""
    if not g.shape[1]:
        return np.empty(0, int)
    _, i, j = couplings.T
    graph = g.T @ sparse.csr_array((np.ones(len(i)), (i, j)), shape=(g.shape[0],) * 2) @ g
    dominant = sparse.csc_array(graph + sparse.diags_array(1 + graph.sum(axis=0)))
    # SciPy has no call for the ordering alone; an incomplete factor that drops everything is the nearest.
    return spilu(dominant, 1, 1, permc_spec="MMD_AT_PLUS_A", options={"SymmetricMode": True}).perm_c


def analyse(couplings: NDArray, row_start: NDArray, columns: NDArray, padding: NDArray) -> Pattern:
    """`couplings` is D as rows of (slot, row, column). `padding` (blocks, 3) is 1 where no unknown stands."""
    slots, a, b = _terms(couplings, row_start, columns)
    row, column, blocks, stride = columns[a], columns[b], len(padding), columns.max(initial=0) + 1
    inner = row < 3 * blocks
    keys = column[inner] // 3 * blocks + row[inner] // 3
    column_start, rows = _fill_in(*np.divmod(np.unique(keys), max(blocks, 1)), blocks)
    owners = np.repeat(np.arange(blocks), np.diff(column_start))

    entries = np.empty(len(slots), int)
    entries[inner] = 9 * np.searchsorted(owners * blocks + rows, keys) + 3 * (row[inner] % 3) + column[inner] % 3
    border, place = np.unique(row[~inner] * stride + column[~inner], return_inverse=True)
    entries[~inner] = 9 * len(rows) + place
    places, extra_entries = _pair_up(entries, 9 * len(rows) + len(border))
    terms = np.full((2 * (9 * len(rows) + len(border) + len(extra_entries)), 3), (ZERO_SLOT, 0, 0), np.uint32)
    terms[places] = np.c_[slots, a, b]
    below = np.flatnonzero(rows > owners)
    by_row = below[np.argsort(rows[below], kind="stable")]
    return Pattern(
        column_start=indices(column_start),
        rows=indices(rows),
        padding=padding,
        update_start=indices(np.searchsorted(rows[by_row], np.arange(blocks + 1))),
        updates=indices(np.c_[owners[by_row], by_row]),
        border=indices(np.column_stack(np.divmod(border, stride))),
        term_slots=indices(terms[:, 0]).reshape(-1, 2),
        term_factors=indices(terms[:, 1:]),
        extra_entries=indices(extra_entries),
    )


def _pair_up(entries: NDArray, count: int) -> tuple[NDArray, NDArray]:
    """Each term's place among the pairs, and the entry of each pair beyond the first `count`."""
    order = np.argsort(entries, kind="stable")
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order)) - np.searchsorted(entries[order], entries[order])
    extra = rank >= 2
    # An entry's extra pairs lie apart, so that none waits for the last one's sum.
    keys, index = np.unique(rank[extra] // 2 * count + entries[extra], return_inverse=True)
    pairs = entries.copy()
    pairs[extra] = count + index
    return 2 * pairs + rank % 2, keys % max(count, 1)


def _terms(couplings: NDArray, row_start: NDArray, columns: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Every product g[a]·D[slot]·g[b] that falls in the lower triangle."""
    slots, i, j = couplings.T
    lengths = np.diff(row_start)
    counts = lengths[i] * lengths[j]
    check_memory(BYTES_PER_TERM * counts.sum() / 2, "assembling this many elements")
    owner = np.repeat(np.arange(len(slots), dtype=np.int32), counts)
    a, b = np.divmod(np.arange(counts.sum()) - (np.cumsum(counts) - counts)[owner], lengths[j][owner])
    a += row_start[i][owner]
    b += row_start[j][owner]
    lower = columns[a] >= columns[b]
    return indices(slots[owner[lower]]), indices(a[lower]), indices(b[lower])


def _fill_in(columns: NDArray, rows: NDArray, count: int) -> tuple[NDArray, NDArray]:
    """The factor's pattern: eliminating a column hands its other rows on to the first of them."""
    bounds = np.searchsorted(columns, np.arange(count + 1))
    inherited: dict[int, set[int]] = {}
    filled, size = [], 0
    for j in range(count):
        column = sorted(inherited.pop(j, {j}).union(rows[bounds[j] : bounds[j + 1]].tolist()))
        if len(column) > 1:
            inherited.setdefault(column[1], set()).update(column[1:])
        filled.append(np.array(column))
        size += len(column)
        check_memory(BYTES_PER_BLOCK * size, "factorising a frame with so many cross-connections")
    return np.cumsum([0, *map(len, filled)]), np.concatenate([np.empty(0, int), *filled])
