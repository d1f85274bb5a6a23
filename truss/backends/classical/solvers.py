"""Two ways to solve a mesh's harmonic response: directly, and as a sum of modes."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse.linalg import splu

from truss.backends.classical.eigensolver import EPSILON, Basis, Spectrum, factorise
from truss.backends.classical.excitation import Excitation
from truss.backends.classical.fields import MeshFields
from truss.backends.classical.mesh import Mesh
from truss.backends.exact.solver import as_frequencies
from truss.errors import ModelError

MAX_RESPONSE_ENTRIES = 50_000_000
WORST_ROUNDING = 1e-3


class Solver:
    """Solves one load case of one mesh at any frequencies."""

    def __init__(self, mesh: Mesh, case: str | None) -> None:
        self.mesh, self.excitation = mesh, Excitation(mesh, case)

    def __call__(self, frequencies_hz: ArrayLike) -> MeshFields:
        hertz = checked_frequencies(frequencies_hz)
        if len(hertz) * self.mesh.size > MAX_RESPONSE_ENTRIES:
            raise ModelError(
                f"{len(hertz):,} frequencies of {self.mesh.size:,} coordinates are more than the limit of "
                f"{MAX_RESPONSE_ENTRIES:,} numbers; solve fewer at a time"
            )
        omega = 2 * np.pi * hertz
        values, forces = self._solve(omega, self.excitation.evaluate(self.excitation.forces, omega))
        unbalanced = np.zeros_like(values)
        held = self.mesh.held
        unbalanced[:, held] = self._resistance(omega, values, held) - forces[:, held]
        return MeshFields(self.mesh, hertz, values, unbalanced)

    def _solve(self, omega: NDArray, forces: NDArray) -> tuple[NDArray, NDArray]:
        """The coordinates, and all forces that the mesh's matrices do not account for."""
        raise NotImplementedError

    def _solve_directly(self, omega: NDArray, forces: NDArray) -> NDArray:
        mesh = self.mesh
        matrices = [mesh.restricted(matrix) for matrix in _matrices(mesh)]
        if not omega.all():
            factorise(mesh, matrices[0], "the frame is a mechanism")
        values = self.excitation.evaluate(self.excitation.motions, omega)
        loads = forces[:, mesh.free] - self._resistance(omega, values, mesh.free)
        for row, factors in enumerate(_factors(omega).T):
            terms = [factor * matrix for factor, matrix in zip(factors, matrices, strict=True)]
            try:
                solution = splu(sum(terms[1:], terms[0])).solve(loads[row])
            except RuntimeError:
                raise _resonance(omega[row]) from None
            scale = np.sqrt(sum(abs(term.diagonal()) for term in terms))
            if EPSILON * np.linalg.norm(scale * solution) > WORST_ROUNDING * np.linalg.norm(loads[row] / scale):
                raise _resonance(omega[row])
            values[row, mesh.free] = solution
        return values

    def _resistance(self, omega: NDArray, values: NDArray, rows: NDArray) -> NDArray:
        """Some rows of the dynamic stiffness times `values`."""
        pairs = zip(_factors(omega), _matrices(self.mesh), strict=True)
        return np.sum([factor * (matrix[rows] @ values.T) for factor, matrix in pairs], axis=0).T


class DirectSolver(Solver):
    def _solve(self, omega: NDArray, forces: NDArray) -> tuple[NDArray, NDArray]:
        return self._solve_directly(omega, forces), forces


