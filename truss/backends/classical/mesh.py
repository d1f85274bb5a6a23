"""A frame cut into elements, with its stiffness kept as Gᵀ·D·G.

Each row of G measures one deformation: of an element, or of a lump that stands for an attachment. D holds their
stiffnesses. Apart, they lose nothing to rounding however unlike those stiffnesses are; their product may.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from truss.backends.classical.algebra import block_diagonal, scatter
from truss.backends.classical.division import Cuts, Division
from truss.backends.classical.elements import BeamElements
from truss.backends.classical.idle import skew_idle_motions
from truss.backends.classical.numbering import Numbering
from truss.errors import whole_number
from truss.model.frame import Frame
from truss.model.loads import BaseMotion
from truss.model.sections import Properties
from truss.model.table import DOFS

MAX_ENTRIES = 30_000_000  # Of all element matrices together: 200,000 textbook elements in 3-D.
MAX_BUBBLES = 12
BUBBLE_STEP = 2  # A symmetric bubble and an antisymmetric one, so that no motion is blind to the step.


class GroundedEnd(NamedTuple):
    """The `coordinate` of a lump's far end, which moves along `direction` (dofs,), and the lump's `joint`."""

    joint: str
    direction: NDArray
    coordinate: int


class ElementMesh:
    """A frame's elements and lumps, on plain coordinates. If it is `static`, only stiffness makes one an unknown.

    Attributes
    ----------
    strain, rigidity
        G and D. The rows are the elements' deformations, then the lumps' motions, then the skew `idle` motions.
    loss_factors, viscosities
        Of each row.
    stretch
        The lumps' rows of G.
    free
        The coordinates that are unknowns: all but the held ones and those that nothing touches.
    idle
        As rows, the motions of joints that nothing touches. One that is skew to the axes has no coordinate to leave
        out, so a spring holds it.
    levers
        What turns each coordinate into a length: for a rotation, the length of the longest element.
    """

    def __init__(self, frame: Frame, division: Division, bubbles: int = 0, *, static: bool = False) -> None:
        bubbles = whole_number("bubbles", bubbles, 0, MAX_BUBBLES)
        self.frame = frame
        self.cuts = Cuts(frame, division, limit=MAX_ENTRIES // (len(frame.dofs) * (2 + bubbles)) ** 2)
        lengths = self.cuts.shares * frame.lengths[self.cuts.owner]
        self.elements = BeamElements(frame.dimension, lengths, self._element_properties(), bubbles)
        self.lumps = [lump for lumps in frame.lumps().values() for lump in lumps]
        self.lump_masses = np.array([lump.size.mass for lump in self.lumps], float)

        grounded = [lump.ends[0] for lump in self.lumps if lump.grounded]
        self.numbering = Numbering(frame, self.cuts, self.elements.size, len(grounded))
        self.grounded_ends = [
            GroundedEnd(end.joint, end.direction[self.numbering.directions], coordinate)
            for end, coordinate in zip(grounded, self.numbering.grounds.tolist(), strict=True)
        ]
        longest = lengths.max(initial=0) or np.ptp(frame.xy, axis=0).max() or 1.0
        self.levers = np.where(self.numbering.is_rotation, longest, 1.0)
        self.first_lump_row = len(lengths) * self.elements.deformations
        self.stretch = self._lump_rows()
        self._assemble(static)

    @cached_property
    def mass(self) -> sparse.csr_array:
        """M, on all coordinates."""
        gather = self.numbering.gather
        of_elements = gather.T @ (block_diagonal(self.elements.mass) @ gather)
        return sparse.csr_array(of_elements + self.stretch.T @ (self.stretch * self.lump_masses[:, None]))

    @cached_property
    def usual_loss_factor(self) -> float:
        """The loss factor that most rows with stiffness have."""
        distinct, counts = np.unique(self.loss_factors[self.rigidity.diagonal() > 0], return_counts=True)
        return float(distinct[counts.argmax()]) if len(distinct) else 0.0

    @cached_property
    def dashpot_rows(self) -> NDArray:
        """The rows that have viscosity."""
        return np.flatnonzero(self.viscosities)

    @cached_property
    def coupling_rows(self) -> NDArray:
        """The rows whose damping couples the modes: those of dashpots, and those with an unusual loss factor."""
        is_unusual = (self.loss_factors != self.usual_loss_factor) & (self.rigidity.diagonal() > 0)
        return np.flatnonzero(is_unusual | (self.viscosities > 0))

    @cached_property
    def is_finest_bubble(self) -> NDArray:
        """Which of the `free` coordinates a mesh with `BUBBLE_STEP` fewer bubbles lacks. None, if it has too few."""
        orders = np.array(self.elements.bubble_orders, int)
        first_finest = orders.max(initial=0) + 1 - BUBBLE_STEP
        bubbles = self.numbering.inner[:, 2 * len(self.frame.dofs) :]
        return np.isin(self.free, bubbles[:, (orders >= first_finest) & (first_finest > 0)])

    def shaken(self, base: BaseMotion, joint: str) -> dict[int, float]:
        """How far a unit base motion moves each coordinate at which the ground holds a joint."""
        dof = self.frame.dofs.index(base.dof)
        moved = {end.coordinate: end.direction[dof] for end in self._ends_by_joint.get(joint, ()) if end.direction[dof]}
        if base.dof in self.frame.held(joint):
            moved[self.numbering.joint(joint)[dof]] = 1.0
        return moved

    def holds(self, joint: str) -> tuple[NDArray, NDArray]:
        """The coordinates at which the ground holds a joint, and their global directions: (coordinates, dofs)."""
        dofs = self.frame.dofs
        is_held = np.isin(dofs, self.frame.held(joint))
        ends = self._ends_by_joint.get(joint, [])
        coordinates = [*self.numbering.joint(joint)[is_held], *(end.coordinate for end in ends)]
        directions = [*np.eye(len(dofs))[is_held], *(end.direction for end in ends)]
        return np.array(coordinates, int), np.reshape(directions, (-1, len(dofs)))

    def chains(self, is_chosen: NDArray) -> tuple[NDArray, NDArray]:
        """In the members whose elements' rows are all chosen: rows, and the inner node's coordinate that each fixes."""
        owner = self.cuts.owner
        dofs = len(self.frame.dofs)
        rows = self.elements.deformations * np.arange(len(owner))[:, None] + np.arange(dofs)
        can_move = self.elements.can_move
        is_left_out = np.any(can_move & ~is_chosen[rows], axis=1)
        ends_inside = np.diff(owner, append=-1) == 0
        is_link = can_move & (ends_inside & ~np.isin(owner, owner[is_left_out]))[:, None]
        return rows[is_link], self.numbering.inner[:, dofs : 2 * dofs][is_link]

    def moving_part(self, motion: NDArray) -> str:
        """Words for what a motion of the coordinates moves most: a joint, or else a released member."""
        frame = self.frame
        sizes = np.abs(motion * self.levers)
        at_joints = sizes[self.numbering.slots]
        for candidates in (at_joints[:, : frame.dimension], at_joints):
            if candidates.max() > 1e-6 * sizes.max():
                joint, dof = np.unravel_index(candidates.argmax(), candidates.shape)
                verb = "move" if dof < frame.dimension else "turn" if frame.dimension == 2 else "turn or twist"
                return f"joint {list(frame.joints)[joint]!r} can {verb} in {frame.dofs[dof]} without straining anything"
        [moving] = self.numbering.names(sizes.argmax(keepdims=True))
        return f"the releases of member {moving.member!r} leave it free to move"

    @cached_property
    def _ends_by_joint(self) -> dict[str, list[GroundedEnd]]:
        by_joint: dict[str, list[GroundedEnd]] = {}
        for end in self.grounded_ends:
            by_joint.setdefault(end.joint, []).append(end)
        return by_joint

    def _element_properties(self) -> Properties:
        """Each property as an array over the elements."""
        frame = self.frame
        dimension = frame.dimension
        by_section = {name: section.properties for name, section in frame.sections.items()}
        by_member = []
        for member in frame.members.values():
            properties = by_section[member.section]
            by_member.append(properties._replace(GJ=0.0) if dimension == 3 and member.spins(3) else properties)
        table = np.reshape(by_member, (-1, len(Properties._fields)))
        return Properties(*table[self.cuts.owner].T)

    def _lump_rows(self) -> sparse.csr_array:
        numbering = self.numbering
        shape = (len(self.lumps), numbering.size)
        rows = [row for row, lump in enumerate(self.lumps) for _ in lump.ends]
        ends = [end for lump in self.lumps for end in lump.ends]
        weights = np.reshape([end.weights(self.frame.joints) for end in ends], (-1, len(DOFS[3])))
        slots = np.reshape([numbering.joint(end.joint) for end in ends], (-1, len(numbering.directions)))
        grounded = [row for row, lump in enumerate(self.lumps) if lump.grounded]
        of_joints = scatter(weights[:, numbering.directions], np.reshape(rows, (-1, 1)), slots, shape)
        return of_joints - scatter(1.0, grounded, numbering.grounds, shape)

    def _assemble(self, static: bool) -> None:
        frame = self.frame
        of_elements = block_diagonal(self.elements.deformation) @ self.numbering.gather
        strain = sparse.vstack([of_elements, self.stretch], format="csr")
        springs = np.array([lump.size.stiffness for lump in self.lumps], float)
        dashpots = np.array([lump.size.viscosity for lump in self.lumps], float)
        stiffnesses = np.r_[self.elements.rigidity.diagonal(axis1=1, axis2=2).ravel(), springs]

        resists = stiffnesses > 0
        if not static:
            resists[self.first_lump_row :] |= (dashpots > 0) | (self.lump_masses > 0)
        holding = self._find_unknowns(strain[resists])
        # Each holding spring is about as stiff as the coordinates that it acts on.
        neighbours = holding.power(2) @ (strain.power(2).T @ stiffnesses / self.levers**4)
        holding_springs = np.where(neighbours > 0, neighbours, 1.0)

        by_member = np.array([frame.loss_factor(frame.sections[m.section]) for m in frame.members.values()], float)
        element_losses = np.repeat(by_member[self.cuts.owner], self.elements.deformations)
        losses = np.r_[element_losses, [lump.loss_factor for lump in self.lumps]]
        usual_loss = losses[stiffnesses > 0].max(initial=0)
        diagonal = sparse.diags_array(np.r_[springs, holding_springs])
        self.strain = sparse.vstack([strain, holding], format="csr")
        self.rigidity = sparse.block_diag([block_diagonal(self.elements.rigidity), diagonal], format="csr")
        self.loss_factors = np.r_[losses, np.full(len(holding_springs), usual_loss)]
        self.viscosities = np.pad(dashpots, (len(element_losses), len(holding_springs)))

    def _find_unknowns(self, resisting: sparse.csr_array) -> sparse.csr_array:
        """Set `free` and `idle` from the rows that resist something. Returns rows that hold the skew idle motions."""
        numbering = self.numbering
        is_touched = abs(resisting).sum(axis=0) > 0
        is_free = is_touched & ~numbering.is_held
        self.free = np.flatnonzero(is_free)

        per_length = sparse.diags_array(1 / self.levers)
        skew = skew_idle_motions(resisting @ per_length, numbering.slots, is_free)
        left_out = numbering.slots[~(is_touched | numbering.is_held)[numbering.slots]]
        along_axes = scatter(1.0, np.arange(len(left_out)), left_out, (len(left_out), numbering.size))
        self.idle = sparse.vstack([along_axes, skew], format="csr") @ per_length
        return skew @ sparse.diags_array(self.levers)
