"""The order of elimination, the factor's pattern and the recipe that assembles it: worked out once a topology."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import spilu

from truss.errors import ModelError
from truss.kernels.arrays import KIND, ROW, SLOT, Pattern
from truss.kernels.waves import KINDS

MAX_BYTES = 8e9
BYTES_PER_ENTRY, BYTES_PER_TERM = 200, 100  # with the scratch arrays that build them


def check_memory(size: float, cause: str) -> None:
    if size > MAX_BYTES:
        raise ModelError(f"{cause} would take more memory than the limit of {MAX_BYTES / 1e9:g} GB")


def indices(array: object) -> NDArray:
    return np.ascontiguousarray(array, np.uint32)


def couplings(table: NDArray) -> NDArray:
    """D as rows of (slot, row, column), both triangles."""
    found = [np.empty((0, 3), np.int64)]
    for number, kind in enumerate(KINDS):
        local = {(slot, *pair) for slot, (i, j) in enumerate(kind.couplings) for pair in ((i, j), (j, i))}
        first = table[table[:, KIND] == number][:, None, [SLOT, ROW, ROW]]
        found.append((first + np.array(sorted(local))).reshape(-1, 3))
    return np.concatenate(found)


def elimination_order(table: NDArray, g: sparse.csr_array) -> NDArray:
    """Each column's place in a minimum-degree order, whatever order the joints were listed in."""
    if not g.shape[1]:
        return np.empty(0, int)
    _, i, j = couplings(table).T
    graph = g.T @ sparse.csr_array((np.ones(len(i)), (i, j)), shape=(g.shape[0],) * 2) @ g
    dominant = sparse.csc_array(graph + sparse.diags_array(1 + graph.sum(axis=0)))
    # SciPy has no call for the ordering alone; an incomplete factor that drops everything is the nearest.
    return spilu(dominant, 1, 1, permc_spec="MMD_AT_PLUS_A", options={"SymmetricMode": True}).perm_c


def analyse(table: NDArray, row_start: NDArray, columns: NDArray, unknowns: int) -> Pattern:
    slots, a, b = _terms(table, row_start.astype(np.int64), columns)
    stride = int(columns.max(initial=0)) + 1
    keys = columns[b].astype(np.int64) * stride + columns[a]
    keys[columns[a] >= unknowns] += stride**2  # The ports' entries come after the factor's.
    distinct = np.unique(keys)
    inner, border = np.split(distinct, [np.searchsorted(distinct, stride**2)])

    column_start, rows = _fill_in(inner // stride, inner % stride, unknowns)
    owners = np.repeat(np.arange(unknowns), np.diff(column_start))
    entries = np.searchsorted(np.r_[owners * stride + rows, border], keys)
    by_entry = np.argsort(entries, kind="stable")
    below = np.flatnonzero(rows > owners)
    by_row = below[np.argsort(rows[below], kind="stable")]
    return Pattern(
        column_start=indices(column_start),
        rows=indices(rows),
        update_start=indices(np.searchsorted(rows[by_row], np.arange(unknowns + 1))),
        updates=indices(np.c_[owners[by_row], by_row]),
        border=indices(np.c_[border % stride, border // stride - stride]),
        term_start=indices(np.searchsorted(entries[by_entry], np.arange(len(rows) + len(border) + 1))),
        term_slots=indices(slots[by_entry]),
        term_factors=indices(np.c_[a[by_entry], b[by_entry]]),
    )


def _terms(table: NDArray, row_start: NDArray, columns: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Every product g[a]·D[slot]·g[b] that falls in the lower triangle."""
    slots, i, j = couplings(table).T
    lengths = np.diff(row_start)
    counts = lengths[i] * lengths[j]
    check_memory(BYTES_PER_TERM * counts.sum() / 2, "assembling this many elements")
    owner = np.repeat(np.arange(len(slots), dtype=np.int32), counts)
    a, b = np.divmod(np.arange(counts.sum()) - (np.cumsum(counts) - counts)[owner], lengths[j][owner])
    a += row_start[i][owner]
    b += row_start[j][owner]
    lower = columns[a] >= columns[b]
    return slots[owner[lower]], indices(a[lower]), indices(b[lower])


def _fill_in(columns: NDArray, rows: NDArray, unknowns: int) -> tuple[NDArray, NDArray]:
    """The factor's pattern: eliminating a column hands its other rows on to the first of them."""
    bounds = np.searchsorted(columns, np.arange(unknowns + 1))
    inherited: dict[int, set[int]] = {}
    filled, count = [], 0
    for j in range(unknowns):
        column = sorted(inherited.pop(j, {j}).union(rows[bounds[j] : bounds[j + 1]].tolist()))
        if len(column) > 1:
            inherited.setdefault(column[1], set()).update(column[1:])
        filled.append(np.array(column))
        count += len(column)
        check_memory(BYTES_PER_ENTRY * count, "factorising a frame with so many cross-connections")
    return np.cumsum([0, *map(len, filled)]), np.concatenate([np.empty(0, int), *filled])
