"""The speed baseline: band energy by cubic elements and load-dependent Ritz vectors, in SciPy alone.

It is the fastest route that we found without compiled code of our own. It takes frames of one isotropic
section, with clamped supports and one force at a joint or at the middle of a member.
"""

import numpy as np
import scipy.linalg
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.sparse.linalg import splu

# An element of unit length. A beam's rotations are scaled by the length.
ROD_K = np.array([[1.0, -1], [-1, 1]])
ROD_M = np.array([[2.0, 1], [1, 2]]) / 6
BEAM_K = np.array([[12.0, 6, -12, 6], [6, 4, -6, 2], [-12, -6, 12, -6], [6, 2, -6, 4]])
BEAM_M = np.array([[156.0, 22, 54, -13], [22, 4, 13, -3], [54, 13, 156, -22], [-13, -3, -22, 4]]) / 420
SKEW = [0.36, 0.48, 0.8]  # Along no member, so that it orients them all.
CLAMPED = -1  # in place of a node's number


class RitzEnergy:
    """A function of the joints' coordinates that approximates the band measure `energy`.

    `equations` (members, elements, 2 · dofs) numbers each element's freedoms, and is negative where they are clamped.
    """

    def __init__(self, energy, elements=12, vectors=48, frequencies=140):
        self.frame = energy.frame
        self.elements = elements
        self.vectors = vectors
        self.ends = self.frame.connectivity
        self.dofs = len(self.frame.dofs)
        self.section = next(iter(self.frame.sections.values())).properties
        self.measured = [list(self.frame.members).index(member) for member in energy.members]

        chains = self._chains()
        pairs = np.stack([chains[:, :-1], chains[:, 1:]], axis=-1)
        number = self._number_nodes(pairs)
        self.size = self.dofs * (number.max() + 1)
        by_end = self.dofs * number[pairs][..., None] + np.arange(self.dofs)
        self.equations = by_end.reshape(len(chains), elements, -1)
        self._find_pattern()

        [force] = self.frame.forces
        if force.joint:
            loaded = list(self.frame.joints).index(force.joint)
        else:
            loaded = chains[list(self.frame.members).index(force.member), elements // 2]
        dimension = self.frame.dimension
        self.load = np.zeros(self.size)
        self.load[self.dofs * number[loaded] + np.arange(dimension)] = force.components[:dimension]

        [(low, high)] = energy.bands_hz
        nodes, self.weights = np.polynomial.legendre.leggauss(frequencies)
        self.omega = np.pi * (low + high + (high - low) * nodes)
        self.shift = 2 * np.pi**2 * (low**2 + high**2)  # The middle of the band, in ω².

    def __call__(self, xy):
        """The band energy of one geometry."""
        stiffnesses, masses = self.element_matrices(xy)
        shifted = self.assemble(stiffnesses - self.shift * masses)
        basis = self._ritz_vectors(shifted, self.assemble(masses))
        squares, mix = scipy.linalg.eigh(basis @ (shifted @ basis.T))
        return self.modal_sum(squares + self.shift, basis.T @ mix, masses)

    def element_matrices(self, xy):
        """The stiffness and the mass of each member's elements, in global axes: (2, members, 2 · dofs, 2 · dofs)."""
        span = xy[self.ends[:, 1]] - xy[self.ends[:, 0]]
        lengths = np.linalg.norm(span, axis=1)
        h = lengths[:, None, None] / self.elements
        section = self.section
        n = self.dofs
        if self.frame.dimension == 2:
            rods = [(0, section.EA, section.mass)]
            beams = [(1, 2)]
        else:
            rods = [(0, section.EA, section.mass), (3, section.GJ, section.torsional_inertia)]
            beams = [(1, 5), (2, 4)]

        local = np.zeros((2, len(span), 2 * n, 2 * n))
        for dof, rigidity, mass in rods:
            at = np.array([dof, dof + n])
            local[..., at[:, None], at] = rigidity / h * ROD_K, mass * h * ROD_M
        for deflection, rotation in beams:
            at = np.array([deflection, rotation, deflection + n, rotation + n])
            local[..., at[:, None], at] = section.EIz / h**3 * BEAM_K, section.mass * h * BEAM_M

        to_local = np.zeros_like(local[0])
        to_local[:, :n, :n] = to_local[:, n:, n:] = self._turn(span / lengths[:, None], h[:, 0])
        return to_local.transpose(0, 2, 1) @ local @ to_local

    def assemble(self, matrices):
        """The frame's sparse matrix, from one matrix for the elements of each member."""
        values = np.broadcast_to(matrices[:, None], self._is_free.shape)[self._is_free]
        return sparse.csc_array((np.bincount(self._entry, values), *self._pattern), shape=(self.size, self.size))

    def modal_sum(self, squares, modes, masses):
        """The band energy from some modes' ω² and mass-normalised shapes."""
        # With M = L·Lᵀ for each measured element, its energy is a sum of squares of Lᵀ·u.
        roots = np.linalg.cholesky(masses[self.measured]).transpose(0, 2, 1)
        shapes = roots[:, None] @ modes[self.equations[self.measured]]
        shapes = shapes.reshape(-1, len(squares)) * (self.load @ modes)
        damping = self.frame.damping
        real = squares[:, None] - self.omega**2
        imag = damping.loss_factor * squares[:, None] + damping.mass_proportional * self.omega
        size = real**2 + imag**2
        energy = ((shapes @ (real / size)) ** 2 + (shapes @ (imag / size)) ** 2).sum(axis=0)
        return self.weights * self.omega**2 @ energy / 4

    def _chains(self):
        """The nodes along each member. The joints are the first nodes."""
        members = len(self.ends)
        inner = len(self.frame.joints) + np.arange(members * (self.elements - 1)).reshape(members, -1)
        return np.hstack([self.ends[:, :1], inner, self.ends[:, 1:]])

    def _number_nodes(self, pairs):
        """Each node's place in an order of narrow bandwidth."""
        graph = sparse.csr_array((np.ones(pairs.size), (pairs.ravel(), pairs[..., ::-1].ravel())))
        order = reverse_cuthill_mckee(graph, symmetric_mode=True)
        supported = [list(self.frame.joints).index(joint) for joint in self.frame.supports]
        order = order[~np.isin(order, supported)]
        number = np.full(graph.shape[0], CLAMPED)
        number[order] = np.arange(len(order))
        return number

    def _find_pattern(self):
        rows, columns = np.broadcast_arrays(self.equations[..., None], self.equations[..., None, :])
        self._is_free = (rows >= 0) & (columns >= 0)
        keys, self._entry = np.unique(columns[self._is_free] * self.size + rows[self._is_free], return_inverse=True)
        entry_columns, entry_rows = np.divmod(keys, self.size)
        self._pattern = entry_rows, np.searchsorted(entry_columns, np.arange(self.size + 1))

    def _turn(self, x, h):
        """From a node's global motions to local ones, with each slope scaled by the element's length `h`."""
        turn = np.zeros((len(x), self.dofs, self.dofs))
        if self.frame.dimension == 2:
            turn[:, 0, :2] = x
            turn[:, 1, :2] = x[:, ::-1] * [-1, 1]
            turn[:, 2, 2:] = h
        else:
            y = np.cross(x, SKEW)
            y /= np.linalg.norm(y, axis=1, keepdims=True)
            z = np.cross(x, y)
            turn[:, :3, :3] = np.stack([x, y, z], axis=1)
            turn[:, 3:, 3:] = np.stack([x, -y * h, z * h], axis=1)
        return turn

    def _ritz_vectors(self, shifted, mass):
        """Each is the response to the last one's inertia, made mass-orthonormal to those before it."""
        solve = splu(shifted, permc_spec="NATURAL").solve
        basis = np.empty((self.vectors, self.size))
        momenta = np.empty_like(basis)
        load = self.load
        for i in range(self.vectors):
            vector = solve(load)
            for _ in range(2):  # Once is not enough in floating point.
                vector -= momenta[:i] @ vector @ basis[:i]
            momentum = mass @ vector
            scale = (vector @ momentum) ** -0.5
            basis[i] = scale * vector
            momenta[i] = scale * momentum
            load = momenta[i]
        return basis
