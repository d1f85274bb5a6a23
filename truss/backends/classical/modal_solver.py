"""The response of one mesh as a sum of modes."""

from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from truss.backends.classical import refusals
from truss.backends.classical.algebra import EPSILON, times
from truss.backends.classical.eigensolver import DENSE_SIZE, EigenSolver
from truss.backends.classical.equations import ACCEPTED, WORST_MASS_ROUNDING, Harmonics, MeshEquations
from truss.backends.classical.excitation import evaluate
from truss.backends.classical.fields import MeshFields, ModalDrag
from truss.backends.classical.solvers import MeshSolver
from truss.backends.classical.subspace import Basis, joined
from truss.errors import ModelError

REACH = 2.0  # The sum holds at least the modes up to this many times the highest frequency.
SPARE_MODES = 8
GROWTH = 1.6  # Of the number of modes, from one level of refinement to the next.
FEWEST_ANCHORS = 8
OFF_AXIS = 1 - 0.02j  # Nothing resonates at a frequency times this.
SINGULAR = 1e-10  # The share of its stiffness that is left of a mode's dynamic stiffness at resonance.
MAX_COUPLED_MODES = 2_000
MAX_COUPLED_WORK = 3e12  # Frequencies times the cube of the number of coupled modes: a few minutes.


class ModeChoice(NamedTuple):
    """The `modes` to sum, and the circular frequencies at which direct solutions add shapes for all the others."""

    modes: Basis
    anchors: NDArray


def mode_count(in_reach: int, level: int) -> int:
    """How many modes a sum takes at a level of refinement, if `in_reach` lie near its frequencies."""
    return ceil((in_reach + SPARE_MODES) * GROWTH**level)


def choose_modes(eigensolver: EigenSolver, highest_hz: float, level: int) -> ModeChoice:
    """What the frame's damping asks for; or all modes of a small mesh; or else enough for these frequencies."""
    mesh = eigensolver.equations.mesh
    is_coupled = mesh.uniform_loss_factor is None
    if mesh.frame.damping.modes:
        return ModeChoice(eigensolver.balanced(eigensolver.lowest_whole(mesh.frame.damping.modes)), np.empty(0))
    if not is_coupled and eigensolver.size <= DENSE_SIZE:
        return ModeChoice(eigensolver.complete(), np.empty(0))

    top = 2 * np.pi * highest_hz
    in_reach = eigensolver.count_below((REACH * top) ** 2)
    modes = eigensolver.lowest(mode_count(in_reach, level))
    # The other modes' share is smooth in frequency, unless local damping ties it to each resonance.
    count = FEWEST_ANCHORS + 2 * level + (in_reach if is_coupled else 0)
    chebyshev_points = np.sin(np.pi / 2 * (np.arange(count) + 0.5) / count)
    return ModeChoice(modes, OFF_AXIS * top * chebyshev_points if top else np.zeros(1))


class ModalSolver(MeshSolver):
    """Sums the chosen modes. Under base motion, the modal ratio acts on the motion relative to the static shape."""

    def __init__(self, eigensolver: EigenSolver, case: str, choice: ModeChoice) -> None:
        super().__init__(eigensolver.equations, case)
        damping = self.equations.mesh.frame.damping
        self._is_cut_off = bool(damping.modes)
        self._static_shapes = {power: self._static_shape(motion) for power, motion in self.excitation.motions.items()}
        modes = choice.modes
        if len(choice.anchors):
            shapes = self._solve_directly(choice.anchors) - self._followed(choice.anchors)
            modes = eigensolver.with_residuals(modes, np.hstack([shapes.real, shapes.imag]))
        self._basis = joined(modes, eigensolver.dragged)
        self._reduced = ReducedEquations(self.equations, self._basis)
        self._mass_rounding = self.equations.mass_rounding(self._basis.vectors)
        self._modal_forces = {
            power: times(self._basis.vectors.T, forces[:, None])[:, 0]
            for power, forces in self.excitation.forces.items()
        }

    def _solve(self, frequencies_hz: NDArray) -> MeshFields:
        equations = self.equations
        vectors = self._basis.vectors
        omega = 2 * np.pi * frequencies_hz
        harmonics = Harmonics.damped(omega)
        self._check_mass(omega.max(initial=0))
        motions = self._followed(omega)
        loads = evaluate(self._modal_forces, omega, (self._basis.width,))
        drag_rates = np.outer(self._reduced.drag_rates, harmonics.viscous)
        first_guess = np.zeros((self._basis.width, 1))
        if self._static_shapes:
            first_guess = self._left_behind(omega, motions)
            motions[: equations.unknowns] += times(vectors, first_guess)
            loads = loads - times(vectors.T, equations.resistance(harmonics, motions))
            loads -= self._basis.masses[:, None] * drag_rates * first_guess
        amplitudes = self._reduced.solve(omega, loads)
        motions[: equations.unknowns] += times(vectors, amplitudes)

        drag = ModalDrag(vectors, drag_rates * (first_guess + amplitudes))
        if equations.has_rigid_parts and not self._is_cut_off:
            equations.balance_rigid_parts(harmonics, self._loads(omega) - drag.along(equations.mass), motions)
        return MeshFields(equations, frequencies_hz, motions, self.excitation, drag, not self._is_cut_off)

    def _check_mass(self, omega: float) -> None:
        energies = self._basis.stiffnesses + omega**2 * self._basis.masses
        if np.any((omega**2 * self._mass_rounding > WORST_MASS_ROUNDING * energies) & (energies > 0)):
            raise refusals.swamped_response(self.equations.mesh.frame, omega)

    def _followed(self, omega: NDArray) -> NDArray:
        """The motions with which the frame would follow its base if it had no mass."""
        return evaluate(self._static_shapes, omega, (self.size,)).astype(complex, copy=False)

    def _left_behind(self, omega: NDArray, followed: NDArray) -> NDArray:
        """The amplitudes with which the modes below each frequency would stand still while the base moves.

        An isolated frame nearly does. Solving for the difference from these keeps the digits of its small motion.
        """
        basis = self._basis
        momenta = times(basis.vectors.T, self.equations.mass @ followed)
        is_below = basis.eigenvalues[:, None] < omega**2
        return np.divide(-momenta, basis.masses[:, None], out=np.zeros_like(momenta), where=is_below)

    def _static_shape(self, motion: NDArray) -> NDArray:
        """All coordinates when the base is moved slowly."""
        coordinates = self.equations.coordinates
        stiffness = coordinates.stiffness
        shape = motion.copy()
        for _ in range(2):  # The second pass takes out the rounding errors of the first.
            loads = -self.equations.resistance(Harmonics.undamped(np.zeros(1)), shape[:, None])[stiffness.strained, 0]
            shape[stiffness.strained] += stiffness.solve(loads.real) + 1j * stiffness.solve(loads.imag)
        return shape


