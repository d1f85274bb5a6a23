"""The response of one mesh as a sum of modes."""

import numpy as np
from numpy.typing import NDArray

from truss.backends.classical.algebra import times
from truss.backends.classical.eigensolver import EigenSolver
from truss.backends.classical.equations import Harmonics
from truss.backends.classical.excitation import Excitation, evaluate
from truss.backends.classical.fields import MeshFields, ModalDrag
from truss.backends.classical.reduced import ReducedEquations
from truss.backends.classical.solvers import MeshSolver
from truss.backends.classical.subspace import Basis, joined


class ModalSolver(MeshSolver):
    """Sums some `modes`. Under base motion, the modal ratio acts on the motion relative to the static shape."""

    def __init__(self, eigensolver: EigenSolver, excitation: Excitation, modes: Basis) -> None:
        super().__init__(eigensolver.equations, excitation)
        self._eigensolver = eigensolver
        self._is_cut_off = bool(self.equations.mesh.frame.damping.modes)
        self._basis = joined(modes, eigensolver.subspace.dragged)
        self._reduced = ReducedEquations(self.equations, self._basis)
        self._modal_forces = {power: self._on_modes(forces) for power, forces in excitation.forces.items()}
        shapes = excitation.static_shapes
        self._static_momenta = {power: self._on_modes(self.equations.mass @ shape) for power, shape in shapes.items()}

    def frequencies_below(self, top_hz: float) -> NDArray:
        """The mesh's undamped natural frequencies below `top_hz`. Its other sums share them."""
        return self._eigensolver.frequencies_below(top_hz)

    def _solve(self, frequencies_hz: NDArray) -> MeshFields:
        equations = self.equations
        vectors = self._basis.vectors
        omega = 2 * np.pi * frequencies_hz
        harmonics = Harmonics.damped(omega)
        motions = self.excitation.followed(omega)
        loads = evaluate(self._modal_forces, omega, (self._basis.width,))
        drag_rates = np.outer(self._reduced.drag_rates, harmonics.viscous)
        first_guess = np.zeros((self._basis.width, 1))
        strokes = np.zeros((len(equations.mesh.dashpot_rows), len(omega)))
        if self.excitation.motions:
            first_guess = self._left_behind(omega)
            motions[: equations.unknowns] += times(vectors, first_guess)
            loads = loads - times(vectors.T, equations.resistance(harmonics, motions, dashpots=False))
            loads -= self._basis.masses[:, None] * drag_rates * first_guess
            strokes = equations.coordinates.strain[equations.mesh.dashpot_rows] @ motions
        amplitudes, dashpot_forces = self._reduced.solve(omega, loads, strokes)
        motions[: equations.unknowns] += times(vectors, amplitudes)

        drag = ModalDrag(vectors, drag_rates * (first_guess + amplitudes))
        if equations.has_rigid_parts and not self._is_cut_off:
            forces = evaluate(self.excitation.forces, omega, (equations.unknowns,))
            equations.balance_rigid_parts(harmonics, forces - drag.along(equations.mass), motions)
            return MeshFields(equations, frequencies_hz, motions, self.excitation, drag)
        is_in_balance = not self._is_cut_off
        return MeshFields(equations, frequencies_hz, motions, self.excitation, drag, is_in_balance, dashpot_forces)

    def _on_modes(self, loads: NDArray) -> NDArray:
        return times(self._basis.vectors.T, loads[:, None])[:, 0]

    def _left_behind(self, omega: NDArray) -> NDArray:
        """The amplitudes with which the modes below each frequency would stand still while the base moves.

        An isolated frame nearly does. Solving for the difference from these keeps the digits of its small motion.
        """
        basis = self._basis
        momenta = evaluate(self._static_momenta, omega, (basis.width,))
        is_below = basis.eigenvalues[:, None] < omega**2
        return np.divide(-momenta, basis.masses[:, None], out=np.zeros_like(momenta), where=is_below)
