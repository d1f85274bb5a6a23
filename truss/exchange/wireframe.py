"""A frame as numbered points and lines, the way that viewers take it."""

import importlib
from types import ModuleType
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from truss.errors import ModelError
from truss.model.frame import Frame
from truss.model.table import DOFS
from truss.responses import curves as results


class Wireframe(NamedTuple):
    points: NDArray
    """(points, 3): the joints in their order, and then each member's own points."""
    members: NDArray
    """(members, points along one): indices of `points`."""
    motions: NDArray
    """(frequencies or modes, points, 6)"""


def wireframe(subject: Frame | results.Result) -> Wireframe:
    if isinstance(subject, Frame):
        return Wireframe(in_space(subject.xy), subject.connectivity, np.empty((0, len(subject.joints), 6)))
    frame, (curves, along) = subject.frame, results.curves(subject)
    points = np.vstack([frame.xy, curves.reshape(-1, frame.dimension)])
    count, dofs = len(along), len(frame.dofs)
    at_joints = subject.joint_displacements.reshape(count, len(frame.joints), dofs)
    motions = np.zeros((count, len(points), 6), at_joints.dtype)
    moving = np.concatenate([at_joints, along.reshape(count, len(points) - len(frame.joints), dofs)], axis=1)
    motions[..., [DOFS[3].index(dof) for dof in frame.dofs]] = moving
    return Wireframe(in_space(points), np.arange(len(frame.joints), len(points)).reshape(curves.shape[:2]), motions)


def in_space(points: NDArray) -> NDArray:
    return np.pad(points, ((0, 0), (0, 3 - points.shape[1])))


def optional(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ImportError:
        raise ModelError(f"this format needs {name}: pip install 'quietframe[exchange]'") from None
