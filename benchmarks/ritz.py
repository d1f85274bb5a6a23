"""The speed baseline: band energy by cubic elements and load-dependent Ritz vectors, in SciPy alone.

It is the fastest route that we found without compiled code of our own. It takes frames of one isotropic
section, with clamped supports and one force at a joint or at the middle of a member.
"""

import numpy as np
import scipy.linalg
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.sparse.linalg import splu

ROD_K, ROD_M = np.array([[1.0, -1], [-1, 1]]), np.array([[2.0, 1], [1, 2]]) / 6
BEAM_K = np.array([[12.0, 6, -12, 6], [6, 4, -6, 2], [-12, -6, 12, -6], [6, 2, -6, 4]])
BEAM_M = np.array([[156.0, 22, 54, -13], [22, 4, 13, -3], [54, 13, 156, -22], [-13, -3, -22, 4]]) / 420


class RitzEnergy:
    def __init__(self, energy, elements=12, vectors=48, frequencies=140):
        frame, self.elements, self.vectors = energy.frame, elements, vectors
        self.frame, self.ends, self.dofs = frame, frame.connectivity, len(frame.dofs)
        self.section = next(iter(frame.sections.values())).properties
        names, joints = list(frame.members), list(frame.joints)
        self.measured = [names.index(member) for member in energy.members]

        inner = len(joints) + np.arange(len(names) * (elements - 1)).reshape(len(names), -1)
        chains = np.hstack([self.ends[:, :1], inner, self.ends[:, 1:]])
        pairs = np.stack([chains[:, :-1], chains[:, 1:]], axis=-1)
        graph = sparse.csr_array((np.ones(pairs.size), (pairs.ravel(), pairs[..., ::-1].ravel())))
        order = reverse_cuthill_mckee(graph, symmetric_mode=True)
        order = order[~np.isin(order, [joints.index(joint) for joint in frame.supports])]
        self.size, node = self.dofs * len(order), np.full(graph.shape[0], -1)
        node[order] = np.arange(len(order))
        self.equations = (self.dofs * node[pairs][..., None] + np.arange(self.dofs)).reshape(*pairs.shape[:2], -1)
        rows, columns = np.broadcast_arrays(self.equations[..., None], self.equations[..., None, :])
        self.free = (rows >= 0) & (columns >= 0)
        keys, self.entry = np.unique(columns[self.free] * self.size + rows[self.free], return_inverse=True)
        self.pattern = keys % self.size, np.searchsorted(keys // self.size, np.arange(self.size + 1))

        (force,) = frame.forces
        at = joints.index(force.joint) if force.joint else chains[names.index(force.member), elements // 2]
        self.load = np.zeros(self.size)
        self.load[self.dofs * node[at] + np.arange(frame.dimension)] = force.components[: frame.dimension]
        ((low, high),), (nodes, self.weights) = energy.bands_hz, np.polynomial.legendre.leggauss(frequencies)
        self.omega = np.pi * (low + high + (high - low) * nodes)
        self.shift = 2 * np.pi**2 * (low**2 + high**2)

    def element_matrices(self, xy):
        """Stiffness and mass of each member's elements, in global axes."""
        span = xy[self.ends[:, 1]] - xy[self.ends[:, 0]]
        length, p, n = np.linalg.norm(span, axis=1), self.section, self.dofs
        x, h = span / length[:, None], length[:, None, None] / self.elements
        turn = np.zeros((len(x), n, n))
        if n == 3:
            turn[:, 0, :2], turn[:, 1, :2], turn[:, 2, 2] = x, x[:, ::-1] * [-1, 1], h[:, 0, 0]
            rods, beams = [(0, p.EA, p.mass)], [(1, 2)]
        else:
            y = np.cross(x, [0.36, 0.48, 0.8])
            y /= np.linalg.norm(y, axis=1, keepdims=True)
            z = np.cross(x, y)
            turn[:, :3, :3] = np.stack([x, y, z], axis=1)
            turn[:, 3:, 3:] = np.stack([x, -y * h[:, 0], z * h[:, 0]], axis=1)
            rods, beams = [(0, p.EA, p.mass), (3, p.GJ, p.torsional_inertia)], [(1, 5), (2, 4)]
        local = np.zeros((2, len(x), 2 * n, 2 * n))
        for dof, rigidity, mass in rods:
            at = np.array([dof, dof + n])
            local[..., at[:, None], at] = rigidity / h * ROD_K, mass * h * ROD_M
        for pair in beams:
            at = np.r_[pair, np.add(pair, n)]
            local[..., at[:, None], at] = p.EIz / h**3 * BEAM_K, p.mass * h * BEAM_M
        both = np.zeros_like(local[0])
        both[:, :n, :n] = both[:, n:, n:] = turn
        return both.transpose(0, 2, 1) @ local @ both

    def assemble(self, matrices):
        values = np.broadcast_to(matrices[:, None], self.free.shape)[self.free]
        return sparse.csc_array((np.bincount(self.entry, values), *self.pattern), shape=(self.size, self.size))

    def __call__(self, xy):
        k, m = self.element_matrices(xy)
        shifted, mass = self.assemble(k - self.shift * m), self.assemble(m)
        solve = splu(shifted, permc_spec="NATURAL").solve
        basis, momenta = np.empty((2, self.vectors, self.size))
        pushed = self.load
        for i in range(self.vectors):
            vector = solve(pushed)
            for _ in range(2):
                vector -= momenta[:i] @ vector @ basis[:i]
            pushed = mass @ vector
            scale = (vector @ pushed) ** -0.5
            basis[i], momenta[i] = scale * vector, scale * pushed
            pushed = momenta[i]
        squares, mix = scipy.linalg.eigh(basis @ (shifted @ basis.T))
        return self.modal_sum(squares + self.shift, basis.T @ mix, m)

    def modal_sum(self, squares, modes, m):
        damping = self.frame.damping
        shapes = np.linalg.cholesky(m[self.measured]).transpose(0, 2, 1)[:, None] @ modes[self.equations[self.measured]]
        shapes = shapes.reshape(-1, len(squares)) * (self.load @ modes)
        real = squares[:, None] - self.omega**2
        imag = damping.loss_factor * squares[:, None] + damping.mass_proportional * self.omega
        size = real**2 + imag**2
        energy = ((shapes @ (real / size)) ** 2 + (shapes @ (imag / size)) ** 2).sum(axis=0)
        return self.weights * self.omega**2 @ energy / 4
