"""Lumps: the one kind of element that the back ends need in order to assemble any attachment."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


def in_space(vector: Sequence[float] | NDArray) -> NDArray:
    """A vector of two or three components, as (3,)."""
    return np.pad(np.asarray(vector, float), (0, 3 - len(vector)))


class Arm(NamedTuple):
    """A rigid arm from a joint, over a `share` of the way to the joint `towards`. It follows both as they move."""

    towards: str
    share: float


class LumpEnd(NamedTuple):
    """One joint's part in a lump's motion.

    That part is `direction` (6,) times the global ux, uy, uz, rx, ry and rz: of the joint itself, or of the tip
    of its `arm`.
    """

    joint: str
    direction: NDArray
    arm: Arm | None = None

    def weights(self, joints: Mapping[str, Sequence[float]]) -> NDArray:
        """The factors (6,) on the joint's own motions, with the joints at these coordinates."""
        if self.arm is None:
            return self.direction
        span = in_space(joints[self.arm.towards]) - in_space(joints[self.joint])
        by_rotation = np.cross(self.arm.share * span, self.direction[:3])
        return self.direction + np.r_[0, 0, 0, by_rotation]


class LumpSize(NamedTuple):
    """A lump's constants. They are complex while a derivative is taken by a complex step."""

    stiffness: float = 0.0
    mass: float = 0.0
    viscosity: float = 0.0


class Lump(NamedTuple):
    """Resists one motion, the sum over its `ends`, with (1 + iη)·stiffness + iω·viscosity − ω²·mass.

    A `grounded` lump has one end, and the motion of the ground along that end's direction is subtracted.
    Gravity loads a lump with its mass times the acceleration along its first end's direction.
    """

    ends: tuple[LumpEnd, ...]
    size: LumpSize
    loss_factor: float = 0.0
    grounded: bool = False
