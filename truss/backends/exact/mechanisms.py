"""Motions that strain nothing: the null space of the rows of G that measure deformation."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import splu

from truss.backends.exact.kernels.arrays import KIND, NEXT_ROW, ROW
from truss.backends.exact.kernels.waves import KINDS, Lump, Rod
from truss.backends.exact.system import System

STRAIN_FREE = 1e-9  # of the scaled deformation that a unit motion causes
SHIFT = 1e-13


class Mechanism(NamedTuple):
    joint: str
    dof: str
    description: str


def stiffness_rows(system: System, parameters: NDArray) -> NDArray:
    """The rows of G that some stiffness resists."""
    table = system.waves.table[parameters[:, 1] > 0].astype(int)
    return _rows(table, {kind: kind.deformations for kind in KINDS})


def inertia_rows(system: System, parameters: NDArray) -> NDArray:
    """The rows of G that move some mass."""
    table = system.waves.table[parameters[:, 2] > 0].astype(int)
    return _rows(table, {kind: range(1 if kind is Lump else 2 if kind is Rod else 4) for kind in KINDS})


def _rows(table: NDArray, offsets: dict) -> NDArray:
    rows = [table[table[:, KIND] == n, ROW] + offset for n, kind in enumerate(KINDS) for offset in offsets[kind]]
    return np.concatenate(rows)


def null_space(g: sparse.csr_array) -> NDArray:
    """A basis of the motions that `g` sends to zero, as columns; by block inverse iteration."""
    size = g.shape[1]
    if not size:
        return np.zeros((0, 0))
    g = sparse.diags_array(_reciprocal_norms(g, axis=1)) @ g
    scales = _reciprocal_norms(g, axis=0)
    g = sparse.vstack([g @ sparse.diags_array(scales), sparse.csr_array((size, size))]).tocsr()
    factor = splu(sparse.csc_array(g.T @ g + SHIFT * sparse.eye_array(size)))
    random, width = np.random.default_rng(0), 12
    while True:
        basis = random.standard_normal((size, min(width, size)))
        for _ in range(4):
            # Written as a correction, so that the factor's rounding errors do not stay in the result.
            basis = np.linalg.qr(basis - factor.solve(g.T @ (g @ basis)))[0]
        _, strains, directions = np.linalg.svd(g @ basis, full_matrices=False)
        if strains[0] > STRAIN_FREE or width >= size:
            return scales[:, None] * (basis @ directions[strains <= STRAIN_FREE].T)
        width *= 4


def _reciprocal_norms(g: sparse.csr_array, axis: int) -> NDArray:
    norms = np.sqrt(g.multiply(g).sum(axis=axis))
    # What rounding leaves of a zero must not be scaled up.
    return 1 / np.where(norms > 1e-14 * norms.max(initial=0), norms, 1.0)


def find_mechanisms(system: System, xy: NDArray, properties: NDArray, *, massless: bool = False) -> list[Mechanism]:
    """Independent motions that strain nothing; or only those that move no mass either."""
    frame = system.topology.frame
    g, parameters = system.place(xy, properties)
    g = g[:, system.unknowns]
    rows = stiffness_rows(system, parameters)
    motions = null_space(g[np.union1d(rows, inertia_rows(system, parameters)) if massless else rows])

    # A mechanism is named by a joint's translation, or else its rotation, or else the member that moves.
    topology, lever = system.topology, 1e-3 * np.ptp(xy, axis=0).max() or 1.0
    weights, owners = np.zeros(system.rows), np.zeros(system.rows, int)
    for element, waves in zip(topology.mesh.elements, topology.element_waves, strict=True):
        for first, following in system.waves.table[list(waves.values())][:, [ROW, NEXT_ROW]]:
            weights[first:following], owners[first:following] = 1e-7, element.member
    by_dof = [1.0 if dof[0] == "u" else lever for dof in frame.dofs]
    weights[topology.first_joint_row :] = np.tile(by_dof, len(frame.joints))
    seen = weights[:, None] * (g @ motions)

    found = []
    for index in range(seen.shape[1]):
        row = int(np.abs(seen[:, index]).argmax())
        seen -= np.outer(seen[:, index] / seen[row, index], seen[row])  # The rest leave this row still.
        if row < topology.first_joint_row:
            name, member = list(frame.members.items())[owners[row]]
            found.append(Mechanism(member.joints[0], "", f"the releases of member {name!r} leave it free to move"))
        else:
            joint_index, dof_index = divmod(row - topology.first_joint_row, len(frame.dofs))
            joint, dof = list(frame.joints)[joint_index], frame.dofs[dof_index]
            verb = "move" if dof[0] == "u" else "turn" if frame.dimension == 2 else "turn or twist"
            found.append(Mechanism(joint, dof, f"joint {joint!r} can {verb} in {dof} without straining anything"))
    return found
