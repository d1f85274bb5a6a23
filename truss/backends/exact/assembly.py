"""A frame's equations as Gᵀ·D·G·x = 0: which waves make up D, and the form of each entry of G.

Every entry of G is a sum of products of geometric features, so one topology serves all geometries. Ports are
entries of x that are prescribed: loads and base motions drive them, and their reactions are what gauges read.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from truss.backends.exact.kernels.arrays import ENDS_ROW, ENDS_SLOT, KIND, MEMBER_FEATURES, ONE, ZERO_SLOT
from truss.backends.exact.kernels.elements import MEDIUM_SLOTS
from truss.backends.exact.kernels.waves import KINDS, Lump, Port, Rod, ThickBeam, ThinBeam, Wave
from truss.backends.exact.mesh import Mesh
from truss.backends.exact.properties import (
    AXIAL,
    BENDING_Y,
    BENDING_Z,
    BLOCK,
    TORSION,
    UNIT,
    PropertyTable,
)
from truss.errors import ModelError
from truss.model.lumps import LumpEnd
from truss.model.parts import Place
from truss.model.table import DOF_INDEX

# A freedom is 6·node + dof in global axes; hinges and ports are numbered after the nodes', also in sixes.
# A term is a freedom, a coefficient and two features that multiply it.
Term = tuple[int, float, int, int]
Row = list[Term]
ACTIVE = {2: (0, 1, 5), 3: (0, 1, 2, 3, 4, 5)}
# The local deflection and rotation of each bending wave, and the sign that makes that rotation a slope.
BENDING = {BENDING_Z: (1, 5, 1.0), BENDING_Y: (2, 4, -1.0)}
ROD = {AXIAL: 0, TORSION: 3}


class Gauge(NamedTuple):
    """What a port reads: a global "motion" or "reaction", or a member's "force" or "local motion"."""

    kind: str
    place: Place
    dof: int


class Drive(NamedTuple):
    case: int
    port: int
    power: int  # of ω
    amplitude: complex
    scale: int = UNIT  # a property that multiplies it


def scaled(factor: float, row: Row, feature: int = ONE) -> Row:
    return [(freedom, factor * c, a, b if feature == ONE else feature) for freedom, c, a, b in row]


