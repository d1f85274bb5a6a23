"""Classical finite elements on a mesh that the user chooses."""

import warnings
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from truss.backends.classical.eigensolver import DENSE_SIZE, Spectrum
from truss.backends.classical.fields import MeshFields
from truss.backends.classical.mesh import Division, Mesh, Unknown
from truss.backends.classical.solvers import DirectSolver, ModalSolver, Solver
from truss.errors import ModelError
from truss.model.frame import Frame


class MeshModel:
    """A frame as cubic consistent-mass elements.

    `elements` is their number in every member, or a mapping from some members to their number or to the
    fractions at which they meet; the other members then get one. `bubbles` adds that many interior
    polynomials to each element's stretch, twist, bending and shear; each adds 2 to the order of accuracy.
    """

    def __init__(self, frame: Frame, elements: Division = 8, bubbles: int = 0) -> None:
        self.frame, self._mesh = frame, Mesh(frame, elements, bubbles)

    @property
    def unknowns(self) -> list[Unknown]:
        """What each row and column of the matrices stands for."""
        return self._mesh.unknowns

    @property
    def stiffness(self) -> sparse.csc_array:
        return self._mesh.restricted(self._mesh.stiffness)

    @property
    def mass(self) -> sparse.csc_array:
        return self._mesh.restricted(self._mesh.mass)

    @property
    def viscous_damping(self) -> sparse.csc_array:
        """C, from Rayleigh damping and dashpots."""
        return self._mesh.restricted(self._mesh.viscous)

    @property
    def hysteretic_damping(self) -> sparse.csc_array:
        """The imaginary part of the stiffness, from loss factors."""
        return self._mesh.restricted(self._mesh.hysteretic)

    def mode_fields(self, count: int) -> MeshFields:
        """The lowest modes, normalised to unit mass."""
        if count < 1:
            raise ModelError(f"count must be 1 or more, not {count}")
        mesh, modes = self._mesh, self._spectrum.lowest(count)
        modes = modes.take(modes.masses > 0)
        if len(modes.masses) < count:
            warnings.warn(f"only {len(modes.masses)} modes exist on this mesh, not {count}", stacklevel=4)
        modes = modes.take(np.argsort(modes.stiffnesses / modes.masses, kind="stable"))
        eigenvalues, values = modes.stiffnesses / modes.masses, np.zeros((mesh.size, len(modes.masses)))
        # On a fine mesh, rounding leaves the modes slightly short of orthogonal in mass.
        products = np.linalg.cholesky(modes.vectors.T @ (self._spectrum.mass @ modes.vectors))
        values[mesh.free] = np.linalg.solve(products, modes.vectors.T).T
        unbalanced = mesh.stiffness @ values - eigenvalues * (mesh.mass @ values)
        return MeshFields(mesh, np.sqrt(eigenvalues) / (2 * np.pi), values.T, unbalanced.T)

    def harmonic_fields(self, frequencies_hz: ArrayLike, case: str | None = None) -> MeshFields:
        """Solved directly at each frequency or, if the damping has a modal ratio, by the mesh's modes."""
        solver = self._modal_solver(case) if self.frame.damping.modal_ratio else DirectSolver(self._mesh, case)
        return solver(frequencies_hz)

    def static_fields(self, case: str | None = None) -> MeshFields:
        response = DirectSolver(self._mesh, case)([0.0])
        return MeshFields(self._mesh, np.zeros(1), response.values.real, response.unbalanced.real)

    def sweeper(self, case: str | None = None) -> Solver:
        """A function of frequencies with the results of `harmonic_fields`, quicker for many frequencies."""
        by_modes = self._mesh.has_proportional_damping and len(self._mesh.free) <= DENSE_SIZE
        return (
            self._modal_solver(case) if by_modes or self.frame.damping.modal_ratio else DirectSolver(self._mesh, case)
        )

    def _modal_solver(self, case: str | None) -> ModalSolver:
        spectrum, told = self._spectrum, self.frame.damping.modes
        return ModalSolver(spectrum, case, spectrum.lowest_whole(told) if told else spectrum.lowest(spectrum.size))

    @cached_property
    def _spectrum(self) -> Spectrum:
        return Spectrum(self._mesh)
