"""The eigenproblem of a mesh.

It is solved as Mx = μ(K + σM)x, whose right-hand matrix is positive definite even for a free frame, and in
which a massless motion is simply μ = 0.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator, SuperLU, eigsh, splu

from truss.backends.classical.mesh import Mesh
from truss.errors import ModelError

EPSILON = float(np.finfo(float).eps)
SMALLEST_PIVOT = 1e-12  # As a share of its diagonal entry.
DENSE_SIZE = 500
MAX_VECTOR_ENTRIES = 25_000_000


class Basis(NamedTuple):
    """Columns of motions that make K and M diagonal, with those diagonals."""

    vectors: NDArray
    stiffnesses: NDArray
    masses: NDArray

    def take(self, which: NDArray | slice) -> "Basis":
        return Basis(self.vectors[:, which], self.stiffnesses[which], self.masses[which])


def _symmetric_lu(matrix: sparse.sparray) -> SuperLU:
    """Pivots stay on the diagonal, so U's diagonal is the D of LDLᵀ."""
    return splu(
        sparse.csc_array(matrix), permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}
    )


def factorise(mesh: Mesh, matrix: sparse.sparray, fault: str) -> SuperLU:
    """Factorise a matrix that should be positive definite, or name a motion for which it is not."""
    diagonal = matrix.diagonal()
    shares = diagonal
    if diagonal.all():
        # A nudge at the level of rounding turns an exactly zero pivot into a small one that can be found.
        factors = _symmetric_lu(matrix + sparse.diags_array(2 * EPSILON * diagonal))
        shares = factors.U.diagonal()[factors.perm_c] / diagonal
        if shares.min(initial=1) > SMALLEST_PIVOT:
            return factors
    raise ModelError(f"{fault}, or so nearly that it cannot be solved: {mesh.unknowns[shares.argmin()]} moves freely")


class Spectrum:
    def __init__(self, mesh: Mesh) -> None:
        self.mesh, self.size = mesh, len(mesh.free)
        self.stiffness, self.mass = mesh.restricted(mesh.stiffness), mesh.restricted(mesh.mass)
        # The shift stands well above the rounding error of a rigid-body eigenvalue.
        elements = mesh.elements
        ends = np.arange(mesh.frame.dimension)
        scale = elements.stiffness[:, ends, ends].sum() + sum(spring.stiffness for spring in mesh.frame.springs)
        share = 1e-6 if self.size <= DENSE_SIZE else 1e-9
        self.shift = share * scale / mesh.frame.total_mass if scale and mesh.frame.total_mass else 1.0
        self.shifted = self.stiffness + self.shift * self.mass

    @cached_property
    def factors(self) -> SuperLU:
        return factorise(self.mesh, self.shifted, "a part without mass is a mechanism")

    def count_below(self, eigenvalue: float) -> int:
        """The Sturm count: how many modes have a smaller ω²."""
        pivots = _symmetric_lu(self.stiffness - eigenvalue * self.mass).U.diagonal()
        return int(np.sum(pivots < 0))

    def lowest(self, count: int) -> Basis:
        """The lowest `count` modes, massless ones last, each of unit length in K + σM."""
        count = min(count, self.size)
        if count * self.size > MAX_VECTOR_ENTRIES:
            raise ModelError(
                f"{count:,} modes of {self.size:,} unknowns pass the limit of {MAX_VECTOR_ENTRIES:,} numbers"
            )
        inverse = LinearOperator(self.shifted.shape, self.factors.solve, dtype=float)
        asked = count + 4
        while self.size > DENSE_SIZE and 4 * asked < self.size:
            start = np.random.default_rng(0).standard_normal(self.size)
            flexibilities, vectors = eigsh(self.mass, asked, self.shifted, Minv=inverse, which="LA", v0=start)
            modes = self._basis(flexibilities, vectors).take(slice(count))
            if self._none_missed(modes):
                return modes
            asked *= 2
        return self._basis(*linalg.eigh(self.mass.toarray(), self.shifted.toarray())).take(slice(count))

    def lowest_whole(self, count: int) -> Basis:
        """The lowest modes with every copy of the last root, since a few of them would be arbitrary."""
        modes = self.lowest(count)
        modes = modes.take(modes.masses > 0)
        last = (modes.stiffnesses / modes.masses).max(initial=0)
        whole = self.count_below((1 + 1e-6) * last + 1e-4 * self.shift)
        return self.lowest(whole) if whole > count else modes

    def with_residuals(self, modes: Basis, shapes: NDArray) -> Basis:
        """Add, as pseudo-modes, the parts of the columns of `shapes` that the modes cannot make."""
        known = modes.vectors
        for vector in shapes.T:
            length = self._length(vector)
            for _ in range(2):  # Once is not enough when most of the vector cancels.
                vector = vector - known @ (known.T @ (self.shifted @ vector))
            if self._length(vector) > 1e-11 * length:
                known = np.column_stack([known, vector / self._length(vector)])
        extra = known[:, len(modes.masses) :]
        flexibilities, mixes = linalg.eigh(extra.T @ (self.mass @ extra), extra.T @ (self.shifted @ extra))
        residuals = self._basis(flexibilities, extra @ mixes, modes.masses.max(initial=0))
        return Basis(*(np.concatenate(pair, axis=-1) for pair in zip(modes, residuals, strict=True)))

    def _length(self, vector: NDArray) -> float:
        return float(np.sqrt(abs(vector @ (self.shifted @ vector))))

    def _basis(self, flexibilities: NDArray, vectors: NDArray, largest: float = 0.0) -> Basis:
        """In order of frequency, with exact zeros for rigid and for massless motions."""
        vectors = vectors[:, np.argsort(-flexibilities, kind="stable")]
        stiffnesses, masses = (np.sum(vectors * (matrix @ vectors), axis=0) for matrix in (self.stiffness, self.mass))
        rigid = stiffnesses < 8 * EPSILON * (self.stiffness.diagonal() @ vectors**2)
        massless = masses < 8 * EPSILON * masses.max(initial=largest)
        return Basis(vectors, np.where(rigid, 0, stiffnesses), np.where(massless, 0, masses))

    def _none_missed(self, modes: Basis) -> bool:
        """Lanczos iteration can overlook a copy of a repeated root."""
        finite = modes.take(modes.masses > 0)
        eigenvalues = finite.stiffnesses / finite.masses
        just_below = (1 - 1e-5) * eigenvalues.max(initial=0)
        return not just_below or self.count_below(just_below) <= np.sum(eigenvalues < just_below)
