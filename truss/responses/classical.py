"""Motions, forces and energies recovered from a mesh's coordinates."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from truss.backends.classical.mesh import Mesh
from truss.errors import ModelError
from truss.model.frame import Frame

ROUNDING = 1e-11  # As a share of the largest motion.


@dataclass(frozen=True, eq=False)
class MeshResponse:
    """Is read like the exact solver's response. Results lead with the frequency or mode, unless static."""

    mesh: Mesh
    frequencies_hz: NDArray
    values: NDArray
    """Every coordinate's amplitude."""
    unbalanced: NDArray
    """The force left over on every coordinate, which is the reaction where it is held."""

    @property
    def frame(self) -> Frame:
        return self.mesh.frame

    @property
    def joint_displacements(self) -> NDArray:
        return self.values[..., self.mesh.slots]

    def displacement(
        self, joint: str | None = None, *, member: str | None = None, at: ArrayLike | None = None
    ) -> NDArray:
        """The global motion of a joint, or `at` one or more fractions of a member's length."""
        if joint is not None and member is None and at is None:
            return self.values[..., self.mesh.joint(joint)]
        if joint is not None or member is None or at is None:
            raise ModelError("give a joint, or a member and at")
        return self._local(self.mesh.elements.motion, member, at) @ self.mesh.rotations[self.mesh.member(member)]

    def velocity(self, joint: str | None = None, *, member: str | None = None, at: ArrayLike | None = None) -> NDArray:
        return self._scaled(1j * self._omega, self.displacement(joint, member=member, at=at))

    def acceleration(
        self, joint: str | None = None, *, member: str | None = None, at: ArrayLike | None = None
    ) -> NDArray:
        return self._scaled(-(self._omega**2), self.displacement(joint, member=member, at=at))

    def reaction(self, joint: str) -> NDArray:
        """The global force that the ground exerts on a joint, through its support and its grounded links."""
        mesh = self.mesh
        total = self.unbalanced[..., mesh.joint(joint)] * np.isin(self.frame.dofs, self.frame.held(joint))
        for link, ground in zip(mesh.links, mesh.grounds, strict=True):
            if link.joint == joint:
                total = total + self.unbalanced[..., ground, None] * link.unit_vector[mesh.directions]
        return total

    def member_force(self, member: str, at: ArrayLike) -> NDArray:
        """The local force that the part beyond `at` exerts on the part before it."""
        elastic = self._local(self.mesh.elements.force, member, at)
        if np.isrealobj(elastic):
            return elastic
        loss = self.mesh.loss_factors[self.mesh.member(member)] * (self._omega > 0)
        return self._scaled(1 + 1j * (loss + self._omega * self.frame.damping.coefficients[1]), elastic)

    def fibre_stresses(self, member: str, at: ArrayLike) -> NDArray:
        """The normal stress in each outermost fibre, on the last axis."""
        forces = np.zeros((*self.values.shape[:-1], *np.shape(at), 6), self.values.dtype)
        forces[..., self.mesh.directions] = self.member_force(member, at)
        section = self.frame.sections[self.frame.members[member].section]
        return forces[..., [0, 4, 5]] @ section.stress_factors(self.frame.dimension).T

    def stress(self, member: str, at: ArrayLike) -> NDArray:
        """The largest amplitude of normal stress in the section."""
        return np.abs(self.fibre_stresses(member, at)).max(axis=-1)

    def energy(self, member: str) -> NDArray:
        """The member's peak kinetic energy."""
        elements = self.mesh.elements_of(member)
        coefficients = self._coefficients(elements)
        momenta = (coefficients[..., None, :] @ self.mesh.elements.mass[elements])[..., 0, :]
        return self._omega**2 / 2 * np.sum(coefficients.conj() * momenta, axis=(-2, -1)).real

    def power_flow(self, member: str, at: ArrayLike) -> NDArray:
        """The mean power that passes `at`, towards the member's second joint."""
        velocity = self._scaled(1j * self._omega, self._local(self.mesh.elements.motion, member, at))
        return -np.sum(self.member_force(member, at) * velocity.conj(), axis=-1).real / 2

    def rounding_error(self) -> Self:
        """Noise of the size that rounding may have left in this response."""
        noise = ROUNDING * np.random.default_rng(0).standard_normal(self.mesh.size)
        values, unbalanced = (
            np.abs(part).max(axis=-1, keepdims=True) * noise for part in (self.values, self.unbalanced)
        )
        return replace(self, values=values * (1 + 1j * np.roll(np.sign(noise), 1)), unbalanced=unbalanced)

    @property
    def _omega(self) -> NDArray:
        return 2 * np.pi * self.frequencies_hz

    @staticmethod
    def _scaled(factors: NDArray, results: NDArray) -> NDArray:
        return (results.T * factors).T

    def _coefficients(self, elements: NDArray) -> NDArray:
        gather = self.mesh.gather_of(elements)
        used = np.unique(gather.indices)
        coefficients = (gather[:, used] @ self.values[..., used].T).T
        return coefficients.reshape(*self.values.shape[:-1], len(elements), self.mesh.elements.size)

    def _local(self, field: NDArray, member: str, at: ArrayLike) -> NDArray:
        elements, fractions = self.mesh.locate(member, at)
        shapes = self.mesh.elements.at(field, elements, fractions)
        results = np.einsum("ndc,...nc->...nd", shapes, self._coefficients(elements))
        return results.reshape(*self.values.shape[:-1], *np.shape(at), len(self.frame.dofs))
