"""What resists the rotation of each joint, which decides where the moment of an offset link can go."""

from collections import defaultdict
from collections.abc import Iterable
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

ROTATIONS = ("rx", "ry", "rz")
UNRESISTED = 1e-6  # The share of a moment that may be left over where it counts as resisted.


class Hold(IntEnum):
    """What takes a moment at a joint. Of a link's two joints, the one with the firmer hold takes it all."""

    NOTHING = 0
    ATTACHMENT = 1
    SUPPORT = 2
    MEMBER = 3


def rotation_axes(dofs: Iterable[str | None], axes: NDArray | None = None) -> list[NDArray]:
    """The axis (3,) of each rotation among `dofs`, which refer to the rows of `axes` or else to the global axes."""
    rows = np.eye(3) if axes is None else axes
    return [rows[ROTATIONS.index(dof)] for dof in dofs if dof in ROTATIONS]


class Restraints:
    """The axes about which each joint of a frame of this `dimension` is restrained, and by what."""

    def __init__(self, dimension: int) -> None:
        self._dimension = dimension
        self._axes: dict[str, list[tuple[Hold, NDArray]]] = defaultdict(list)

    def add(self, joint: str, hold: Hold, axes: Iterable[NDArray]) -> None:
        """Record that `hold` restrains a joint about these axes, each (3,)."""
        self._axes[joint] += [(hold, axis) for axis in axes]

    def moment_hold(self, joint: str, force: NDArray) -> Hold:
        """The firmest of a joint's restraints, if together they take the moment of `force` (3,) on any arm."""
        moments = np.cross(np.eye(3)[: self._dimension], force)
        useful = [(hold, axis) for hold, axis in self._axes[joint] if np.abs(moments @ axis).max() > UNRESISTED]
        if not useful:
            return Hold.NOTHING
        resisted = np.array([axis for _, axis in self._axes[joint]])
        left_over = moments - moments @ np.linalg.pinv(resisted, rcond=UNRESISTED) @ resisted
        if np.abs(left_over).max() > UNRESISTED:
            return Hold.NOTHING
        return max(hold for hold, _ in useful)
