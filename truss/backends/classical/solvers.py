"""What solves one load case of one mesh at any frequencies, and the direct way to do so."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray

from truss.backends.classical import refusals
from truss.backends.classical.eigensolver import EigenSolver
from truss.backends.classical.equations import Harmonics, MeshEquations
from truss.backends.classical.excitation import Excitation, evaluate
from truss.backends.classical.fields import MeshFields
from truss.backends.classical.rigid_modes import rigid_modes
from truss.errors import ModelError

MAX_RESPONSE_ENTRIES = 50_000_000


def check_response_size(frequencies: int, unknowns: int) -> None:
    """Raise `ModelError` if a response would take too much memory."""
    if frequencies * unknowns > MAX_RESPONSE_ENTRIES:
        raise ModelError(
            f"{frequencies:,} frequencies of {unknowns:,} unknowns are more than the limit of "
            f"{MAX_RESPONSE_ENTRIES:,} numbers in memory; solve fewer at a time"
        )


class MeshSolver(ABC):
    """Call it with a flat array of frequencies in hertz. `size` is how many numbers each frequency takes.

    A `static` solver takes only 0 Hz, and gives real motions.
    """

    def __init__(self, equations: MeshEquations, case: str, *, static: bool = False) -> None:
        self.equations = equations
        self.size = equations.coordinates.size
        self.excitation = Excitation(equations.coordinates, case, static=static)

    def __call__(self, frequencies_hz: NDArray) -> MeshFields:
        """The response. Raises `ModelError` if there is none at one of the frequencies."""
        coordinates = self.equations.coordinates
        check_response_size(len(frequencies_hz), self.size)
        self.excitation.check_frequencies(frequencies_hz)
        if len(coordinates.loose) and not frequencies_hz.all():
            raise refusals.mechanism(coordinates)
        return self._solve(frequencies_hz)

    def frequencies_below(self, top_hz: float) -> NDArray:
        """The mesh's undamped natural frequencies below `top_hz`."""
        eigensolver = EigenSolver(self.equations)
        modes = eigensolver.lowest(eigensolver.count_below((2 * np.pi * top_hz) ** 2))
        return np.sqrt(modes.eigenvalues) / (2 * np.pi)

    @abstractmethod
    def _solve(self, frequencies_hz: NDArray) -> MeshFields:
        """The response at frequencies that have been checked."""

    def _loads(self, omega: NDArray) -> NDArray:
        return evaluate(self.excitation.forces, omega, (self.equations.unknowns,))

    def _solve_directly(self, omega: NDArray) -> NDArray:
        """All coordinates at each circular frequency, which may be complex."""
        equations = self.equations
        is_static = self.excitation.is_static
        harmonics = Harmonics.undamped(omega) if is_static else Harmonics.damped(omega)
        motions = evaluate(self.excitation.motions, omega, (self.size,)).astype(float if is_static else complex)
        for index in range(len(omega)):
            column = slice(index, index + 1)
            if not equations.solve(harmonics.at(index), self._loads(omega[column]), motions[:, column]):
                raise refusals.unbounded(equations.coordinates, abs(omega[index]))
        return motions


class DirectSolver(MeshSolver):
    """Factorises the dynamic stiffness at each frequency."""

    def _solve(self, frequencies_hz: NDArray) -> MeshFields:
        rigid_modes(self.equations.coordinates)  # Refuses a mechanism with no mass.
        motions = self._solve_directly(2 * np.pi * frequencies_hz)
        return MeshFields(self.equations, frequencies_hz, motions, self.excitation)
