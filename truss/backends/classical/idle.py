"""Motions of a joint that nothing touches, such as its rotation where every member is pinned to it."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from truss.backends.classical.algebra import scatter

UNTOUCHED = 1e-13  # The squared cosine between a motion and all that acts on its joint, below which nothing does.


def skew_idle_motions(rows: sparse.csr_array, slots: NDArray, is_free: NDArray) -> sparse.csr_array:
    """As rows of unit length, the combinations of one joint's free coordinates on which none of `rows` acts.

    `slots` holds the coordinates of each joint. Only directions count: a stiff spring hides no soft one.
    """
    width = slots.shape[1]
    directions, joints = _directions_at_joints(rows, slots)
    directions *= is_free[slots[joints]]
    touch = np.eye(width) * ~is_free[slots][:, None]
    np.add.at(touch, joints, directions[:, :, None] * directions[:, None])

    shares, motions = np.linalg.eigh(touch)
    joint, which = np.nonzero(shares < UNTOUCHED)
    idle = motions[joint, :, which] * is_free[slots[joint]]
    return scatter(idle, np.arange(len(joint))[:, None], slots[joint], (len(joint), len(is_free)))


def _directions_at_joints(rows: sparse.csr_array, slots: NDArray) -> tuple[NDArray, NDArray]:
    """For every row and every joint that it acts on: the unit direction in which it does, and that joint."""
    count, width = slots.shape
    entries = rows[:, slots.ravel()].tocoo()
    joint, dof = np.divmod(entries.col, width)
    pairs, pair_of_entry = np.unique(entries.row.astype(np.int64) * count + joint, return_inverse=True)
    directions = np.zeros((len(pairs), width))
    directions[pair_of_entry, dof] = entries.data
    return directions / np.linalg.norm(directions, axis=1, keepdims=True), pairs % count
