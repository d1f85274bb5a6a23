"""A frame as a Nastran deck for normal modes, meshed finely enough for a band."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable
from itertools import count, pairwise
from math import ceil, pi, sqrt
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from truss.backends.classical.eigensolver import Spectrum
from truss.backends.classical.mesh import Mesh
from truss.backends.classical.waves import wavenumbers
from truss.errors import ModelError
from truss.exchange.nastran import freedoms
from truss.exchange.nastran.cards import spell
from truss.exchange.nastran.grids import ALIGNED
from truss.measures.quadrature import as_bands
from truss.model.attachments import Dashpot, Spring
from truss.model.frame import MAX_MEMBERS, Frame
from truss.model.loads import DistributedLoad, Force, Gravity, Load
from truss.model.members import Member
from truss.model.table import DOFS, FORCES

# A frequency errs by (kh)²/24 in stretch, twist and shear, and by (kh)⁴/1440 in bending: here by 4e-4 each.
ROD_RADIANS, BENDING_RADIANS = 0.098, 0.87
MODES_WITHOUT_A_BAND = 20


def write_nastran(frame: Frame, path: str | os.PathLike[str], band_hz: ArrayLike | None = None) -> list[str]:
    """Write a deck whose frequencies are within 0.1 % up to the top of `band_hz`, or for the first 20 modes.

    Returns notes on what the cards cannot state. Comments in the deck give each joint's and member's numbers.
    """
    top_hz = _default_top_hz(frame) if band_hz is None else as_bands(band_hz)[-1][1]
    writer = _Writer(frame, top_hz)
    Path(path).write_text("\n".join(writer.lines()) + "\n", encoding="ascii")
    return writer.notes


def _default_top_hz(frame: Frame) -> float:
    """From above, as any mesh's frequencies are."""
    elements = ceil(MODES_WITHOUT_A_BAND / 2 / max(len(frame.members), 1))
    modes = Spectrum(Mesh(frame, elements, bubbles=2)).lowest(MODES_WITHOUT_A_BAND)
    modes = modes.take(modes.masses > 0)
    return 1.001 * sqrt((modes.stiffnesses / modes.masses).max(initial=0)) / (2 * pi) or 1.0


def _digits(dofs: Iterable[str]) -> str:
    return "".join(sorted(str(DOFS[3].index(dof) + 1) for dof in set(dofs)))


def _comment(kind: str, name: str, numbers: str) -> str:
    return f"$ {numbers}: {kind} {json.dumps(name)}"[:80]


def _in_space(vector: ArrayLike) -> list[float]:
    return [*np.asarray(vector, float).tolist(), 0.0][:3]


