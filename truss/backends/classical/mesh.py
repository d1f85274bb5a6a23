"""A frame cut into elements: its coordinates, held ones included, and its sparse matrices."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from truss.backends.classical.elements import Elements
from truss.errors import ModelError, unknown
from truss.model.attachments import Link, Mass
from truss.model.frame import Frame
from truss.model.sections import Properties
from truss.model.table import DOFS

MAX_ENTRIES = 30_000_000  # Of all element matrices together: 200,000 textbook elements in 3-D.
UNTOUCHED = 1e-13  # The share of a joint's stiffness and mass below which a direction has none.

# The elements in every member, or by member their number or the fractions of its length at which they meet.
Division = int | Mapping[str, int | Sequence[float]]


class Unknown(NamedTuple):
    """A joint's global `dof`, or a member's local one `at` a fraction of its length."""

    dof: str
    joint: str | None = None
    member: str | None = None
    at: float | None = None

    def __str__(self) -> str:
        if self.member is None:
            return f"{self.dof} of joint {self.joint!r}"
        return f"local {self.dof} of member {self.member!r} at {self.at:.3g} of its length"


class Mesh:
    """The coordinates are the joints' motions, each link's grounded end, and what lies inside the members."""

    def __init__(self, frame: Frame, division: Division, bubbles: int = 0) -> None:
        if bubbles not in range(13):
            raise ModelError(f"bubbles must be a whole number from 0 to 12, not {bubbles!r}")
        self.frame, self.axes = frame, frame.axes
        self.directions = [DOFS[3].index(dof) for dof in frame.dofs]
        self.links: tuple[Link, ...] = frame.springs + frame.dashpots
        self._joints = {name: i for i, name in enumerate(frame.joints)}
        self._members = {name: i for i, name in enumerate(frame.members)}
        self.nodes = _nodes(frame, division, MAX_ENTRIES // (len(frame.dofs) * (2 + bubbles)) ** 2)
        counts = [len(nodes) - 1 for nodes in self.nodes]
        self.first = np.cumsum([0, *counts])
        self.owner = np.repeat(np.arange(len(counts)), counts)

        shares = np.concatenate([[], *map(np.diff, self.nodes)])
        lengths = shares * frame.lengths[self.owner]
        self.elements = Elements(frame.dimension, lengths, self._properties()[self.owner], bubbles)
        self.rotations = np.zeros((len(counts), 6, 6))
        self.rotations[:, :3, :3] = self.rotations[:, 3:, 3:] = self.axes
        self.rotations = self.rotations[:, self.directions][:, :, self.directions]

        self.slots = self._tied_slots()
        self.grounds = self.slots.max() + 1 + np.arange(len(self.links))
        self._number_members()
        self._assemble()
        self._find_unknowns()

    def joint(self, name: str) -> NDArray:
        """The coordinates of a joint's degrees of freedom."""
        if name not in self._joints:
            raise unknown("joint", name, self._joints)
        return self.slots[self._joints[name]]

    def member(self, name: str) -> int:
        if name not in self._members:
            raise unknown("member", name, self._members)
        return self._members[name]

    def elements_of(self, member: str) -> NDArray:
        index = self.member(member)
        return np.arange(self.first[index], self.first[index + 1])

    def locate(self, member: str, at: ArrayLike) -> tuple[NDArray, NDArray]:
        """The elements that hold some fractions of a member's length, and the fractions of those elements."""
        index, at = self.member(member), np.ravel(at).astype(float)
        if not np.all((at >= 0) & (at <= 1)):
            raise ModelError(f"at must be a fraction of member {member!r}, from 0 to 1")
        nodes = self.nodes[index]
        inside = np.searchsorted(nodes[1:-1], at)
        return self.first[index] + inside, (at - nodes[inside]) / np.diff(nodes)[inside]

    def gather_of(self, elements: NDArray) -> sparse.csr_array:
        """The rows of `gather`, which gives the elements' coefficients from the coordinates."""
        return self.gather[(elements[:, None] * self.elements.size + np.arange(self.elements.size)).ravel()]

    def arm(self, mass: Mass) -> NDArray:
        """The translation of a mass's centre per unit motion of its joint: (3, dofs)."""
        offset = np.zeros(3)
        offset[: self.frame.dimension] = mass.offset or 0
        return np.hstack([np.eye(3), np.cross(np.eye(3), offset).T])[:, self.directions]

    def restricted(self, matrix: sparse.sparray) -> sparse.csc_array:
        """A matrix's rows and columns for the unknowns."""
        return sparse.csc_array(matrix[self.free][:, self.free])

    @cached_property
    def unknowns(self) -> list[Unknown]:
        dofs, names = self.frame.dofs, list(self.frame.members)
        found = {}
        for element, coordinates in enumerate(self._inner.tolist()):
            member = self.owner[element]
            start, end = self.nodes[member][element - self.first[member] :][:2].tolist()
            places: list[tuple[str, float]] = [(dof, at) for at in (start, end) for dof in dofs]
            places += [(f"bubble {n}", (start + end) / 2) for n in range(len(coordinates) - len(places))]
            for coordinate, (dof, at) in zip(coordinates, places, strict=True):
                found[coordinate] = Unknown(dof, member=names[member], at=at)
        for joint in reversed(self.frame.joints):  # Tied joints go by the first one's name.
            found |= {slot: Unknown(dof, joint) for slot, dof in zip(self.joint(joint), dofs, strict=True)}
        return [found[coordinate] for coordinate in self.free.tolist()]

    @cached_property
    def _released(self) -> NDArray:
        """Whether each member is free at each end in each local direction."""
        frame = self.frame
        ends = [end for member in frame.members.values() for end in member.released(frame.dimension)]
        return np.array([[dof in end for dof in frame.dofs] for end in ends], bool).reshape(-1, 2, len(frame.dofs))

    def _properties(self) -> NDArray:
        sections = {name: section.properties for name, section in self.frame.sections.items()}
        rows = [sections[member.section] for member in self.frame.members.values()]
        properties = np.reshape(rows, (-1, len(Properties._fields)))
        if self.frame.dimension == 3:
            properties[self._released[:, :, 3].all(axis=1), Properties._fields.index("GJ")] = 0
        return properties

    def _tied_slots(self) -> NDArray:
        dofs = self.frame.dofs
        slots = np.arange(len(self._joints) * len(dofs)).reshape(-1, len(dofs))
        pairs = [
            [slots[self._joints[name], dofs.index(dof)] for name in (tie.joints[0], other)]
            for tie in self.frame.ties
            for other in tie.joints[1:]
            for dof in tie.dofs
        ]
        if not pairs:
            return slots
        ties = sparse.coo_array((np.ones(len(pairs)), np.transpose(pairs)), shape=(slots.size, slots.size))
        return connected_components(ties, directed=False)[1].reshape(slots.shape)

    def _number_members(self) -> None:
        """Give every coefficient a coordinate of its own, and then hand the unreleased ends to the joints."""
        count, size, dofs = len(self.owner), self.elements.size, len(self.directions)
        start = self.slots.max() + 1 + len(self.links)
        rows = np.arange(count * size).reshape(count, size)
        self._inner = start + rows
        following = np.flatnonzero(np.diff(self.owner) == 0) + 1
        self._inner[following, :dofs] = self._inner[following - 1, dofs : 2 * dofs]
        self.size = start + rows.size

        ends = np.stack([rows[self.first[:-1], :dofs], rows[self.first[1:] - 1, dofs : 2 * dofs]], axis=1)
        own = np.setdiff1d(rows, ends[~self._released], assume_unique=True)
        turned = self.rotations[:, None] * ~self._released[..., None]
        joints = self.slots[self.frame.connectivity]
        shape = (rows.size, self.size)
        self.gather = _scatter(1.0, own, self._inner.ravel()[own], shape)
        self.gather += _scatter(turned, ends[..., None], joints[:, :, None], shape)

    def _assemble(self) -> None:
        frame, square = self.frame, (self.size, self.size)
        self.mass = self._from_elements(self.elements.mass)
        if frame.masses:
            turning = np.eye(6)[3:, self.directions]
            blocks = [
                part.mass * self.arm(part).T @ self.arm(part) + turning.T @ part.inertia_tensor @ turning
                for part in frame.masses
            ]
            slots = np.array([self.joint(part.joint) for part in frame.masses])
            self.mass += _scatter(np.array(blocks), slots[:, :, None], slots[:, None], square)

        springs, dashpots = [spring.stiffness for spring in frame.springs], np.zeros(len(frame.dashpots))
        self.stiffness = self._from_elements(self.elements.stiffness) + self._from_links([*springs, *dashpots])
        self.dashpots = self._from_links([0.0] * len(springs) + [link.coefficient for link in frame.dashpots])
        alpha, beta = frame.damping.coefficients
        self.viscous = alpha * self.mass + beta * self.stiffness + self.dashpots

        self.loss_factors = np.array([frame.loss_factor(frame.sections[m.section]) for m in frame.members.values()])
        spring_losses = [frame.loss_factor(spring) for spring in frame.springs]
        distinct = {*self.loss_factors, *spring_losses}
        self.has_proportional_damping = len(distinct) <= 1 and not frame.dashpots
        self.least_loss_factor = min(distinct, default=0.0)
        if len(distinct) <= 1:
            self.hysteretic = self.least_loss_factor * self.stiffness
        else:
            self.hysteretic = self._from_elements(self.loss_factors[self.owner, None, None] * self.elements.stiffness)
            self.hysteretic += self._from_links([*np.multiply(springs, spring_losses), *dashpots])

    def _from_elements(self, blocks: NDArray) -> sparse.csr_array:
        order = np.arange(len(blocks) + 1)
        diagonal = sparse.bsr_array((blocks, order[:-1], order), shape=(self.gather.shape[0],) * 2).tocsr()
        diagonal.eliminate_zeros()
        return sparse.csr_array(self.gather.T @ (diagonal @ self.gather))

    def _from_links(self, constants: list[float]) -> sparse.csr_array:
        return sparse.csr_array(self.stretch.T @ (self.stretch * np.reshape(constants, (-1, 1))))

    @cached_property
    def stretch(self) -> sparse.csr_array:
        """Each link's extension per unit of each coordinate."""
        entries = []
        for index, link in enumerate(self.links):
            along = link.unit_vector[self.directions]
            for sign, joint in zip((1, -1), link.attached_to, strict=False):
                entries += [(sign * share, index, slot) for share, slot in zip(along, self.joint(joint), strict=True)]
            if link.joint is not None:
                entries.append((-1.0, index, self.grounds[index]))
        values, rows, columns = np.reshape(entries, (-1, 3)).T
        return _scatter(values, rows.astype(int), columns.astype(int), (len(self.links), self.size))

    def _find_unknowns(self) -> None:
        """Leave out what is held, and what nothing touches, such as the rotation of a pinned joint."""
        frame = self.frame
        self.held = np.zeros(self.size, bool)
        self.held[self.grounds] = True
        for joint in frame.supports:
            self.held[self.joint(joint)[[frame.dofs.index(dof) for dof in frame.held(joint)]]] = True
        matrices = self.stiffness, self.mass, self.dashpots
        touched = sum(matrix.diagonal() for matrix in matrices) > 0
        is_free = touched & ~self.held
        self.free = np.flatnonzero(is_free)

        # An untouched direction that is skew to the axes has no coordinate to drop, so a spring holds it.
        groups = [self.slots[:, : frame.dimension], self.slots[:, frame.dimension :]]
        skew = sparse.vstack([_untouched_directions(matrices, slots, is_free) for slots in groups], format="csr")
        if skew.nnz:
            scale = abs(skew) @ self.stiffness.diagonal()
            self.stiffness = self.stiffness + skew.T @ (skew * np.where(scale > 0, scale, 1)[:, None])
        dropped = self.slots[~(touched | self.held)[self.slots]]
        rows = _scatter(1.0, np.arange(len(dropped)), dropped, (len(dropped), self.size))
        self.untouched = sparse.vstack([rows, skew], format="csr")


