"""Finds the joints that a symmetry pairs."""

from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from truss.errors import ModelError
from truss.model.frame import Frame

MIRROR_TOLERANCE = 1e-6  # of the frame's size


class JointFinder:
    """A frame, with an index of its joints by their places that all its variables share."""

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self._names = list(frame.joints)

    def mirror_image(self, joint: str, normal: int, position: float) -> str:
        """The joint's image in the plane where the coordinate `normal` is `position`; itself if it lies there."""
        point = np.array(self.frame.joints[joint])
        tolerance = MIRROR_TOLERANCE * (self._tree.maxes - self._tree.mins).max()
        if abs(point[normal] - position) <= tolerance / 2:
            return joint
        point[normal] = 2 * position - point[normal]
        found = [self._names[index] for index in sorted(self._tree.query_ball_point(point, tolerance))]
        if len(found) != 1:
            there = f"there are {', '.join(found)}" if found else "there is none"
            raise ModelError(f"joint {joint!r} needs one mirror image at {point.round(9).tolist()}; {there}")
        return found[0]

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.frame.xy)
