"""Which of the joints' degrees of freedom have mass or stiffness, as Nastran's AUTOSPC and OMIT see them."""

from collections.abc import Collection

import numpy as np

from truss.exchange.nastran.grids import ALIGNED
from truss.model.frame import Frame
from truss.model.table import DOFS

Freedom = tuple[str, str]


def _named(joint: str, first: int, acts: np.ndarray) -> set[Freedom]:
    return {(joint, DOFS[3][first + axis]) for axis in np.flatnonzero(acts)}


def with_mass(frame: Frame, turning: Collection[str] = ()) -> set[Freedom]:
    """A member's mass is lumped on its joints' translations; for those in `turning`, on the rotations too."""
    found: set[Freedom] = set()
    massive = {name for name, section in frame.sections.items() if section.properties.mass}
    for name, member in frame.members.items():
        if member.section in massive:
            found |= {
                (joint, dof) for joint in member.joints for dof in DOFS[3][: 6 if name in turning else 3]
            }
    for mass in frame.masses:
        offset = np.pad(mass.offset or (0.0,) * frame.dimension, (0, 3 - frame.dimension))
        found |= _named(mass.joint, 0, np.full(3, mass.mass))
        found |= _named(
            mass.joint, 3, mass.inertia_tensor.diagonal() + mass.mass * (offset @ offset - offset**2)
        )
    return found


def adrift(frame: Frame) -> list[Freedom]:
    """Those that have mass, but no stiffness, support or tie. Nastran holds them unless AUTOSPC is NO."""
    held = {(joint, dof) for joint in frame.supports for dof in frame.held(joint)}
    held |= {(joint, dof) for tie in frame.ties for joint in tie.joints for dof in tie.dofs}
    for link in frame.springs:
        held |= {freedom for joint in link.ends for freedom in _named(joint, 0, link.unit_vector)}
    for member, axes in zip(frame.members.values(), frame.axes, strict=True):
        releases = member.released(frame.dimension)
        both = set(releases[0]) & set(releases[1])
        for joint, released in zip(member.joints, releases, strict=True):
            limp = {*released, *(across for across, about in (("uy", "rz"), ("uz", "ry")) if about in both)}
            stiff = np.kron(np.eye(2), axes)[[dof not in limp for dof in DOFS[3]]]
            held |= _named(joint, 0, np.abs(stiff).sum(axis=0) > ALIGNED)
    massive = with_mass(frame) - held
    return [(joint, dof) for joint in frame.joints for dof in frame.dofs if (joint, dof) in massive]