class Topology:
    def __init__(
        self,
        mesh: Mesh,
        properties: PropertyTable,
        cases: Sequence[str],
        gauges: Sequence[Gauge],
        *,
        joint_rows: bool,
        by_ends: bool,
        static: bool,
    ) -> None:
        """`joint_rows` gives G a row for each joint's every motion. `by_ends` needs absolute coordinates."""
        self.mesh, self.frame, self.properties, self.static = mesh, mesh.frame, properties, static
        self.active = ACTIVE[self.frame.dimension]
        self.members = list(self.frame.members.values())
        self.freedoms = 6 * len(mesh.nodes)
        self.rows: list[Row] = []
        self.waves: list[list[int]] = []
        self._ends: dict[int, list[Row]] = {}
        self.half_lengths: list[float] = []
        self.slots = ZERO_SLOT + 1
        self.loss_factors = {0.0: 0}
        self.ports: set[int] = set()
        self.drives: list[Drive] = []
        self.element_waves: list[dict[int, int]] = []
        self.mass_motions: list[tuple[Row, NDArray, int]] = []
        self.grounds: list[tuple[str, NDArray, int]] = []  # joint, direction and port of each grounded link
        self.hinges: dict[tuple[int, int, int], int] = {}  # by element, end and local dof
        self.held = {
            6 * mesh.joint_index[joint] + DOF_INDEX[dof]
            for joint in self.frame.supports
            for dof in self.frame.held(joint)
        }
        self._add_hinges()
        self._gaps = {
            (*mesh.element_end(str(g.place.member), g.place.at or 0.0), g.dof): self._new_port()
            for g in gauges
            if g.kind == "force"
        }
        self._line_loads = self._load_members(cases)
        for element in range(len(mesh.elements)):
            self._add_element(element)
        self.resisting = self.rows.copy()
        self._add_attachments()
        self.pushed: list[tuple[str, Row]] = []
        for index, case in enumerate(cases):
            self._push(index, case)
            self._shake(index, case)
        self.readings = [self._read(gauge) for gauge in gauges]
        self.first_joint_row = len(self.rows)
        for node in range(len(self.frame.joints)) if joint_rows else ():
            self.rows += [self._motion(node, dof) for dof in self.active]
        self.first_ends_row = len(self.rows)
        for wave, rows in self._ends.items() if by_ends else ():
            self.waves[wave][ENDS_ROW], self.waves[wave][ENDS_SLOT] = len(self.rows), self.slots
            self.rows += rows
            self.slots += len(KINDS[self.waves[wave][KIND]].end_couplings)

    def _new_freedoms(self) -> int:
        self.freedoms += 6
        return self.freedoms - 6

    def _new_port(self) -> int:
        self.ports.add(port := self._new_freedoms())
        return port

    def _length(self, member: int) -> int:
        """The feature that holds a member's length; its axes follow."""
        return 1 + 3 * len(self.frame.joints) + MEMBER_FEATURES * member

    def _axis(self, member: int, local: int, component: int) -> int:
        return self._length(member) + 1 + 3 * (local % 3) + component % 3

    def _related(self, dof: int) -> list[int]:
        """The frame's translations if `dof` is one, or else its rotations."""
        return [other for other in self.active if other // 3 == dof // 3]

    @staticmethod
    def _motion(node: int, dof: int) -> Row:
        return [(6 * node + dof, 1.0, ONE, ONE)]

    def _along(self, node: int, direction: NDArray) -> Row:
        return [(6 * node + dof, direction[dof], ONE, ONE) for dof in self.active if direction[dof]]

    def _local(self, element: int, end: int, dof: int) -> Row:
        """An element's end's motion in its own axes."""
        member, _, _, nodes = self.mesh.elements[element]
        if (element, end, dof) in self.hinges:
            return [(self.hinges[element, end, dof], 1.0, ONE, ONE)]
        return [(6 * nodes[end] + j, 1.0, self._axis(member, dof, j), ONE) for j in self._related(dof)]

    def _gap(self, element: int, end: int, dof: int) -> Row:
        """A port between an element and its node, held shut: its reaction is the force there."""
        port = self._gaps.get((element, end, dof))
        return [] if port is None else [(port, 1.0, ONE, ONE)]

    def _motion_at(self, place: Place, dof: int) -> Row:
        """A joint's or a station's motion in global axes."""
        if place.joint is not None:
            return self._motion(self.mesh.joint_index[place.joint], dof)
        element, end = self.mesh.element_end(str(place.member), place.at or 0.0)
        member, _, _, nodes = self.mesh.elements[element]
        if not any((element, end, local) in self.hinges for local in self._related(dof)):
            return self._motion(nodes[end], dof)
        parts = (scaled(1, self._local(element, end, i), self._axis(member, i, dof)) for i in self._related(dof))
        return [term for part in parts for term in part]

    def _add_wave(
        self, kind: type[Wave], rows: Iterable[Row], block: int = UNIT, loss: float = 0.0, element: int | None = None
    ) -> int:
        first, length, half = len(self.rows), ONE, 1.0
        if element is not None:
            member, start, end, _ = self.mesh.elements[element]
            length, half = self._length(member), (end - start) / 2
        self.rows += rows
        medium = MEDIUM_SLOTS * self.loss_factors.setdefault(loss, len(self.loss_factors))
        self.waves.append([KINDS.index(kind), first, len(self.rows), self.slots, medium, block, length, 0, 0])
        self.half_lengths.append(half)
        self.slots += len(kind.couplings)
        return len(self.waves) - 1

    def _add_hinges(self) -> None:
        for name, member in self.frame.members.items():
            elements = self.mesh.elements_of(name)
            for end, released in enumerate(member.released(self.frame.dimension)):
                first = self._new_freedoms() if released else 0
                self.hinges |= {(elements[-end], end, DOF_INDEX[d]): first + DOF_INDEX[d] for d in released}
            # With no torsion to hold it, a node inside the member turns about the member's own axes only.
            for element in elements[:-1] if member.spins(self.frame.dimension) else ():
                first = self._new_freedoms()
                for dof in (3, 4, 5):
                    self.hinges[element, 1, dof] = self.hinges[element + 1, 0, dof] = first + dof

    def _add_element(self, element: int) -> None:
        index, start, end, _ = self.mesh.elements[element]
        member = self.members[index]
        section = self.frame.sections[member.section]
        block, loss = self.properties.start["sections", member.section], self.frame.loss_factor(section)
        waves = {}

        def ends(dof: int, factor: float = 0.5, feature: int = ONE) -> list[Row]:
            rows = (self._local(element, end, dof) + self._gap(element, end, dof) for end in (0, 1))
            return [scaled(factor, row, feature) for row in rows]

        def add(wave: int, kind: type[Wave], dof: int, rows: list[Row], end_rows: list[Row]) -> None:
            loaded = [axis for axis in range(3) if dof < 3 and (index, axis) in self._line_loads]
            load = [(self._line_loads[index, i], 1.0, self._axis(index, dof, i), ONE) for i in loaded]
            waves[wave] = self._add_wave(kind, [*rows, load], block + BLOCK * wave, loss, element)
            if not load:
                self._ends[waves[wave]] = end_rows

        for wave, dof in ROD.items():
            if dof in self.active and not (wave == TORSION and member.spins(3)):
                u1, u2 = ends(dof)
                add(wave, Rod, dof, [u2 + u1, u2 + scaled(-1, u1)], [u1, u2])
        for wave, (dof, rotation, sign) in BENDING.items():
            if dof in self.active:
                (w1, w2), (t1, t2) = ends(dof), ends(rotation, sign * (end - start) / 4, self._length(index))
                rows = [w2 + w1, t2 + scaled(-1, t1), w2 + scaled(-1, w1 + t1 + t2), t2 + t1]
                kind = ThickBeam if section.theory == "timoshenko" else ThinBeam
                add(wave, kind, dof, rows, [w1, scaled(-1, t1), w2, t2])
        self.element_waves.append(waves)

    def _lump_end(self, end: LumpEnd) -> Row:
        node = self.mesh.joint_index[end.joint]
        row = self._along(node, end.direction)
        if end.arm is not None:
            towards = self.mesh.joint_index[end.arm.towards]
            moments = end.arm.share * np.cross(np.eye(3)[: self.frame.dimension], end.direction[:3])
            for component, axis in zip(*np.nonzero(moments), strict=True):
                for joint, sign in ((towards, 1), (node, -1)):
                    row.append((6 * node + 3 + axis, sign * moments[component, axis], 1 + 3 * joint + component, ONE))
        return row

    def _add_attachments(self) -> None:
        for key, lumps in self.frame.lumps().items():
            for index, lump in enumerate(lumps):
                block, first = self.properties.start[key] + BLOCK * index, lump.ends[0]
                row = [term for end in lump.ends for term in self._lump_end(end)]
                if row and not (lump.size.stiffness or lump.size.viscosity):
                    self.mass_motions.append((row, first.direction, block + 1))
                if lump.grounded:
                    self.grounds.append((first.joint, first.direction, port := self._new_port()))
                    row = [*row, (port, -1.0, ONE, ONE)]
                self._add_lump(row, block, lump.loss_factor)

    def _add_lump(self, row: Row, block: int, loss: float = 0.0) -> None:
        """One of no size is kept, for its gradient, but resists nothing. At rest, only stiffness resists."""
        if row:
            self._add_wave(Lump, [row], block, loss)
            if self.properties.nominal[block : block + (1 if self.static else BLOCK)].any():
                self.resisting.append(row)

    def _drive(self, case: int, port: int, amplitude: complex, power: int = 0, scale: int = UNIT) -> None:
        self.drives.append(Drive(case, port, power, amplitude.real if self.static else amplitude, scale))

    def _load_members(self, cases: Sequence[str]) -> dict[tuple[int, int], int]:
        """Drive the distributed loads. Returns their ports by member and global axis."""
        loads = [
            (load, self.mesh.member_index[load.member], load.components, UNIT) for load in self.frame.distributed_loads
        ] + [
            (gravity, member, gravity.acceleration, start + 1)
            for gravity in self.frame.gravity
            for member, start in enumerate(self.properties.member_start)
        ]
        ports: dict[tuple[int, int], int] = {}
        for load, member, components, scale in loads:
            for axis, value in enumerate(components):
                if value and load.case in cases:
                    port = ports[member, axis] = ports.get((member, axis)) or self._new_port()
                    self._drive(cases.index(load.case), port, value * load.phasor, scale=scale)
        return ports

    def _attach_port(self, motion: Row) -> int:
        port = self._new_port()
        self._add_wave(Port, [motion, [(port, 1.0, ONE, ONE)]])
        return port

    def _push(self, index: int, case: str) -> None:
        """Drive a case's point forces."""

        def push(name: str, motion: Row, amplitude: complex, power: int = 0, scale: int = UNIT) -> None:
            if amplitude:
                if self.properties.nominal[scale]:
                    self.pushed.append((name, motion))
                self._drive(index, self._attach_port(motion), amplitude, power, scale)

        for i, force in enumerate(self.frame.forces):
            for dof in self.active if force.case == case else ():
                push(f"forces[{i}]", self._motion_at(force, dof), force.components[dof] * force.phasor)
        for i, rotor in enumerate(self.frame.unbalances):
            for dof, amplitude in rotor.amplitudes.items() if rotor.case == case else ():
                push(f"unbalances[{i}]", self._motion_at(rotor, dof), amplitude, power=2)
        for gravity in self.frame.gravity:
            for motion, direction, mass in self.mass_motions if gravity.case == case else ():
                along = direction[: self.frame.dimension] @ gravity.acceleration
                push("gravity", motion, along * gravity.phasor, scale=mass)

    def _ground_ports(self, joint: str, dof: int) -> list[tuple[int, float]]:
        """The ports at which the ground holds a joint, each with its share in a global direction."""
        ports = [(port, direction[dof]) for name, direction, port in self.grounds if name == joint and direction[dof]]
        if (freedom := 6 * self.mesh.joint_index[joint] + dof) in self.held:
            self.ports.add(freedom)
            ports.append((freedom, 1.0))
        return ports

    def _shake(self, index: int, case: str) -> None:
        """Drive a case's base motions."""
        for i, base in enumerate(self.frame.base_motions):
            if base.case == case:
                joints = dict.fromkeys(base.joints or (*self.frame.supports, *(g[0] for g in self.grounds)))
                ports = {joint: self._ground_ports(joint, DOF_INDEX[base.dof]) for joint in joints}
                if not (all(ports.values()) if base.joints else any(ports.values())):
                    loose = next((f"joint {j!r}" for j in base.joints or () if not ports[j]), "the frame")
                    raise ModelError(f"base_motions[{i}]: no support or link to the ground holds {loose} in {base.dof}")
                amplitude, power = base.motion
                for port, share in (pair for at_joint in ports.values() for pair in at_joint):
                    self._drive(index, port, amplitude * share, power)

    def _read(self, gauge: Gauge) -> list[tuple[int, float]]:
        """The ports whose reactions, times a factor, add up to a gauge's reading."""
        kind, place, dof = gauge
        if kind == "reaction":
            return self._ground_ports(str(place.joint), dof)
        if kind == "motion":
            return [(self._attach_port(self._motion_at(place, dof)), -1.0)]
        element, end = self.mesh.element_end(str(place.member), place.at or 0.0)
        if kind == "force":
            return [(self._gaps[element, end, dof], 1.0 if end else -1.0)]
        return [(self._attach_port(self._local(element, end, dof)), -1.0)]
