"""What acts on each joint's six motions, gathered for all joints at once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from truss.backends.exact.mechanisms import Mechanism
from truss.backends.exact.solver import mechanisms
from truss.exchange.nastran.coordinates import ALIGNED, for_all_dofs
from truss.model.frame import Frame
from truss.model.table import DOF_INDEX, DOFS

MOVES = slice(0, 3)
TURNS = slice(3, 6)
#: A member that is pinned at both ends about one axis resists no translation across the other.
ACROSS = {"rz": "uy", "ry": "uz"}
FIRM = 1e-2  # Rows that are this strong about their weakest axis leave a joint no motion, beyond doubt.


class JointRows(NamedTuple):
    """`rows` (rows, 6) of about unit size over the global motions, and the `joints` (rows,) that they act on."""

    rows: NDArray
    joints: NDArray
    joint_count: int

    def shares(self) -> NDArray:
        """How much acts on each motion of each joint: (joints, 6)."""
        shares = np.zeros((self.joint_count, len(DOFS[3])))
        np.add.at(shares, self.joints, np.abs(self.rows))
        return shares

    def principal(self, three: slice) -> tuple[NDArray, NDArray]:
        """Each joint's falling singular values (joints, 3) among `three` motions, and their axes (joints, 3, 3)."""
        acts = self.rows[:, three].any(axis=1)
        joints = self.joints[acts]
        rows = self.rows[acts, three][np.argsort(joints, kind="stable")]
        sizes = np.bincount(joints, minlength=self.joint_count)
        starts = np.cumsum(sizes) - sizes
        strengths = np.empty((self.joint_count, 3))
        axes = np.empty((self.joint_count, 3, 3))
        for size in np.unique(sizes):
            alike = sizes == size
            # The zeros give every joint enough rows for three singular values.
            stacks = np.pad(rows[starts[alike, None] + np.arange(size)], ((0, 0), (0, 3), (0, 0)))
            _, strengths[alike], axes[alike] = np.linalg.svd(stacks, full_matrices=False)
        return strengths, axes


def resisted(frame: Frame) -> JointRows:
    """The motions that a member, spring, support or tie resists."""
    follows = _follows_joints(frame)
    for about, across in ACROSS.items():
        swings = ~follows[:, :, DOF_INDEX[about]].any(axis=1)
        follows[swings, :, DOF_INDEX[across]] = False

    unit = np.eye(len(DOFS[3]))
    others = _of_supports(frame)
    for joint, other, dof in frame.equalities:
        others += [(joint, unit[DOF_INDEX[dof]]), (other, unit[DOF_INDEX[dof]])]
    spring_lumps = [lump for lumps in frame.lumps().values() for lump in lumps if lump.size.stiffness]
    for end in (end for lump in spring_lumps for end in lump.ends):
        others.append((end.joint, end.direction))
        by_arm = end.weights(frame.joints) - end.direction
        if end.arm and np.linalg.norm(by_arm) > ALIGNED * _distance(frame, end.joint, end.arm.towards):
            others.append((end.joint, by_arm / np.linalg.norm(by_arm)))
    return _gathered(frame, follows, others)


def massless_mechanisms(frame: Frame) -> list[Mechanism]:
    """The motions of joints that neither strain nor move any mass, in a space frame whose members all have mass.

    In such a motion a member can at most spin. That holds most joints still, and the solver is asked about the rest.
    """
    follows = _follows_joints(frame)
    stays = _still_motions(frame, follows)
    joints = list(frame.joints)
    attached = {joint for attached in frame.attachments for joint in attached.part.attached_to}
    is_attached = np.array([joint in attached for joint in joints])

    ends = frame.connectivity
    can_move = np.any(follows & ~stays[ends], axis=(1, 2))
    if not can_move.any() and stays[is_attached].all():
        return []
    matters = can_move | is_attached[ends].any(axis=1)  # Members decide where a link's moment goes.
    members = {name: member for (name, member), kept in zip(frame.members.items(), matters, strict=True) if kept}
    supports = {}
    for joint, still in zip(joints, stays.tolist(), strict=True):
        held = frame.held(joint)
        supports[joint] = [dof for dof, is_still in zip(DOFS[3], still, strict=True) if is_still or dof in held]
    rest = frame.at_rest().replace(members=members, supports=supports, forces=(), distributed_loads=())
    return mechanisms(rest, massless=True)


def _still_motions(frame: Frame, follows: NDArray) -> NDArray:
    """Whether each joint's translations, and its rotations, must stay at zero while members only spin: (joints, 6)."""
    pins = follows.copy()
    pins[:, :, DOF_INDEX["rx"]] = False
    rows = _gathered(frame, pins, _of_supports(frame))
    stays = np.empty((rows.joint_count, len(DOFS[3])), bool)
    for three in (MOVES, TURNS):
        strengths, _ = rows.principal(three)
        stays[:, three] = strengths[:, -1:] > FIRM

    # Joints that members join without a release turn as one body.
    first, second = frame.connectivity[follows.all(axis=(1, 2))].T
    graph = sparse.coo_array((np.ones(len(first)), (first, second)), shape=(rows.joint_count, rows.joint_count))
    _, bodies = connected_components(graph, directed=False)
    stays[np.isin(bodies, bodies[stays[:, TURNS].all(axis=1)]), TURNS] = True
    return stays


def _follows_joints(frame: Frame) -> NDArray:
    """Whether each member follows its joint at each end in each local direction: (members, 2, 6)."""
    follows = np.ones((len(frame.members), 2, len(DOFS[3])), bool)
    dimension = frame.dimension
    for index, member in enumerate(frame.members.values()):
        if member.release_start or member.release_end:
            follows[index] = [[dof not in released for dof in DOFS[3]] for released in member.released(dimension)]
    return follows


def _of_supports(frame: Frame) -> list[tuple[str, NDArray]]:
    unit = np.eye(len(DOFS[3]))
    return [(joint, unit[DOF_INDEX[dof]]) for joint in frame.supports for dof in frame.held(joint)]


def _gathered(frame: Frame, acts: NDArray, others: list[tuple[str, NDArray]]) -> JointRows:
    """The local directions in which members' ends act, (members, 2, 6), and some other joints' rows."""
    member, end, dof = np.nonzero(acts)
    index = {joint: number for number, joint in enumerate(frame.joints)}
    rows = np.vstack([for_all_dofs(frame.axes)[member, dof], np.reshape([row for _, row in others], (-1, 6))])
    joints = np.r_[frame.connectivity[member, end], np.array([index[joint] for joint, _ in others], int)]
    return JointRows(rows, joints, len(index))


def _distance(frame: Frame, joint: str, other: str) -> float:
    return float(np.linalg.norm(np.subtract(frame.joints[joint], frame.joints[other])))
