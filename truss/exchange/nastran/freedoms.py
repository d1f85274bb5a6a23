"""Which of the joints' degrees of freedom have mass or stiffness, as Nastran's AUTOSPC and OMIT see them."""

from collections.abc import Collection

import numpy as np

from truss.backends.exact.solver import mechanisms
from truss.exchange.nastran.grids import ALIGNED
from truss.model.frame import Frame
from truss.model.table import DOFS

Freedom = tuple[str, str]
STRAIGHT, KINK = 1e-10, 1e-4  # Radians. Nastran holds what has under 1e-8 of a grid's stiffness.


def _named(joint: str, first: int, acts: np.ndarray) -> set[Freedom]:
    return {(joint, DOFS[3][first + axis]) for axis in np.flatnonzero(acts)}


def with_mass(frame: Frame, turning: Collection[str] = ()) -> set[Freedom]:
    """A member's mass is lumped on its joints' translations; for those in `turning`, on the rotations too."""
    found: set[Freedom] = set()
    massive = {name for name, section in frame.sections.items() if section.properties.mass}
    for name, member in frame.members.items():
        if member.section in massive:
            found |= {(joint, dof) for joint in member.joints for dof in DOFS[3][: 6 if name in turning else 3]}
    for mass in frame.masses:
        offset = np.pad(mass.offset or (0.0,) * frame.dimension, (0, 3 - frame.dimension))
        found |= _named(mass.joint, 0, np.full(3, mass.mass))
        found |= _named(mass.joint, 3, mass.inertia_tensor.diagonal() + mass.mass * (offset @ offset - offset**2))
    return found


def adrift(frame: Frame) -> list[Freedom]:
    """Those that have mass, but no stiffness, support or tie. Nastran holds them unless AUTOSPC is NO."""
    massive = with_mass(frame)
    return [
        (joint, dof)
        for joint, rows in _resisted(frame).items()
        for dof, share in zip(DOFS[3], np.abs(rows).sum(axis=0), strict=True)
        if share <= ALIGNED and dof in frame.dofs and (joint, dof) in massive
    ]


def kinked(frame: Frame) -> list[Freedom]:
    """Twists that only the rounding of coordinates resists, along a line of members with no J.

    Left free, each kink would act as a hinge.
    """
    found = []
    for joint, rows in _resisted(frame).items():
        _, sizes, axes = np.linalg.svd(rows[:, 3:], full_matrices=False)
        if STRAIGHT < sizes[2] < KINK < sizes[1]:
            found.append((joint, DOFS[3][3 + np.abs(axes[2]).argmax()]))
    return found


def spinning(frame: Frame) -> list[Freedom]:
    """Twists with neither stiffness nor inertia, as of a free CBAR. Holding them changes no other motion."""
    sections = [frame.sections[member.section].properties for member in frame.members.values()]
    if (
        all(section.torsional_inertia for section in sections)
        or not all(section.mass for section in sections)  # A massless member could swing under a force.
        or any(any(force.components[3:]) for force in frame.forces)
        or any(dashpot.unit_vector[3:].any() for dashpot in frame.dashpots)
    ):
        return []
    return [(m.joint, m.dof) for m in mechanisms(frame.at_rest(), massless=True) if m.dof in DOFS[3][3:]]


def _resisted(frame: Frame) -> dict[str, np.ndarray]:
    """For each joint, unit rows for the motions that a member, spring, support or tie resists."""
    unit: dict[str, np.ndarray] = dict(zip(DOFS[3], np.eye(6), strict=True))
    rows = {joint: [np.zeros((3, 6)), *map(unit.__getitem__, frame.held(joint))] for joint in frame.joints}
    for tie in frame.ties:
        for joint in tie.joints:
            rows[joint] += [unit[dof] for dof in tie.dofs]
    for link in frame.springs:
        for joint in link.attached_to:
            rows[joint].append(link.unit_vector)
    for member, axes in zip(frame.members.values(), frame.axes, strict=True):
        releases, local = member.released(frame.dimension), np.kron(np.eye(2), axes)
        both = set(releases[0]) & set(releases[1])
        for joint, released in zip(member.joints, releases, strict=True):
            limp = {*released, *(across for across, about in (("uy", "rz"), ("uz", "ry")) if about in both)}
            rows[joint].append(local[[dof not in limp for dof in DOFS[3]]])
    return {joint: np.vstack(parts) for joint, parts in rows.items()}