def _untouched_directions(matrices: tuple, slots: NDArray, is_free: NDArray) -> sparse.csr_array:
    """As rows, the combinations of each row of `slots` on which none of the matrices acts."""
    count, width = slots.shape
    rows, columns = np.broadcast_arrays(slots[:, :, None], slots[:, None])
    touch = np.eye(width) * ~is_free[rows]
    for matrix in matrices:
        blocks = matrix[rows.ravel(), columns.ravel()].reshape(count, width, width) * is_free[rows] * is_free[columns]
        touch += blocks / np.maximum(np.trace(blocks, axis1=1, axis2=2), 1e-300)[:, None, None]
    shares, directions = np.linalg.eigh(touch)
    joint, which = np.nonzero(shares < UNTOUCHED)
    shape = (len(joint), len(is_free))
    return _scatter(directions[joint, :, which], np.arange(len(joint))[:, None], slots[joint], shape)


def _scatter(values: ArrayLike, rows: NDArray, columns: NDArray, shape: tuple[int, int]) -> sparse.csr_array:
    values, rows, columns = (array.ravel() for array in np.broadcast_arrays(values, rows, columns))
    return sparse.csr_array((values, (rows, columns)), shape=shape)


def _nodes(frame: Frame, division: Division, limit: int) -> list[NDArray]:
    """The fractions of each member's length at which its elements start and end."""
    if not isinstance(division, Mapping):
        division = dict.fromkeys(frame.members, division)
    for name in division:
        if name not in frame.members:
            raise unknown("member", name, frame.members)
    meshes: list[Any] = []
    for name in frame.members:
        choice = division.get(name, 1)
        counted = isinstance(choice, int | np.integer) and choice > 0
        if not (counted or (np.ndim(choice) == 1 and np.all(np.diff(choice, prepend=0, append=1) > 0))):
            raise ModelError(
                f"member {name!r} needs a whole number of elements, or rising fractions between 0 and 1, not {choice!r}"
            )
        meshes.append(choice)
    total = sum(len(choice) + 1 if np.ndim(choice) else choice for choice in meshes)
    if total > limit:
        raise ModelError(f"{total:,} elements are more than the limit of {limit:,}")
    return [np.r_[0.0, choice, 1.0] if np.ndim(choice) else np.arange(choice + 1) / choice for choice in meshes]
