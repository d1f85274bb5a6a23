"""The natural modes of a mesh, and the residual shapes that stand in for those that a sum leaves out."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from truss.backends.classical import refusals
from truss.backends.classical.algebra import times
from truss.backends.classical.equations import WORST_MASS_ROUNDING, Harmonics, MeshEquations
from truss.backends.classical.lanczos import LARGEST_SHARE, SPARE, lowest_by_slices
from truss.backends.classical.subspace import Basis, ElasticSubspace, joined
from truss.errors import ModelError

DENSE_SIZE = 500  # Up to this many unknowns, all modes cost less than a few by iteration.
LARGEST_DENSE_SIZE = 1_200  # Ctrl-C cannot stop a dense solution, so it must stay short.
MAX_VECTOR_ENTRIES = 25_000_000
SAME_ROOT = 1e-6  # The relative difference in ω² within which modes are copies of one root.
NOTHING_NEW = 1e-11  # The share of a shape that rounding leaves when the modes can make all of it.
ORTHOGONAL = 1e-6  # The cosine from which one more projection leaves only rounding.
MAX_PROJECTIONS = 6


def check_mode_count(count: int, unknowns: int) -> None:
    """Raise `ModelError` if that many modes would take too much memory."""
    if count * unknowns > MAX_VECTOR_ENTRIES:
        raise ModelError(f"{count:,} modes of {unknowns:,} unknowns pass the limit of {MAX_VECTOR_ENTRIES:,} numbers")


class EigenSolver:
    """Finds the undamped modes of some `equations`. Raises `ModelError` for a mechanism with no mass."""

    def __init__(self, equations: MeshEquations) -> None:
        self.equations = equations
        self.size = equations.unknowns
        self._subspace = ElasticSubspace(equations)

    @property
    def dragged(self) -> Basis:
        """The motions that only dashpots resist. They are no modes, but a sum of modes needs them."""
        return self._subspace.dragged

    def count_below(self, eigenvalue: float) -> int:
        """How many modes have a smaller ω², or are at zero."""
        return self._subspace.rigid.width + (self._subspace.count_below(eigenvalue) if eigenvalue else 0)

    def complete(self) -> Basis:
        """Every mode, and then the elastic motions that have no mass. For small meshes."""
        return joined(self._subspace.rigid, self._all_elastic)

    def lowest(self, count: int) -> Basis:
        """The lowest `count` modes, or all if there are fewer."""
        count = min(count, self.size)
        check_mode_count(count, self.size)
        rigid = self._subspace.rigid
        modes = joined(rigid, self._elastic(count - rigid.width)) if count > rigid.width else rigid
        lowest = modes.take(np.flatnonzero(modes.masses > 0)[:count])
        # A motion counts as massless within rounding. That must not be enough to hide a mode among these.
        massless = modes.take(modes.masses == 0)
        hidden_masses = self.equations.mass_rounding(massless.vectors)
        if np.any(lowest.eigenvalues.max(initial=0) * hidden_masses > massless.stiffnesses):
            raise refusals.swamped(self.equations.mesh.frame, "the modes")
        return lowest

    def lowest_whole(self, count: int) -> Basis:
        """The lowest modes with every copy of the last root, since a few of them would be arbitrary."""
        modes = self.lowest(count)
        whole = self.count_below((1 + SAME_ROOT) * modes.eigenvalues.max(initial=0))
        return self.lowest(whole) if whole > count else modes

    def balanced(self, modes: Basis) -> Basis:
        """The same modes, with the right forces in their stiffest parts."""
        equations = self.equations
        if not equations.has_rigid_parts:
            return modes
        motions = np.pad(modes.vectors, ((0, equations.coordinates.size - self.size), (0, 0)))
        harmonics = Harmonics.undamped(np.sqrt(modes.eigenvalues))
        equations.balance_rigid_parts(harmonics, np.zeros_like(modes.vectors), motions)
        return modes._replace(vectors=motions[: self.size])

    def normalised(self, modes: Basis) -> NDArray:
        """Their vectors at unit mass. On a fine mesh, rounding has left them slightly short of orthogonal."""
        if np.any(self.equations.mass_rounding(modes.vectors) > WORST_MASS_ROUNDING * modes.masses):
            raise refusals.swamped(self.equations.mesh.frame, "the modes")
        factor = np.linalg.cholesky(times(modes.vectors.T, self._subspace.mass @ modes.vectors))
        return times(modes.vectors, linalg.solve_triangular(factor, np.eye(modes.width), lower=True).T)

    def with_residuals(self, modes: Basis, shapes: NDArray) -> Basis:
        """Add, as pseudo-modes, the parts of the columns of `shapes` that the lowest `modes` cannot make."""
        subspace = self._subspace
        elastic = modes.take(modes.stiffnesses > 0)
        known = elastic.vectors[subspace.strained] / np.sqrt(elastic.stiffnesses)
        extra = self._new_directions(known, shapes[subspace.strained])
        if not extra.size:
            return modes
        _, mixes = linalg.eigh(times(extra.T, subspace.momenta(extra)))
        heaviest = 1 / elastic.eigenvalues.min(initial=np.inf)
        return joined(modes, subspace.modes_among(times(extra, mixes), heaviest))

    def _new_directions(self, known: NDArray, shapes: NDArray) -> NDArray:
        """Columns that are orthonormal in K, to each other and to `known`, and complete the span of `shapes`."""
        count = known.shape[1]
        directions = np.empty((count + shapes.shape[1], len(known)))
        directions[:count] = known.T
        for shape in shapes.T:
            direction = self._new_direction(directions[:count], shape)
            if direction is not None:
                directions[count] = direction
                count += 1
        return directions[known.shape[1] : count].T

    def _new_direction(self, directions: NDArray, shape: NDArray) -> NDArray | None:
        """What the rows of `directions` leave of a shape, at unit length in K; or None if that is rounding error."""
        stiffness = self._subspace.stiffness
        least_energy = NOTHING_NEW**2 * (shape @ stiffness.forces(shape))
        for _ in range(MAX_PROJECTIONS):  # One is not enough when most of the shape cancels.
            forces = stiffness.forces(shape)
            energy = shape @ forces
            if energy <= least_energy:
                break
            shares = directions @ forces
            shape = shape - shares @ directions
            if shares @ shares <= ORTHOGONAL**2 * energy:
                return shape / np.sqrt(energy)
        return None

    def _elastic(self, count: int) -> Basis:
        size = self._subspace.size
        is_many = count + SPARE > LARGEST_SHARE * size
        if size <= DENSE_SIZE or (is_many and size <= LARGEST_DENSE_SIZE):
            return self._all_elastic
        modes = lowest_by_slices(self._subspace, count, most_at_once=MAX_VECTOR_ENTRIES // size)
        return self._all_elastic if modes is None else modes

    @cached_property
    def _all_elastic(self) -> Basis:
        check_mode_count(self._subspace.size, self._subspace.size)
        return self._subspace.all_modes()
