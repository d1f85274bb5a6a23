"""Where members are cut into exact elements, and which nodes are measured from which.

Cuts change no answer. They put a node under each load and gauge, and keep every series within reach.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from truss.backends.exact.kernels.waves import Rod, ThickBeam
from truss.backends.exact.properties import AXIAL, BENDING_Z, PropertyTable
from truss.errors import ModelError
from truss.model.frame import Frame
from truss.model.parts import Place

MAX_ELEMENTS = 300_000
CONTRAST = 1e4  # Parts this much stiffer than the softest form a cluster, and so on upwards.
ABSOLUTE, STIFF_PARTS, WHOLE_BODIES = range(3)  # What gets relative coordinates.


class Element(NamedTuple):
    member: int
    start: float  # This and `end` are fractions of the member.
    end: float
    nodes: tuple[int, int]


def longest_elements(properties: NDArray, frequency_hz: float, alpha: float, *, poles: bool = True) -> NDArray:
    """For each member, the longest element that the series can span; or one that has no pole so far down."""
    omega = 2 * np.pi * frequency_hz
    rigidity, mass, shear_flexibility, rotary_inertia = np.moveaxis(properties, -1, 0)
    inertia = omega * np.hypot(omega, alpha)
    softness = np.divide(inertia, rigidity, out=np.zeros_like(rigidity), where=rigidity > 0)
    rods, beams = np.s_[:, :BENDING_Z], np.s_[:, BENDING_Z:]
    # These bound the square of every wavenumber.
    rod = (mass * softness)[rods]
    beam = (np.sqrt(mass * softness) + mass * shear_flexibility * inertia + rotary_inertia * softness)[beams]
    # A rod's first pole, at kh = π/2, is out of its reach anyway.
    reach = ThickBeam.reach if poles else np.where(shear_flexibility[beams] > 0, 1.0, 2.0)
    with np.errstate(divide="ignore"):
        return 2 * np.minimum(Rod.reach / np.sqrt(rod), reach / np.sqrt(beam)).min(axis=1)


def count_pieces(lengths: NDArray, longest: NDArray, frequency_hz: float) -> tuple[int, ...]:
    pieces = np.maximum(np.ceil(lengths / longest), 1)
    if not pieces.sum() <= MAX_ELEMENTS:
        raise ModelError(
            f"at {frequency_hz:g} Hz the members span so many wavelengths that they need {pieces.sum():,.0f} "
            f"elements, more than the limit of {MAX_ELEMENTS:,}; check the units"
        )
    return tuple(pieces.astype(int).tolist())


def clusters(pairs: list[tuple[int, int]]) -> list[set[int]]:
    """The sets of numbers that some pairs connect."""
    numbers, ends = np.unique(np.array(pairs, int).ravel(), return_inverse=True)
    graph = sparse.coo_array((np.ones(len(pairs)), (ends[::2], ends[1::2])), shape=(len(numbers),) * 2)
    found = defaultdict(set)
    for number, label in zip(numbers.tolist(), connected_components(graph)[1], strict=True):
        found[label].add(number)
    return list(found.values())


class Mesh:
    """The frame's joints are the first nodes. A node with a parent moves relative to it."""

    def __init__(self, frame: Frame, places: Iterable[Place], pieces: tuple[int, ...]) -> None:
        self.frame = frame
        self.joint_index = {name: i for i, name in enumerate(frame.joints)}
        self.member_index = {name: i for i, name in enumerate(frame.members)}
        stations: dict[int, set[float]] = defaultdict(set)
        for place in places:
            if place.member is not None and place.at is not None:
                stations[self.member_index[place.member]].add(place.at)

        # Each node lies between two joints, a fraction of the way.
        self.nodes: list[tuple[int, int, float]] = [(j, j, 0.0) for j in range(len(frame.joints))]
        self.elements: list[Element] = []
        self.first_element = [0]
        for member, (a, b) in enumerate(frame.connectivity.tolist()):
            cuts = [0.0]
            for start, end in pairwise(sorted(stations[member] | {0.0, 1.0})):
                count = int(np.ceil((end - start) * pieces[member]))
                cuts += [*(start + (end - start) * i / count for i in range(1, count)), end]
            chain = [a, *range(len(self.nodes), len(self.nodes) + len(cuts) - 2), b]
            self.nodes += [(a, b, cut) for cut in cuts[1:-1]]
            spans = zip(pairwise(cuts), pairwise(chain), strict=True)
            self.elements += [Element(member, *span, nodes) for span, nodes in spans]
            self.first_element.append(len(self.elements))

    def elements_of(self, member: str) -> range:
        index = self.member_index[member]
        return range(self.first_element[index], self.first_element[index + 1])

    def element_end(self, member: str, at: float) -> tuple[int, int]:
        """The element with an end at a station, and which end. Of two, the one beyond the station."""
        span = self.elements_of(member)
        return next(((e, 0) for e in span if self.elements[e].start == at), (span[-1], 1))

    def parents(self, scope: int) -> dict[int, int]:
        """Each node's parent, if it needs one for stiff parts to deform through unknowns of their own."""
        if scope == ABSOLUTE or not self.elements:
            return {}
        table, lengths = PropertyTable(self.frame), self.frame.lengths
        members = table.of_members(table.nominal)
        edges = []
        for member, start, end, nodes in self.elements:
            length, rigidity = lengths[member] * (end - start), members[member, :, 0]
            edges.append((max(rigidity[AXIAL] / length, 12 * rigidity[BENDING_Z:].max() / length**3), nodes))
        softest = min(stiffness for stiffness, _ in edges)
        for spring in self.frame.springs:
            stiffness = spring.stiffness / (lengths.mean() ** 2 if spring.unit_vector[3:].any() else 1)
            if spring.joints and stiffness > CONTRAST * softest:
                edges.append((stiffness, (self.joint_index[spring.joints[0]], self.joint_index[spring.joints[1]])))

        levels = defaultdict(list)
        for stiffness, nodes in edges:
            levels[int(np.log(stiffness / softest) / np.log(CONTRAST))].append(nodes)
        held = Counter({self.joint_index[joint]: len(self.frame.held(joint)) for joint in self.frame.supports})
        joined: list[tuple[int, int]] = []
        parents: dict[int, int] = {}
        for level in sorted(levels, reverse=True):
            joined += levels[level]
            for cluster in clusters(joined) if level > 0 or scope == WHOLE_BODIES else ():
                root, *others = sorted(cluster - parents.keys(), key=lambda node: (-held[node], node))
                parents |= dict.fromkeys(others, root)
        return dict(sorted(parents.items()))
