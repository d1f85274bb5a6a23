"""Motions, forces and energies recovered from a mesh's coordinates."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from truss.backends.classical.mesh import Mesh
from truss.errors import ModelError

ROUNDING = 1e-11  # As a share of the largest motion.


@dataclass(frozen=True, eq=False)
class MeshFields:
    """The classical back end's `truss.backends.fields.Fields`, where each method is described."""

    mesh: Mesh
    frequencies_hz: NDArray
    values: NDArray
    """Every coordinate's amplitude: (frequencies, coordinates)."""
    unbalanced: NDArray
    """The force left over on every coordinate, which is the reaction where it is held."""

    def joint_motions(self) -> NDArray:
        """(frequencies, joints, dofs)."""
        return self.values[:, self.mesh.slots]

    def joint_motion(self, joint: str) -> NDArray:
        """(frequencies, dofs)."""
        return self.values[:, self.mesh.joint(joint)]

    def reaction(self, joint: str) -> NDArray:
        """(frequencies, dofs)."""
        mesh = self.mesh
        total = self.unbalanced[:, mesh.joint(joint)] * np.isin(mesh.frame.dofs, mesh.frame.held(joint))
        for link, ground in zip(mesh.links, mesh.grounds, strict=True):
            if link.joint == joint:
                total = total + self.unbalanced[:, ground, None] * link.unit_vector[mesh.directions]
        return total

    def member_motion(self, member: str, at: NDArray) -> NDArray:
        """(frequencies, points, dofs), in the member's axes."""
        return self._local(self.mesh.elements.motion, member, at)

    def member_force(self, member: str, at: NDArray) -> NDArray:
        """(frequencies, points, dofs), in the member's axes."""
        elastic = self._local(self.mesh.elements.force, member, at)
        if np.isrealobj(elastic):
            return elastic
        loss = self.mesh.loss_factors[self.mesh.member(member)] * (self._omega > 0)
        damping = loss + self._omega * self.mesh.frame.damping.coefficients[1]
        return (1 + 1j * damping)[:, None, None] * elastic

    def energy(self, member: str) -> NDArray:
        """(frequencies,)."""
        elements = self.mesh.elements_of(member)
        coefficients = self._coefficients(elements)
        momenta = (coefficients[..., None, :] @ self.mesh.elements.mass[elements])[..., 0, :]
        return self._omega**2 / 2 * np.sum(coefficients.conj() * momenta, axis=(-2, -1)).real

    def dissipation(self, member: str) -> NDArray:
        """Raises `ModelError`."""
        raise ModelError("classical elements and the modal sum give no dissipation")

    def rounding_error(self) -> Self:
        """Noise of the size that rounding may have left in these fields."""
        noise = ROUNDING * np.random.default_rng(0).standard_normal(self.mesh.size)
        values, unbalanced = (
            np.abs(part).max(axis=-1, keepdims=True) * noise for part in (self.values, self.unbalanced)
        )
        return replace(self, values=values * (1 + 1j * np.roll(np.sign(noise), 1)), unbalanced=unbalanced)

    @property
    def _omega(self) -> NDArray:
        return 2 * np.pi * self.frequencies_hz

    def _coefficients(self, elements: NDArray) -> NDArray:
        gather = self.mesh.gather_of(elements)
        used = np.unique(gather.indices)
        coefficients = (gather[:, used] @ self.values[:, used].T).T
        return coefficients.reshape(len(self.values), len(elements), self.mesh.elements.size)

    def _local(self, field: NDArray, member: str, at: NDArray) -> NDArray:
        elements, fractions = self.mesh.locate(member, at)
        shapes = self.mesh.elements.at(field, elements, fractions)
        return np.einsum("ndc,fnc->fnd", shapes, self._coefficients(elements))