class ModalSolver(Solver):
    """Sums the given modes. Direct solutions at `anchors_hz` add residual shapes for those that are left out.

    Under base motion the modal ratio acts on the motion relative to the static shape.
    """

    def __init__(self, spectrum: Spectrum, case: str | None, modes: Basis, anchors_hz: ArrayLike = ()) -> None:
        super().__init__(spectrum.mesh, case)
        mesh, loads = self.mesh, self.excitation
        self._motions = {power: _static_shape(spectrum, motion) for power, motion in loads.motions.items()}
        if np.size(anchors_hz):
            omega = 2 * np.pi * np.asarray(anchors_hz) * (1 - 0.02j)  # Off the real axis nothing resonates.
            shapes = self._solve_directly(omega, loads.evaluate(loads.forces, omega))
            shapes = (shapes - loads.evaluate(self._motions, omega))[:, mesh.free]
            modes = spectrum.with_residuals(modes, np.vstack([shapes.real, shapes.imag]).T)
        self.basis = modes
        self._modal_damping = 2 * (mesh.frame.damping.modal_ratio or 0) * np.sqrt(modes.stiffnesses * modes.masses)

        vectors = modes.vectors
        if mesh.has_proportional_damping:
            alpha, beta = mesh.frame.damping.coefficients
            viscous = alpha * modes.masses + beta * modes.stiffnesses + self._modal_damping
            self._reduced = np.array(
                [modes.stiffnesses, mesh.least_loss_factor * modes.stiffnesses, viscous, modes.masses]
            )
        else:
            hysteretic, viscous = (vectors.T @ (mesh.restricted(m) @ vectors) for m in (mesh.hysteretic, mesh.viscous))
            viscous += np.diag(self._modal_damping)
            self._reduced = np.array([np.diag(modes.stiffnesses), hysteretic, viscous, np.diag(modes.masses)])

    def _solve(self, omega: NDArray, forces: NDArray) -> tuple[NDArray, NDArray]:
        mesh, basis = self.mesh, self.basis
        values, loads = self.excitation.evaluate(self._motions, omega), forces[:, mesh.free]
        if self._motions:
            loads = loads - self._resistance(omega, values, mesh.free)
        loads, factors = _times(loads, basis.vectors), _factors(omega).T

        diagonals = self._reduced if self._reduced.ndim == 2 else self._reduced.diagonal(axis1=1, axis2=2)
        receptances = factors @ diagonals
        singular = (abs(receptances) * WORST_ROUNDING <= EPSILON * basis.stiffnesses).any(axis=1)
        if singular.any():
            raise _resonance(omega[singular.argmax()])
        if self._reduced.ndim == 2:
            amplitudes = loads / receptances
        else:
            pairs = zip(factors, loads, strict=True)
            amplitudes = np.array([np.linalg.solve(np.tensordot(row, self._reduced, 1), load) for row, load in pairs])
        values[:, mesh.free] += _times(amplitudes, basis.vectors.T)

        # Modal damping drags on the mass next to a support too, and that share does not pass through it.
        rates = np.divide(self._modal_damping, basis.masses, out=np.zeros_like(basis.masses), where=basis.masses > 0)
        coupling = mesh.mass[mesh.held][:, mesh.free] @ basis.vectors
        forces[:, mesh.held] -= 1j * omega[:, None] * _times(amplitudes * rates, coupling.T)
        return values, forces


def checked_frequencies(frequencies_hz: ArrayLike) -> NDArray:
    hertz = as_frequencies(frequencies_hz)
    if not hertz.size:
        raise ModelError("frequencies_hz is empty")
    return hertz


def _matrices(mesh: Mesh) -> tuple:
    return mesh.stiffness, mesh.hysteretic, mesh.viscous, mesh.mass


def _factors(omega: NDArray) -> NDArray:
    """What multiplies each of the matrices in the dynamic stiffness."""
    return np.array([np.ones_like(omega), 1j * (omega != 0), 1j * omega, -(omega**2)])


def _times(complex_matrix: NDArray, real_matrix: NDArray) -> NDArray:
    parts = np.vstack([complex_matrix.real, complex_matrix.imag]) @ real_matrix
    return parts[: len(complex_matrix)] + 1j * parts[len(complex_matrix) :]


def _resonance(omega: float) -> ModelError:
    return ModelError(
        f"the response at {abs(omega) / (2 * np.pi):.6g} Hz is unbounded: an undamped resonance or mechanism"
    )


def _static_shape(spectrum: Spectrum, motion: NDArray) -> NDArray:
    """All coordinates when the base is moved slowly. A mechanism stays where it is."""
    mesh, shape = spectrum.mesh, motion.copy()
    # The factors are those of K + σM: the modes near σ mend that at once, and iteration mends the rest.
    modes = spectrum.lowest(spectrum.count_below(100 * spectrum.shift) + 1)
    elastic = modes.take(modes.stiffnesses > 0)
    for _ in range(6):
        residual = -(mesh.stiffness @ shape)[mesh.free]
        step = spectrum.factors.solve(residual.real) + 1j * spectrum.factors.solve(residual.imag)
        shape[mesh.free] += step + elastic.vectors @ ((1 / elastic.stiffnesses - 1) * (residual @ elastic.vectors))
    return shape