class ReducedEquations:
    """The equations for the amplitudes of a basis. They are separate, unless dashpots or loss factors couple them.

    `drag_rates` holds each mode's modal damping per unit of its mass.
    """

    def __init__(self, equations: MeshEquations, basis: Basis) -> None:
        mesh = equations.mesh
        self._coordinates = equations.coordinates
        self._basis = basis
        ratio = mesh.frame.damping.modal_ratio or 0.0
        self.drag_rates = 2 * ratio * np.sqrt(np.where(basis.masses > 0, basis.eigenvalues, 0))
        self._viscous = (equations.alpha + self.drag_rates) * basis.masses + equations.beta * basis.stiffnesses
        self._is_coupled = mesh.uniform_loss_factor is None
        self._hysteretic = (mesh.uniform_loss_factor or 0.0) * basis.stiffnesses
        if self._is_coupled:
            self._couple(equations)

    def solve(self, omega: NDArray, loads: NDArray) -> NDArray:
        """The amplitudes under modal loads: both (modes, frequencies)."""
        basis = self._basis
        harmonics = Harmonics.damped(omega)
        diagonals = Harmonics(basis.stiffnesses, self._hysteretic, self._viscous, basis.masses)
        separate = np.transpose(diagonals) @ np.array(harmonics)
        if self._is_coupled:
            self._check_work(len(omega))
            return np.column_stack([self._solve_coupled(*one) for one in zip(omega, separate.T, loads.T, strict=True)])
        is_singular = np.any(np.abs(separate) <= SINGULAR * basis.stiffnesses[:, None], axis=0)
        if is_singular.any():
            raise refusals.unbounded(self._coordinates, omega[is_singular.argmax()])
        return loads / separate

    def _couple(self, equations: MeshEquations) -> None:
        mesh = equations.mesh
        self._check_work(frequencies=1)
        deformations = equations.coordinates.strain[:, : equations.unknowns] @ self._basis.vectors
        self._losses = times(deformations.T, mesh.loss_factors[:, None] * (mesh.rigidity @ deformations))
        has_dashpot = mesh.viscosities > 0
        strokes = deformations[has_dashpot]
        self._dashpots = times(strokes.T, mesh.viscosities[has_dashpot, None] * strokes)

    def _solve_coupled(self, omega: float, separate: NDArray, loads: NDArray) -> NDArray:
        matrix = 1j * (self._losses + omega * self._dashpots) if omega else np.zeros_like(self._losses, complex)
        matrix[np.diag_indices_from(matrix)] += separate
        basis = self._basis
        if np.any(np.abs(matrix.diagonal()) <= SINGULAR * basis.stiffnesses):
            raise refusals.unbounded(self._coordinates, omega)
        amplitudes = np.linalg.solve(matrix, loads)

        # The rounding errors of a locked dashpot's terms can outweigh the frame's own.
        squares = np.abs(amplitudes) ** 2
        own = (basis.stiffnesses + omega**2 * basis.masses) @ squares + abs(loads @ amplitudes.conj())
        if EPSILON * omega * (self._dashpots.diagonal() @ squares) > ACCEPTED * own:
            raise refusals.swamped_response(self._coordinates.mesh.frame, omega)
        return amplitudes

    def _check_work(self, frequencies: int) -> None:
        modes = self._basis.width
        if modes > MAX_COUPLED_MODES or frequencies * modes**3 > MAX_COUPLED_WORK:
            raise ModelError(
                f"dashpots or unequal loss factors couple {modes:,} modes, which passes the limit of "
                f"{MAX_COUPLED_MODES:,}, or that of {MAX_COUPLED_WORK:.0e} on frequencies × modes³: lower the band"
            )