class _Writer:
    def __init__(self, frame: Frame, top_hz: float) -> None:
        self.frame, self.top_hz = frame, top_hz
        self.notes: list[str] = []
        self.bulk: list[str] = []
        self.control = ["METHOD = 1", "DISPLACEMENT = ALL"]
        numeric = all(name.isascii() and name.isdigit() and name[0] != "0" and len(name) < 8 for name in frame.joints)
        self.grids = {name: int(name) if numeric else n for n, name in enumerate(frame.joints, 1)}
        self._new_grid, self._new_element = count(max(self.grids.values()) + 1), count(1)
        self._properties: dict[tuple[str, bool], tuple[str, int]] = {}
        self._new_property = count(1)
        self._nodes: dict[str, dict[float, int]] = {}
        self._elements: dict[str, list[int]] = {}

    def lines(self) -> list[str]:
        frame = self.frame
        self._settings()
        for name, point in frame.joints.items():
            self.bulk.append(_comment("joint", name, f"GRID {self.grids[name]}"))
            self._grid(self.grids[name], point)
        for (name, member), axes, nodes in zip(frame.members.items(), frame.axes, self._division(), strict=True):
            self._member(name, member, axes, nodes)
        for mass in frame.masses:
            (xx, xy, xz), (_, yy, yz), (*_, zz) = mass.inertia_tensor.astype(float)
            place = self.grids[mass.joint], 0, mass.mass, *_in_space(mass.offset or (0, 0)), None
            self._card("CONM2", next(self._new_element), *place, xx, -xy, yy, -xz, -yz, zz)
        for table in ("springs", "dashpots"):
            for index, link in enumerate(getattr(frame, table)):
                self._link(link, f"{table}[{index}]")
        self._constraints()
        for number, case in enumerate(frame.cases, 1):
            self._load_case(number, case)
        head = [f"$ Written by quietframe, with a mesh for frequencies up to {self.top_hz:.6g} Hz.", "SOL 103", "CEND"]
        return [*head, *self.control, "BEGIN BULK", *self.bulk, "ENDDATA"]

    def _card(self, name: str, *fields: object) -> None:
        self.bulk.append(spell(name, *fields))

    def _settings(self) -> None:
        damping = self.frame.damping
        self._card("EIGRL", 1, None, self.top_hz, None, None, None, None, "MASS")
        self._card("PARAM", "COUPMASS", 1)
        if freedoms.adrift(self.frame):
            self._card("PARAM", "AUTOSPC", "NO")
        for name, coefficient in zip(("ALPHA1", "ALPHA2"), damping.coefficients, strict=True):
            if coefficient:
                self._card("PARAM", name, coefficient, 0.0)
        if ratio := damping.modal_ratio:
            self.control.append("SDAMPING = 1")
            self._card("TABDMP1", 1, "CRIT", *[None] * 6, 0.0, ratio, self.top_hz, ratio, "ENDT")
        if damping.modes:
            self.notes.append(f"the deck does not cut the modal sum at {damping.modes} modes")

    def _grid(self, number: int, point: ArrayLike) -> None:
        self._card("GRID", number, None, *_in_space(point), None, "345" if self.frame.dimension == 2 else None)

    def _division(self) -> list[NDArray]:
        """Each member's nodes, as fractions of its length. There is one under every point load."""
        frame, cuts = self.frame, defaultdict(set)
        for force in frame.forces:
            cuts[force.member].add(force.at or 0.0)
        per_length = {}
        for name in {member.section for member in frame.members.values()}:
            k = wavenumbers(frame.sections[name].properties, 2 * pi * self.top_hz, frame.dimension)
            per_length[name] = max(
                max(k.rod, k.bending * sqrt(k.shear_share)) / ROD_RADIANS, k.bending / BENDING_RADIANS
            )
        pieces = [
            [
                (a, b, max(1, ceil((b - a) * length * per_length[member.section])))
                for a, b in pairwise(sorted(cuts[name] | {0.0, 1.0}))
            ]
            for (name, member), length in zip(frame.members.items(), frame.lengths, strict=True)
        ]
        if (total := sum(n for piece in pieces for *_, n in piece)) > MAX_MEMBERS:
            raise ModelError(
                f"a mesh for {self.top_hz:.6g} Hz needs {total:,} elements, more than the limit of "
                f"{MAX_MEMBERS:,}: give a lower band"
            )
        return [np.concatenate([*(np.linspace(*part, endpoint=False) for part in piece), [1.0]]) for piece in pieces]

    def _member(self, name: str, member: Member, axes: NDArray, nodes: NDArray) -> None:
        start, end = (np.array(self.frame.joints[joint]) for joint in member.joints)
        releases = member.released(self.frame.dimension)
        spins = all("rx" in released for released in releases)
        kind, section = self._property(member.section, twists=not spins)
        pins = [_digits(set(released) - ({"rx"} if spins else set())) or None for released in releases]

        inner = [next(self._new_grid) for _ in nodes[2:]]
        grids = [self.grids[member.joints[0]], *inner, self.grids[member.joints[1]]]
        self._nodes[name] = dict(zip(nodes.tolist(), grids, strict=True))
        elements = self._elements[name] = [next(self._new_element) for _ in nodes[1:]]
        self.bulk.append(_comment("member", name, f"{kind} {elements[0]} to {elements[-1]}"))
        for grid, at in zip(inner, nodes[1:], strict=False):
            self._grid(grid, start + at * (end - start))
        for element, ends in zip(elements, pairwise(grids), strict=True):
            flags = [
                pin if element == last else None for pin, last in zip(pins, (elements[0], elements[-1]), strict=True)
            ]
            self._card(kind, element, section, *ends, *axes[1].tolist(), *([None, *flags] if any(flags) else []))

    def _property(self, name: str, *, twists: bool) -> tuple[str, int]:
        """The element's card and the property's number. Only a CBEAM has torsional inertia."""
        if (name, twists) in self._properties:
            return self._properties[name, twists]
        section, number, plane = (self.frame.sections[name], next(self._new_property), self.frame.dimension == 2)
        p = section.properties
        E = section.E or p.EA  # Rigidities alone are stated as those of a unit area.
        G, A = section.G or E / (2 + 2 * (0.3 if section.poisson is None else section.poisson)), p.EA / E
        density = (p.mass - section.added_mass_per_length) / A
        I1, I2 = p.EIz / E, (p.EIy or p.EIz) / E
        J = (p.GJ / G or I1 + I2) * twists
        shear = [
            1 / (flexibility * G * A) if flexibility else 0.0
            for flexibility in (p.shear_flexibility_y, p.shear_flexibility_z)
        ]
        y, z = section.extreme_fibre or ((section.height or 0) / 2, (section.width or 0) / 2)
        fibres = [y, z, y, -z, -y, -z, -y, z]

        self.bulk.append(_comment("section", name, f"Property {number}"))
        self._card("MAT1", number, E, G, None, density, None, None, self.frame.loss_factor(section))
        if p.rotary_inertia_z or (p.torsional_inertia and twists and not plane):
            extra = 0.0 if plane else p.torsional_inertia * twists - density * (I1 + I2)
            extra = extra if abs(extra) > 1e-12 * p.torsional_inertia else 0.0
            end = "NO", 1.0, A, I1, I2, 0.0, J, section.added_mass_per_length
            self._card("PBEAM", number, number, *end[2:], *fibres, *end, *shear, None, None, extra, extra)
            kind = "CBEAM"
        else:
            factors = [k or None for k in shear]
            self._card("PBAR", number, number, A, I1, I2, J, section.added_mass_per_length, None, *fibres, *factors)
            kind = "CBAR"
        self._properties[name, twists] = kind, number
        return kind, number

    def _link(self, link: Spring | Dashpot, place: str) -> None:
        element, along = next(self._new_element), link.unit_vector
        grids = [self.grids[joint] for joint in link.attached_to]
        constant, loss = (
            (link.stiffness, self.frame.loss_factor(link)) if isinstance(link, Spring) else (link.coefficient, None)
        )
        if np.count_nonzero(along) == 1:
            component = int(np.abs(along).argmax()) + 1
            ends = [grids[0], component, *([grids[1], component] if link.joints else [None, None])]
            self._card("CDAMP2" if loss is None else "CELAS2", element, constant, *ends, loss)
            return
        span = np.array(
            _in_space(np.subtract(self.frame.joints[link.attached_to[0]], self.frame.joints[link.attached_to[-1]]))
        )
        if np.linalg.norm(np.cross(span, along[:3])) > ALIGNED / 10 * np.linalg.norm(span):
            raise ModelError(f"{place}: Nastran has no link in a skew direction other than the line between its joints")
        number, system = next(self._new_property), None
        if not span.any():
            system, across = number, np.cross(along[:3], np.eye(3)[np.abs(along[:3]).argmin()])
            self._card("CORD2R", system, 0, 0.0, 0.0, 0.0, *across.tolist(), *along[:3].tolist())
        self._card(
            "PBUSH", number, "B" if loss is None else "K", constant, *([None] * 6 + ["GE", loss] if loss else [])
        )
        self._card("CBUSH", element, number, grids[0], grids[1] if link.joints else None, None, None, None, system)

    def _constraints(self) -> None:
        """Ties are gathered into groups, since no freedom may be both held and dependent, or either twice."""
        frame, mesh = self.frame, Mesh(self.frame, 1)
        leaders: dict[int, int] = {}
        for joint, grid in self.grids.items():
            slots = dict(zip(frame.dofs, mesh.joint(joint).tolist(), strict=True))
            if held := [dof for dof, slot in slots.items() if mesh.held[slot]]:
                self._select("SPC = 1")
                self._card("SPC1", 1, _digits(held), grid)
            for dof, slot in slots.items():
                if dof not in held and leaders.setdefault(slot, grid) != grid:
                    self._select("MPC = 1")
                    self._card("MPC", 1, grid, _digits([dof]), 1.0, leaders[slot], _digits([dof]), -1.0)

    def _select(self, command: str) -> None:
        if command not in self.control:
            self.control.append(command)

    def _load_case(self, number: int, case: str) -> None:
        loads = [load for load in self.frame.loads if load.case == case]
        if not all(isinstance(load, Force | DistributedLoad | Gravity) and load.phase_deg % 180 == 0 for load in loads):
            self.notes.append(f"load case {case!r} is left out: static cards state no phase, unbalance or base motion")
            return
        if self.frame.spectral_density(case):
            self.notes.append(f"load case {case!r} is written without its spectral density")
        self.bulk.append(_comment("load case", case, f"Set {number}"))
        # Gravity may not share a set with other loads, so a LOAD card combines the two.
        weights = [load for load in loads if isinstance(load, Gravity)]
        sets = [number] * 2
        if weights and len(weights) < len(loads):
            sets = [number + n * len(self.frame.cases) for n in (1, 2)]
            self._card("LOAD", number, 1.0, 1.0, sets[0], 1.0, sets[1])
        if weights:
            total = np.sum([np.multiply(load.phasor.real, load.acceleration) for load in weights], axis=0)
            self._card("GRAV", sets[1], None, 1.0, *_in_space(total))
        for load in loads:
            self._load(sets[0], load)

    def _load(self, number: int, load: Load) -> None:
        components = [load.phasor.real * component for component in load.components]
        spans: list[tuple[int, float, float]] = []
        if isinstance(load, DistributedLoad):
            spans = [(element, 0.0, 1.0) for element in self._elements[load.member]]
        elif isinstance(load, Force) and load.member and load.at in (0, 1):  # The end may be released.
            spans = [(self._elements[load.member][-int(load.at)], load.at, load.at)]
        elif isinstance(load, Force):
            grid = self._nodes[load.member][load.at or 0.0] if load.member else self.grids[str(load.joint)]
            for name, vector in (("FORCE", components[:3]), ("MOMENT", components[3:])):
                if any(vector):
                    self._card(name, number, grid, None, 1.0, *vector)
        for element, start, end in spans:
            for name, value in zip(FORCES, components, strict=True):
                if value:
                    self._card("PLOAD1", number, element, name.upper(), "FR", start, value, end, value)
