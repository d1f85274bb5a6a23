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


def solve_directly(equations: MeshEquations, excitation: Excitation, omega: NDArray) -> NDArray:
    """All coordinates at each circular frequency, which may be complex."""
    is_static = excitation.is_static
    harmonics = Harmonics.undamped(omega) if is_static else Harmonics.damped(omega)
    motions = evaluate(excitation.motions, omega, (equations.coordinates.size,)).astype(float if is_static else complex)
    for index in range(len(omega)):
        column = slice(index, index + 1)
        loads = evaluate(excitation.forces, omega[column], (equations.unknowns,))
        if not equations.solve(harmonics.at(index), loads, motions[:, column]):
            raise refusals.unbounded(equations.coordinates, abs(omega[index]))
    return motions


class MeshSolver(ABC):
    """Call it with a flat array of frequencies in hertz. `size` is how many numbers each frequency takes."""

    def __init__(self, equations: MeshEquations, excitation: Excitation) -> None:
        self.equations = equations
        self.size = equations.coordinates.size
        self.excitation = excitation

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
        return EigenSolver(self.equations).frequencies_below(top_hz)

    @abstractmethod
    def _solve(self, frequencies_hz: NDArray) -> MeshFields:
        """The response at frequencies that have been checked."""


class DirectSolver(MeshSolver):
    """Factorises the dynamic stiffness at each frequency. A `static` one takes only 0 Hz, and gives real motions."""

    def __init__(self, equations: MeshEquations, case: str, *, static: bool = False) -> None:
        super().__init__(equations, Excitation(equations.coordinates, case, static=static))

    def _solve(self, frequencies_hz: NDArray) -> MeshFields:
        rigid_modes(self.equations.coordinates)  # Refuses a mechanism with no mass.
        motions = solve_directly(self.equations, self.excitation, 2 * np.pi * frequencies_hz)
        return MeshFields(self.equations, frequencies_hz, motions, self.excitation)
