"""Motions, forces and energies inside members, from a solution at their ends."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from truss.backends.exact.assembly import BENDING, ROD
from truss.backends.exact.kernels.accuracy import EPSILON
from truss.backends.exact.kernels.arrays import KIND, MEDIUM, NEXT_ROW, ROW
from truss.backends.exact.kernels.elements import MEDIUM_SLOTS
from truss.backends.exact.kernels.waves import KINDS, medium
from truss.backends.exact.system import System
from truss.errors import ModelError

FORCE_TOLERANCE = 1e-4  # of the largest load or reaction
GAUSS_NODES, GAUSS_WEIGHTS = np.polynomial.legendre.leggauss(20)  # exact enough for any element within reach


class Part(NamedTuple):
    """A share of the response at some frequencies, on one mesh."""

    indices: NDArray
    share: float
    omega: NDArray
    system: System
    g: sparse.csr_array
    parameters: NDArray
    x: NDArray  # (columns, frequencies)
    reactions: NDArray
    damped: bool = True

    def waves(self, element: int) -> Iterator[tuple[int, Any, NDArray]]:
        """Each of an element's waves: which it is, its formulas and its coordinates. Frequency runs down."""
        topology, omega = self.system.topology, self.omega[:, None]
        for which, index in topology.element_waves[element].items():
            row = self.system.waves.table[index]
            loss = list(topology.loss_factors)[row[MEDIUM] // MEDIUM_SLOTS] * (omega > 0) * self.damped
            wave = KINDS[row[KIND]](self.parameters[index], medium(omega, loss, *topology.frame.damping.coefficients))
            yield which, wave, (self.g[row[ROW] : row[NEXT_ROW]] @ self.x)[:, :, None]

    def fields(self, member: str, at: NDArray) -> NDArray:
        """Local motions and forces: (frequencies, points, 2, 6)."""
        mesh, fields = self.system.topology.mesh, np.zeros((len(self.omega), len(at), 2, 6), complex)
        elements = mesh.elements_of(member)
        containing = np.searchsorted([mesh.elements[e].start for e in elements], at, side="right") - 1
        for index in np.unique(containing):
            _, start, end, _ = mesh.elements[elements[index]]
            points = containing == index
            for which, wave, q in self.waves(elements[index]):
                state = wave.state(q, 2 * (at[points] - start) / (end - start) - 1)
                if which in ROD:
                    fields[:, points, 0, ROD[which]], fields[:, points, 1, ROD[which]] = state
                else:
                    dof, rotation, sign = BENDING[which]
                    fields[:, points, 0, dof], fields[:, points, 1, dof] = state[::2]
                    fields[:, points, 0, rotation], fields[:, points, 1, rotation] = sign * np.array(state[1::2])
        return fields

    def check_forces(self, member: str) -> None:
        """Refuse the forces in a member so stiff that its deformation is lost in its ends' motion."""
        ports = np.s_[self.system.first_port :]
        loads = np.abs([self.x[ports], self.reactions[ports]]).max(axis=(0, 1), initial=0)
        for element in self.system.topology.mesh.elements_of(member):
            for which, wave, _ in self.waves(element):
                first = self.system.waves.table[self.system.topology.element_waves[element][which], ROW]
                motion = abs(self.g[first + np.array(wave.deformations[-1:])]) @ np.abs(self.x)
                noise = EPSILON * wave.static_stiffness()[-1] * motion
                if self.damped and (noise > FORCE_TOLERANCE * loads).any():
                    raise ModelError(f"member {member!r} is so stiff that rounding errors swamp its forces")

    def integral(self, member: str, integrand: Callable[[Any, NDArray], NDArray]) -> NDArray:
        elements = self.system.topology.mesh.elements_of(member)
        return np.sum([integrand(wave, q)[:, 0] for e in elements for _, wave, q in self.waves(e)], axis=0)


def dissipated_power(wave: Any, q: NDArray) -> NDArray:
    state = wave.state(q, GAUSS_NODES)  # It ends with a rod's force, or with a beam's shear and moment.
    strain = np.abs(state[-1]) ** 2 / wave.rigidity + wave.third * np.abs(state[-2]) ** 2
    strain = wave.h * (strain @ GAUSS_WEIGHTS)[:, None]
    _, inertia, i_omega, flexibility, _ = wave.medium
    return -i_omega.imag / 2 * (flexibility.imag * strain + inertia.imag * wave.inertia_integral(q))
