"""The lowest modes of a large mesh, by Lanczos iteration on one slice of the spectrum after another.

Slices keep the cost in proportion to the number of modes, and each step short enough for Ctrl-C. The iteration can
overlook a copy of a repeated root, so a Sturm count checks every slice.
"""

from math import isqrt

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh, splu

from truss.backends.classical.subspace import RESOLVED, Basis, ElasticSubspace, joined

SLICE = 120  # modes
FIRST_SLICE_WORK = 2e8  # Unknowns × modes². The first slice converges fastest, so it may be wider.
SPARE = 4  # Modes beyond those wanted, among which there may be a gap.
REACH = 30  # How many times its shift the ω² of a later slice may be, before they crowd together.
DISTINCT = 1e-5  # The relative gap in ω² that a Sturm count can be trusted in.
LARGEST_SHARE = 0.25  # Of all modes. For more at once, a dense solution is quicker.


def lowest_by_slices(subspace: ElasticSubspace, count: int, most_at_once: int) -> Basis | None:
    """At least `count` elastic modes, or all that have mass. None if a slice would have to be too wide."""
    found = subspace.rigid.take(slice(0))
    shift = 0.0
    asked = min(count, max(SLICE, isqrt(int(FIRST_SLICE_WORK) // subspace.size))) + SPARE
    while asked <= min(most_at_once, LARGEST_SHARE * subspace.size):
        try:
            motions = _above(subspace, shift, asked) if shift else _first(subspace, asked)
        except ArpackError:
            asked *= 2
            continue
        batch = subspace.modes_among(motions, heaviest=1 / found.eigenvalues.min(initial=np.inf))
        batch = batch.take((shift < batch.eigenvalues) & (batch.masses > 0))
        is_last = batch.width < asked
        trusted = batch.width if is_last else _trusted(batch.eigenvalues, shift)
        wanted = count - found.width
        if (is_last or trusted >= wanted) and _none_missed(subspace, found.width, batch.eigenvalues, wanted):
            return joined(found, batch)

        kept, boundary = _last_gap(np.r_[shift, batch.eigenvalues[: trusted + 1]])
        if boundary > shift and subspace.count_below(boundary) == found.width + kept:
            found = joined(found, batch.take(slice(kept)))
            if found.width >= count:
                return found
            shift = boundary
            asked = min(count - found.width, SLICE) + SPARE
        else:
            asked *= 2
    return None


def _first(subspace: ElasticSubspace, count: int) -> NDArray:
    """The modes with the largest μ = 1/ω²."""
    shape = (subspace.size, subspace.size)
    stiffness = subspace.stiffness
    forces = LinearOperator(shape, stiffness.forces, dtype=float) if stiffness.refinements else stiffness.matrix
    momenta = LinearOperator(shape, subspace.momenta, dtype=float)
    flexibility = LinearOperator(shape, stiffness.solve, dtype=float)
    return eigsh(momenta, count, forces, Minv=flexibility, which="LA", v0=_start(subspace))[1]


def _above(subspace: ElasticSubspace, shift: float, count: int) -> NDArray:
    """The modes whose ω² lie next above `shift`. Of ARPACK's shifted forms, this one allows a singular M."""
    shifted = subspace.shifted(shift)
    scale = 1 / np.sqrt(abs(shifted).max(axis=0).toarray().ravel())
    factors = splu(sparse.csc_array(shifted * scale * scale[:, None]))

    def solve(loads: NDArray) -> NDArray:
        whole = np.zeros(len(scale))
        whole[subspace.strained] = loads
        return (scale * factors.solve(scale * whole))[subspace.strained]

    inverse = LinearOperator((subspace.size, subspace.size), solve, dtype=float)
    stiffness = subspace.stiffness.matrix
    return eigsh(stiffness, count, sigma=shift, mode="buckling", OPinv=inverse, which="LA", v0=_start(subspace))[1]


def _start(subspace: ElasticSubspace) -> NDArray:
    return np.random.default_rng(0).standard_normal(subspace.size) / np.sqrt(subspace.stiffness.matrix.diagonal())


def _trusted(eigenvalues: NDArray, shift: float) -> int:
    """How many of a slice's rising eigenvalues lie near enough to its shift to be accurate."""
    highest = REACH * shift if shift else eigenvalues[0] / RESOLVED
    return int(np.sum(eigenvalues <= highest))


def _last_gap(edges: NDArray) -> tuple[int, float]:
    """Of a shift and the eigenvalues above it: how many eigenvalues lie before the last gap, and that gap's middle."""
    gaps = np.flatnonzero(edges[:-1] < (1 - 2 * DISTINCT) * edges[1:])
    if not len(gaps):
        return 0, 0.0
    return int(gaps[-1]), float(edges[gaps[-1]] + edges[gaps[-1] + 1]) / 2


def _none_missed(subspace: ElasticSubspace, earlier: int, eigenvalues: NDArray, wanted: int) -> bool:
    """Whether the first `wanted` of a slice's eigenvalues are the lowest after those of `earlier` slices."""
    if not len(eigenvalues):
        return True
    if len(eigenvalues) < wanted:
        limits = [2 * eigenvalues[-1]]
    else:
        # Not every copy of the last root is needed. Where rounding spoils a count so near it, one beyond it serves.
        last_and_next = eigenvalues[wanted - 1 : wanted + 1]
        limits = [(1 - DISTINCT) * last_and_next[0], (1 + DISTINCT) * last_and_next.mean()]
    return any(subspace.count_below(limit) <= earlier + np.sum(eigenvalues < limit) for limit in limits)
