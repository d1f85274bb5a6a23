"""The order of elimination, the factor's pattern and the recipe that assembles it, worked out once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.sparse.linalg import spilu

from truss.backends.exact.kernels.arrays import (
    BLOCK,
    BLOCK_SLOTS,
    ENDS_ROW,
    ENDS_SLOT,
    KIND,
    ROW,
    SLOT,
    ZERO_SLOT,
    Pattern,
)
from truss.backends.exact.kernels.elements import KINDS
from truss.backends.exact.kernels.waves import Coupling
from truss.backends.exact.limits import check_memory

# With the scratch arrays that build them.
BYTES_PER_BLOCK = 1400
BYTES_PER_TERM = 100


class Couplings(NamedTuple):
    """The entries of D, in both triangles: the slot that holds each, and its row and column."""

    slots: NDArray
    rows: NDArray
    columns: NDArray


def indices(array: ArrayLike) -> NDArray:
    """Indices as the kernels take them."""
    return np.ascontiguousarray(array, np.uint32)


def couplings_of(waves: NDArray, *, to_assemble: bool) -> Couplings:
    """D for a table of waves. If it is `to_assemble`, a wave appears in its form between its ends if it has one."""
    by_ends = (waves[:, ENDS_SLOT] > 0) & to_assemble
    found = []
    for number, kind in enumerate(KINDS):
        is_kind = waves[:, KIND] == number
        own = [[coupling] for coupling in kind.couplings]
        found.append(_entries(waves[is_kind & by_ends], kind.end_couplings, ENDS_SLOT, ENDS_ROW))
        found.append(_entries(waves[is_kind & ~by_ends], own, SLOT, ROW))
    return Couplings(*np.concatenate(found).T)


def elimination_order(couplings: Couplings, g: sparse.csr_array) -> NDArray:
    """Each column's place in a minimum-degree order, whatever order the joints were listed in."""
    rows, columns = g.shape
    if not columns:
        return np.empty(0, int)
    d = sparse.csr_array((np.ones(len(couplings.rows)), (couplings.rows, couplings.columns)), shape=(rows, rows))
    graph = g.T @ d @ g
    dominant = sparse.csc_array(graph + sparse.diags_array(1 + graph.sum(axis=0)))
    # SciPy has no call for the ordering alone; an incomplete factor that drops everything is the nearest.
    options = {"SymmetricMode": True}
    return spilu(dominant, drop_tol=1, fill_factor=1, permc_spec="MMD_AT_PLUS_A", options=options).perm_c


def analyse(couplings: Couplings, row_start: NDArray, columns: NDArray, padding: NDArray) -> Pattern:
    """The pattern of A and its factor, for G in compressed rows. `padding` is 1 where a block has no unknown."""
    blocks = len(padding)
    slots, a, b = _terms(couplings, row_start, columns)
    row = columns[a]
    column = columns[b]
    entry_of_term = np.empty(len(slots), int)

    # Terms between unknowns fall in the factor's blocks. A block's key orders it by column, and then by row.
    inner = row < BLOCK * blocks
    keys = column[inner] // BLOCK * blocks + row[inner] // BLOCK
    column_start, block_rows = _fill_in(*np.divmod(np.unique(keys), max(blocks, 1)), blocks)
    block_columns = np.repeat(np.arange(blocks), np.diff(column_start))
    block = np.searchsorted(block_columns * blocks + block_rows, keys)
    entry_of_term[inner] = BLOCK_SLOTS * block + BLOCK * (row[inner] % BLOCK) + column[inner] % BLOCK

    # Terms in a port's row fall in the border, which follows the blocks.
    stride = columns.max(initial=0) + 1
    border, place = np.unique(row[~inner] * stride + column[~inner], return_inverse=True)
    entry_of_term[~inner] = BLOCK_SLOTS * len(block_rows) + place

    entries = BLOCK_SLOTS * len(block_rows) + len(border)
    places, extra_entries, extra_start = _pair_up(entry_of_term, BLOCK_SLOTS * column_start, entries)
    pairs = entries + len(extra_entries)
    term_slots = np.full(2 * pairs, ZERO_SLOT, np.uint32)
    term_slots[places] = slots
    term_factors = np.zeros((2 * pairs, 2), np.uint32)
    term_factors[places] = np.c_[a, b]

    below = np.flatnonzero(block_rows > block_columns)
    by_row = below[np.argsort(block_rows[below], kind="stable")]
    return Pattern(
        column_start=indices(column_start),
        rows=indices(block_rows),
        padding=padding,
        update_start=indices(np.searchsorted(block_rows[by_row], np.arange(blocks + 1))),
        updates=indices(np.c_[block_columns[by_row], by_row]),
        border=indices(np.column_stack(np.divmod(border, stride))),
        term_slots=term_slots.reshape(pairs, 2),
        term_factors=term_factors,
        extra_entries=indices(extra_entries),
        extra_start=indices(extra_start),
    )


