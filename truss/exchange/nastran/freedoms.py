"""Which of the joints' degrees of freedom have mass or stiffness, as Nastran's AUTOSPC and OMIT see them."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from truss.backends.exact.solver import mechanisms
from truss.exchange.nastran.coordinates import ALIGNED
from truss.model.frame import Frame
from truss.model.lumps import in_space
from truss.model.table import DOF_INDEX, DOFS

TRANSLATIONS = DOFS[3][:3]
ROTATIONS = DOFS[3][3:]
# Radians. Nastran holds what has under 1e-8 of a grid's stiffness.
STRAIGHT = 1e-10
KINK = 1e-4
#: A member that is pinned at both ends about one axis resists no translation across the other.
ACROSS = {"rz": "uy", "ry": "uz"}


class Freedom(NamedTuple):
    """One global degree of freedom of a joint."""

    joint: str
    dof: str


def with_automatic_supports(frame: Frame) -> tuple[Frame, list[str]]:
    """The frame with the freedoms held that AUTOSPC would hold, and notes on them."""
    notes = []
    finders = {
        "freedoms with mass but no stiffness": adrift,
        "twists of straight members with no J": _kinked,
        "twists with neither stiffness nor inertia": _spinning,
    }
    for what, find in finders.items():
        held: list[Freedom] = []
        while found := find(frame):  # Holding one axis can leave a skew twist free about another.
            supports = {joint: frame.held(joint) for joint, _ in found}
            for joint, dof in found:
                supports[joint] += (dof,)
            frame = frame.replace(supports={**frame.supports, **supports})
            held += found
        if held:
            notes.append(f"like AUTOSPC, held {what}: {len(held)}, such as {held[-1].dof} of GRID {held[-1].joint}")
    return frame, notes


def with_mass(frame: Frame, turning: Collection[str] = ()) -> set[Freedom]:
    """A member's mass is lumped on its joints' translations; for those in `turning`, on the rotations too."""
    found = set()
    massive_sections = {name for name, section in frame.sections.items() if section.properties.mass}
    for name, member in frame.members.items():
        if member.section in massive_sections:
            dofs = DOFS[3] if name in turning else TRANSLATIONS
            found |= {Freedom(joint, dof) for joint in member.joints for dof in dofs}
    for mass in frame.masses:
        offset = in_space(mass.offset or ())
        about_joint = mass.inertia_tensor.diagonal() + mass.mass * (offset @ offset - offset**2)
        inertias = [mass.mass] * len(TRANSLATIONS) + about_joint.tolist()
        found |= {Freedom(mass.joint, dof) for dof, inertia in zip(DOFS[3], inertias, strict=True) if inertia}
    return found


def adrift(frame: Frame) -> list[Freedom]:
    """Those that have mass, but no stiffness, support or tie. Nastran holds them unless AUTOSPC is NO."""
    massive = with_mass(frame)
    found = []
    for joint, rows in _resisted(frame).items():
        shares = np.abs(rows).sum(axis=0)
        unresisted = [Freedom(joint, dof) for dof in frame.dofs if shares[DOF_INDEX[dof]] <= ALIGNED]
        found += [freedom for freedom in unresisted if freedom in massive]
    return found


def _kinked(frame: Frame) -> list[Freedom]:
    """Twists that only the rounding of coordinates resists, along a line of members with no J.

    Left free, each kink would act as a hinge.
    """
    found = []
    for joint, rows in _resisted(frame).items():
        _, (_, middle, least), axes = np.linalg.svd(rows[:, 3:], full_matrices=False)
        if STRAIGHT < least < KINK < middle:
            weakest_axis = axes[-1]
            found.append(Freedom(joint, ROTATIONS[np.abs(weakest_axis).argmax()]))
    return found


def _spinning(frame: Frame) -> list[Freedom]:
    """Twists with neither stiffness nor inertia, as of a free CBAR. Holding them changes no other motion."""
    sections = [frame.sections[member.section].properties for member in frame.members.values()]
    if (
        all(section.torsional_inertia for section in sections)
        or not all(section.mass for section in sections)  # A massless member could swing under a force.
        or any(force.mx or force.my or force.mz for force in frame.forces)
        or any(dashpot.dof in ROTATIONS or dashpot.at is not None for dashpot in frame.dashpots)
    ):
        return []
    found = mechanisms(frame.at_rest(), massless=True)
    return [Freedom(mechanism.joint, mechanism.dof) for mechanism in found if mechanism.dof in ROTATIONS]


def _resisted(frame: Frame) -> dict[str, NDArray]:
    """For each joint, rows of about unit size for the motions that a member, spring, support or tie resists."""
    unit: dict[str, NDArray] = dict(zip(DOFS[3], np.eye(6), strict=True))
    # The zeros give every joint enough rows for three singular values.
    rows = {joint: [np.zeros((3, 6)), *(unit[dof] for dof in frame.held(joint))] for joint in frame.joints}
    for joint, other, dof in frame.equalities:
        rows[joint].append(unit[dof])
        rows[other].append(unit[dof])

    spring_lumps = [lump for lumps in frame.lumps().values() for lump in lumps if lump.size.stiffness]
    for end in (end for lump in spring_lumps for end in lump.ends):
        rows[end.joint].append(end.direction)
        by_arm = end.weights(frame.joints) - end.direction
        if end.arm and np.linalg.norm(by_arm) > ALIGNED * _distance(frame, end.joint, end.arm.towards):
            rows[end.joint].append(by_arm / np.linalg.norm(by_arm))

    for member, axes in zip(frame.members.values(), frame.axes, strict=True):
        at_start, at_end = member.released(frame.dimension)
        swinging = [across for about, across in ACROSS.items() if about in at_start and about in at_end]
        local_motions = np.kron(np.eye(2), axes)
        for joint, released in zip(member.joints, (at_start, at_end), strict=True):
            rows[joint].append(local_motions[[dof not in (*released, *swinging) for dof in DOFS[3]]])
    return {joint: np.vstack(parts) for joint, parts in rows.items()}


def _distance(frame: Frame, joint: str, other: str) -> float:
    return float(np.linalg.norm(np.subtract(frame.joints[joint], frame.joints[other])))
