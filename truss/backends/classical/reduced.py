"""The equations for the amplitudes of some modes. They are separate, unless dashpots or loss factors couple them."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from truss.backends.classical import refusals
from truss.backends.classical.algebra import EPSILON, column_dots, times
from truss.backends.classical.equations import ACCEPTED, WORST_MASS_ROUNDING, Harmonics, MeshEquations
from truss.backends.classical.subspace import Basis
from truss.errors import ModelError

SINGULAR = 1e-10  # The share of its stiffness that is left of a mode's dynamic stiffness at resonance.
NEAR_RESONANCE = 1e-6  # Likewise, where a mode's response without its links would drown that with them.
WORST_CONDITION = 1e8  # Of the equations for the links' forces.
FEW_LINKS = 24
MAX_COUPLED_MODES = 2_000
MAX_COUPLED_WORK = 3e12  # Frequencies times the cube of the number of coupled modes: a few minutes.


class ModalSolution(NamedTuple):
    """The `amplitudes` of the modes, and the `dashpot_forces`. Both have a column for each frequency."""

    amplitudes: NDArray
    dashpot_forces: NDArray


class ReducedEquations:
    """Those of a `basis`. `drag_rates` holds each mode's modal damping per unit of its mass."""

    def __init__(self, equations: MeshEquations, basis: Basis) -> None:
        mesh = equations.mesh
        self._equations = equations
        self._mesh = mesh
        self._basis = basis
        self._mass_rounding = equations.mass_rounding(basis.vectors)
        ratio = mesh.frame.damping.modal_ratio or 0.0
        self.drag_rates = 2 * ratio * np.sqrt(np.where(basis.masses > 0, basis.eigenvalues, 0))
        viscous = (equations.alpha + self.drag_rates) * basis.masses + equations.beta * basis.stiffnesses
        hysteretic = mesh.usual_loss_factor * basis.stiffnesses
        self._diagonals = np.column_stack([basis.stiffnesses, hysteretic, viscous, basis.masses])

        # Each of these has a row for each row of G that couples the modes.
        rows = mesh.coupling_rows
        self._deformations = equations.coordinates.strain[rows][:, : equations.unknowns] @ basis.vectors
        self._viscosities = mesh.viscosities[rows, None]
        self._extra_losses = mesh.loss_factors[rows, None] - mesh.usual_loss_factor
        self._is_dashpot = mesh.viscosities[rows] > 0

    def solve(self, omega: NDArray, loads: NDArray, strokes: NDArray) -> ModalSolution:
        """Under modal `loads`, where the dashpots have these `strokes` before the modes add theirs."""
        separate = self._diagonals @ np.array(Harmonics.damped(omega))
        self._check(omega, separate)
        if not len(self._deformations):
            return ModalSolution(loads / separate, strokes)

        solution = ModalSolution(np.empty(loads.shape, complex), np.empty(strokes.shape, complex))
        is_solved = self._solve_by_links(omega, separate, loads, strokes, solution)
        if not is_solved.all():
            self._check_work(int(np.sum(~is_solved)))
        for index in np.flatnonzero(~is_solved):
            found = self._solve_together(omega[index], separate[:, index], loads[:, index], strokes[:, index])
            solution.amplitudes[:, index] = found.amplitudes
            solution.dashpot_forces[:, index] = found.dashpot_forces
        return solution

    def _check(self, omega: NDArray, separate: NDArray) -> None:
        """Refuse a resonance with no damping, and a mode whose mass is so rounded that its response would be wrong."""
        hysteretic, viscous = self._local_damping
        sizes = np.abs(separate + 1j * (np.outer(hysteretic, omega != 0) + np.outer(viscous, omega)))
        is_singular = np.any(sizes <= SINGULAR * self._basis.stiffnesses[:, None], axis=0)
        if is_singular.any():
            raise refusals.unbounded(self._equations.coordinates, omega[is_singular.argmax()])
        is_swamped = np.any(np.outer(self._mass_rounding, omega**2) > WORST_MASS_ROUNDING * sizes, axis=0)
        if is_swamped.any():
            raise refusals.swamped_response(self._mesh.frame, omega[is_swamped.argmax()])

    def _solve_by_links(
        self, omega: NDArray, separate: NDArray, loads: NDArray, strokes: NDArray, solution: ModalSolution
    ) -> NDArray:
        """Solve for the forces in a few links first, and then for each mode alone. Returns where that is accurate.

        A dashpot that is all but locked then costs no digits.
        """
        if not self._has_few_links:
            return np.zeros(len(omega), bool)
        is_solved = np.all(np.abs(separate) > NEAR_RESONANCE * self._basis.stiffnesses[:, None], axis=0)
        receptances = 1 / np.where(is_solved, separate, 1)
        links = self._deformations
        free_strokes = links @ (receptances * loads)
        free_strokes[self._is_dashpot] += strokes

        # A link's force is i·damping times its stroke. The scales bring every link's equation to the size of one.
        stiffnesses = self._mesh.rigidity.diagonal()[self._mesh.coupling_rows, None]
        damping = self._extra_losses * stiffnesses * (omega != 0) + self._viscosities * omega
        yielding = 1 / (1 + np.abs(damping) * (links**2 @ np.abs(receptances)))
        scales = np.sqrt(np.abs(damping) * yielding).T
        pairs = (links[:, None] * links).reshape(-1, links.shape[1])
        matrices = times(pairs, receptances).T.reshape(-1, len(links), len(links))
        matrices = scales[:, :, None] * matrices * scales[:, None]
        matrices -= 1j * np.copysign(yielding, damping).T[:, None] * np.eye(len(links))
        is_solved &= np.linalg.cond(matrices, 1).real < WORST_CONDITION
        matrices[~is_solved] = np.eye(len(links))

        forces = (scales * np.linalg.solve(matrices, (scales * free_strokes.T)[..., None])[..., 0]).T
        solution.amplitudes[:] = receptances * (loads - links.T @ forces)
        solution.dashpot_forces[:] = forces[self._is_dashpot]
        return is_solved

    def _solve_together(self, omega: float, separate: NDArray, loads: NDArray, strokes: NDArray) -> ModalSolution:
        """At one frequency, by the full matrix of the modes."""
        losses, dashpots = self._coupling
        matrix = 1j * (losses + omega * dashpots) if omega else np.zeros_like(losses, complex)
        matrix[np.diag_indices_from(matrix)] += separate
        links = self._deformations[self._is_dashpot]
        rates = 1j * omega * self._viscosities[self._is_dashpot, 0]
        loads = loads - (rates * strokes) @ links
        amplitudes = np.linalg.solve(matrix, loads)

        # The rounding errors of a locked dashpot's terms can outweigh the frame's own.
        basis = self._basis
        squares = np.abs(amplitudes) ** 2
        own = (basis.stiffnesses + omega**2 * basis.masses) @ squares + abs(loads @ amplitudes.conj())
        if EPSILON * omega * (dashpots.diagonal() @ squares) > ACCEPTED * own:
            raise refusals.swamped_response(self._mesh.frame, omega)
        return ModalSolution(amplitudes, rates * (strokes + links @ amplitudes))

    @property
    def _has_few_links(self) -> bool:
        """Whether all that couples the modes is a few springs and dashpots, in a frame with no nearly rigid part."""
        rows = self._mesh.coupling_rows
        are_links = rows.min() >= self._mesh.first_lump_row
        return len(rows) <= FEW_LINKS and are_links and not self._equations.has_rigid_parts

    @cached_property
    def _loss_forces(self) -> NDArray:
        """The forces of the loss factors that differ from the usual one, per unit of each mode."""
        rows = self._mesh.coupling_rows
        if not len(rows):
            return self._deformations
        return self._extra_losses * (self._mesh.rigidity[rows][:, rows] @ self._deformations)

    @cached_property
    def _local_damping(self) -> tuple[NDArray, NDArray]:
        """The diagonals of `_coupling`."""
        deformations = self._deformations
        return column_dots(deformations, self._loss_forces), column_dots(deformations, self._viscosities * deformations)

    @cached_property
    def _coupling(self) -> tuple[NDArray, NDArray]:
        """The matrices of those loss factors, and of the dashpots."""
        strokes = self._deformations[self._is_dashpot]
        losses = times(self._deformations.T, self._loss_forces)
        return losses, times(strokes.T, self._viscosities[self._is_dashpot] * strokes)

    def _check_work(self, frequencies: int) -> None:
        modes = self._basis.width
        if modes > MAX_COUPLED_MODES or frequencies * modes**3 > MAX_COUPLED_WORK:
            raise ModelError(
                f"dashpots or unequal loss factors couple {modes:,} modes, which passes the limit of "
                f"{MAX_COUPLED_MODES:,}, or that of {MAX_COUPLED_WORK:.0e} on frequencies × modes³: lower the band"
            )
