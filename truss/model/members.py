"""Members, and the local axes that orient them."""

from collections.abc import Mapping
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray

from truss.errors import ModelError
from truss.model.parts import Layout, Part, check_directions, check_joints, dofs_or
from truss.model.sections import Section
from truss.model.table import DOFS, Dof, Number

STEEP = 0.9  # A member whose direction has a larger global y than this is oriented by −x, not by y.
REVERSED = 1e-12  # Below this, 1 + the cosine of a member's turn leaves the axis of the turn undefined.
NEXT = [1, 2, 0]  # For each of x, y and z, the axis after it,
LAST = [2, 0, 1]  # and the one after that.

Release = Annotated[Literal["pinned"] | tuple[Dof, ...], dofs_or("pinned")]


class Member(Part):
    """A straight, uniform beam.

    Parameters
    ----------
    joints
        The names of its two joints. Local x runs from the first to the second.
    section
        The name of its section.
    y_axis
        In 3-D, a vector towards local y. It is needed unless the section bends alike both ways.
    release_start, release_end
        The local degrees of freedom in which that end is free of its joint; "pinned" frees all its rotations.
    """

    joints: tuple[str, str]
    section: str
    y_axis: tuple[Number, Number, Number] | None = None
    release_start: Release = ()
    release_end: Release = ()

    def released(self, dimension: int) -> list[tuple[str, ...]]:
        """The local degrees of freedom that are free at each end."""
        rotations = DOFS[dimension][dimension:]
        return [rotations if end == "pinned" else end for end in (self.release_start, self.release_end)]

    def spins(self, dimension: int) -> bool:
        """Whether both ends are free to twist. It then carries no torsion, and its spin is left out."""
        return all("rx" in end for end in self.released(dimension))

    def rigid_dofs(self, end: int, dimension: int) -> list[str]:
        """The local degrees of freedom in which the member's start (0) or end (1) follows its joint."""
        released = self.released(dimension)[end]
        return [dof for dof in DOFS[dimension] if dof not in released]

    def check_in(self, frame: Layout) -> None:
        """Raise `ModelError` if its joints are unknown or coincide, or its keys do not suit the dimension."""
        check_joints(frame, *self.joints)
        start, end = self.joints
        if frame.joints[start] == frame.joints[end]:
            raise ModelError(f"zero length: joints {start!r} and {end!r} coincide")
        for released in self.released(frame.dimension):
            check_directions(frame, *released)
            if not self.y_axis and frame.dimension == 3 and _tells_y_from_z(released):
                raise ModelError("give y_axis, since its releases tell local y from z")
        if self.y_axis and frame.dimension == 2:
            raise ModelError("a plane frame has no use for this y_axis")


def check_oriented(members: Mapping[str, Member], sections: Mapping[str, Section]) -> None:
    """Raise `ModelError` if a member in space has no `y_axis`, and one of these sections that needs it."""
    oriented = {name for name, section in sections.items() if not section.is_isotropic}
    if not oriented:
        return
    for name, member in members.items():
        if member.section in oriented and not member.y_axis:
            raise ModelError(f"members.{name}: give y_axis, since its section is not the same all round")


def _tells_y_from_z(released: tuple[str, ...]) -> bool:
    return ("uy" in released) != ("uz" in released) or ("ry" in released) != ("rz" in released)


def default_towards_y(local_x: NDArray) -> NDArray:
    """What orients members in space that have no `y_axis`: (members, 3), from their unit directions (members, 3)."""
    is_steep = np.abs(local_x[:, 1:2]) > STEEP
    return np.where(is_steep, [-1.0, 0.0, 0.0], [0.0, 1.0, 0.0])


def local_axes(local_x: NDArray, towards_y: NDArray) -> NDArray:
    """Local x, y and z as rows, (members, 3, 3), from unit directions and vectors towards y, each (members, 3)."""
    local_y = towards_y - local_x * _dot(local_x, towards_y)
    local_y /= np.linalg.norm(local_y, axis=1, keepdims=True)
    local_z = local_x[:, NEXT] * local_y[:, LAST] - local_x[:, LAST] * local_y[:, NEXT]  # np.cross is far slower.
    return np.stack([local_x, local_y, local_z], axis=1)


def carried_y(axes: NDArray, new_x: NDArray) -> NDArray:
    """Local y (members, 3) once members with these `axes` have turned the shortest way to the directions `new_x`."""
    old_x = axes[:, 0]
    old_y = axes[:, 1]
    closeness = 1 + _dot(old_x, new_x)
    lean = np.where(closeness > REVERSED, _dot(old_y, new_x) / np.maximum(closeness, REVERSED), 0.0)
    return old_y - lean * (old_x + new_x)


def _dot(first: NDArray, second: NDArray) -> NDArray:
    return np.sum(first * second, axis=1, keepdims=True)