def _entries(waves: NDArray, groups: Sequence[Sequence[Coupling]], first_slot: int, first_row: int) -> NDArray:
    """Rows of (slot, row, column) for waves of one kind, in which each group of couplings shares a slot."""
    local = set()
    for slot, group in enumerate(groups):
        for i, j in group:
            local |= {(slot, i, j), (slot, j, i)}
    origins = waves[:, None, [first_slot, first_row, first_row]]
    return (origins + np.array(sorted(local), int).reshape(-1, 3)).reshape(-1, 3)


def _terms(couplings: Couplings, row_start: NDArray, columns: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """The slot, a and b of every product g[a]·D[slot]·g[b] that falls in the lower triangle."""
    slots, i, j = couplings
    lengths = np.diff(row_start)
    counts = lengths[i] * lengths[j]
    check_memory(BYTES_PER_TERM * counts.sum() / 2, "assembling this many elements")
    coupling = np.repeat(np.arange(len(slots), dtype=np.int32), counts)
    first_term = np.cumsum(counts) - counts
    a, b = np.divmod(np.arange(counts.sum()) - first_term[coupling], lengths[j][coupling])
    a += row_start[i][coupling]
    b += row_start[j][coupling]
    lower = columns[a] >= columns[b]
    return indices(slots[coupling[lower]]), indices(a[lower]), indices(b[lower])


def _pair_up(entry_of_term: NDArray, first_entries: NDArray, entries: int) -> tuple[NDArray, NDArray, NDArray]:
    """Each term's place among the pairs; the entry of each pair beyond the first `entries`; and `extra_start`.

    `first_entries` has that of each column, and then that of the border.
    """
    order = np.argsort(entry_of_term, kind="stable")
    in_order = entry_of_term[order]
    rank = np.empty_like(order)  # among the terms of the same entry
    rank[order] = np.arange(len(order)) - np.searchsorted(in_order, in_order)
    extra = rank >= 2
    # Within its column, an entry's extra pairs lie apart, so that none waits for the last one's sum.
    column = np.searchsorted(first_entries, entry_of_term[extra], side="right") - 1
    rounds = rank.max(initial=0) // 2 + 1
    stride = max(entries, 1)
    keys, index = np.unique((column * rounds + rank[extra] // 2) * stride + entry_of_term[extra], return_inverse=True)
    pair = entry_of_term.copy()
    pair[extra] = entries + index
    extra_start = np.searchsorted(keys // (rounds * stride), np.arange(len(first_entries) + 1))
    return 2 * pair + rank % 2, keys % stride, extra_start


def _fill_in(columns: NDArray, rows: NDArray, count: int) -> tuple[NDArray, NDArray]:
    """The factor in compressed columns. Eliminating a column hands its other rows on to the first of them."""
    bounds = np.searchsorted(columns, np.arange(count + 1))
    inherited: dict[int, set[int]] = {}
    filled = []
    size = 0
    for j in range(count):
        own = rows[bounds[j] : bounds[j + 1]].tolist()
        column = sorted(inherited.pop(j, {j}).union(own))
        below = column[1:]
        if below:
            inherited.setdefault(below[0], set()).update(below)
        filled.append(np.array(column))
        size += len(column)
        check_memory(BYTES_PER_BLOCK * size, "factorising a frame with so many cross-connections")
    return np.cumsum([0, *map(len, filled)]), np.concatenate([np.empty(0, int), *filled])
