"""Motions, forces and energies inside members, from a solution at their ends."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from truss.backends.exact.assembly import ACTIVE, BENDING, ROD, Gauge
from truss.backends.exact.kernels.accuracy import EPSILON
from truss.backends.exact.kernels.arrays import KIND, MEDIUM, NEXT_ROW, ROW
from truss.backends.exact.kernels.elements import MEDIUM_SLOTS
from truss.backends.exact.kernels.waves import KINDS, medium
from truss.backends.exact.solver import Solver
from truss.backends.exact.system import System
from truss.errors import ModelError
from truss.model.frame import Frame
from truss.model.parts import Place

FORCE_TOLERANCE = 1e-4  # of the largest load or reaction
GAUSS_NODES, GAUSS_WEIGHTS = np.polynomial.legendre.leggauss(20)  # exact enough for any element within reach


class SolvedPart(NamedTuple):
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

    def joint_displacements(self) -> NDArray:
        """(frequencies, joints, dofs) in global axes."""
        topology = self.system.topology
        return (self.g[topology.first_joint_row :] @ self.x).T.reshape(len(self.omega), -1, len(topology.active))

    def displacement(self, joint: str) -> NDArray:
        """(frequencies, dofs) in global axes."""
        topology = self.system.topology
        first = topology.first_joint_row + len(topology.active) * topology.mesh.joint_index[joint]
        return (self.g[first : first + len(topology.active)] @ self.x).T

    def reaction(self, joint: str) -> NDArray:
        """(frequencies, dofs) in global axes."""
        topology = self.system.topology
        result = np.zeros((len(self.omega), len(topology.active)), complex)
        for index, dof in enumerate(topology.active):
            for port, share in topology._ground_ports(joint, dof):
                result[:, index] += share * self.reactions[self.system.column[port]]
        return result

    def energy(self, member: str) -> NDArray:
        """Peak kinetic energy: (frequencies,)."""
        return self.omega**2 / 2 * self.integral(member, lambda wave, q: wave.inertia_integral(q))

    def dissipation(self, member: str) -> NDArray:
        """The mean power that the member's damping takes: (frequencies,)."""
        return self.integral(member, dissipated_power)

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


Part = SolvedPart


def solved_parts(
    frame: Frame, frequencies_hz: NDArray, cases: list[str], static: bool = False
) -> list[list[SolvedPart]]:
    """For each load case, the parts that add up to its response."""
    asked, cases = cases, list(dict.fromkeys(cases))
    solver = Solver(frame, cases, gauges=reaction_gauges(frame), joint_rows=True, static=static)
    parts: dict[str, list[SolvedPart]] = {name: [] for name in cases}
    for indices, frequencies, system, _, _, states, share in solver.solutions(frame, frequencies_hz, states=True):
        placed = system.place(frame.xy, solver.properties.nominal)
        for name, state in zip(cases, states.transpose(1, 2, 3, 0), strict=True):
            parts[name].append(SolvedPart(indices, share, 2 * np.pi * frequencies, system, *placed, state[0], state[1]))
    return [parts[name] for name in asked]


def reaction_gauges(frame: Frame) -> list[Gauge]:
    """A gauge in every direction at each joint that the ground holds."""
    linked = [lump.ends[0].joint for lumps in frame.lumps().values() for lump in lumps if lump.grounded]
    joints = dict.fromkeys((*frame.supports, *linked))
    return [Gauge("reaction", Place(joint=joint), dof) for joint in joints for dof in ACTIVE[frame.dimension]]


def dissipated_power(wave: Any, q: NDArray) -> NDArray:
    state = wave.state(q, GAUSS_NODES)  # It ends with a rod's force, or with a beam's shear and moment.
    strain = np.abs(state[-1]) ** 2 / wave.rigidity + wave.third * np.abs(state[-2]) ** 2
    strain = wave.h * (strain @ GAUSS_WEIGHTS)[:, None]
    _, inertia, i_omega, flexibility, _ = wave.medium
    return -i_omega.imag / 2 * (flexibility.imag * strain + inertia.imag * wave.inertia_integral(q))
