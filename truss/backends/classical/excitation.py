"""A load case on a mesh: consistent forces and prescribed motions, as vectors times powers of ω."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from truss.backends.classical.mesh import Mesh
from truss.errors import ModelError
from truss.model.loads import BaseMotion, DistributedLoad, Force, Gravity, Unbalance
from truss.model.parts import Place
from truss.model.table import DOFS

Terms = dict[int, NDArray]


class Excitation:
    def __init__(self, mesh: Mesh, case: str | None) -> None:
        self.mesh, self.case = mesh, mesh.frame.case(case)
        forces: Terms = defaultdict(lambda: np.zeros(mesh.size, complex))
        motions: Terms = defaultdict(lambda: np.zeros(mesh.size, complex))
        # What the members carry, on the elements' coefficients.
        inner: Terms = defaultdict(lambda: np.zeros((len(mesh.owner), mesh.elements.size), complex))

        for load in (load for load in mesh.frame.loads if load.case == self.case):
            components = load.phasor * np.array(load.components)
            match load:
                case Force():
                    self._add_point(load, components, forces[0], inner[0])
                case Unbalance():
                    components[list(load.amplitudes)] = list(load.amplitudes.values())
                    self._add_point(load, components, forces[2], inner[2])
                case DistributedLoad():
                    self._add_spread(mesh.elements_of(load.member), 1.0, components, inner[0])
                case Gravity():
                    components[: mesh.frame.dimension] = load.phasor * np.array(load.acceleration)
                    self._add_spread(np.arange(len(mesh.owner)), mesh.elements.inertia[:, :1], components, inner[0])
                    for mass in mesh.frame.masses:
                        forces[0][mesh.joint(mass.joint)] += mass.mass * components[:3] @ mesh.arm(mass)
                case BaseMotion():
                    amplitude, power = load.motion
                    motions[power] += amplitude * self._shaken(load)
        for power, coefficients in inner.items():
            forces[power] += mesh.gather.T @ coefficients.ravel()
        self.forces, self.motions = dict(forces), dict(motions)
        self._check_carried()

    def evaluate(self, terms: Terms, omega: NDArray) -> NDArray:
        """The sum of `forces`, `motions` or the like at each frequency: (frequencies, coordinates)."""
        if min(terms, default=0) < 0 and not omega.all():
            raise ModelError("a base velocity or acceleration has no finite displacement at 0 Hz")
        total = np.zeros((len(omega), self.mesh.size), complex)
        for power, vector in terms.items():
            total += np.outer(omega**power, vector)
        return total

    def _add_point(self, place: Place, components: NDArray, forces: NDArray, inner: NDArray) -> None:
        mesh = self.mesh
        if place.joint is not None:
            forces[mesh.joint(place.joint)] += components[mesh.directions]
            return
        element, fraction = mesh.locate(str(place.member), place.at or 0.0)
        local = mesh.rotations[mesh.owner[element[0]]] @ components[mesh.directions]
        shapes = mesh.elements.at(mesh.elements.motion, element, fraction)[0]
        if np.abs(local[~shapes.any(axis=1)]).sum() > 1e-9 * np.abs(local).sum():
            raise ModelError(f"member {place.member!r} is loaded in twist, but is free to spin about its axis")
        inner[element[0]] += local @ shapes

    def _add_spread(self, elements: NDArray, weights: NDArray | float, components: NDArray, inner: NDArray) -> None:
        mesh = self.mesh
        local = weights * (mesh.rotations[mesh.owner[elements]] @ components[mesh.directions])
        means = mesh.elements.motion[elements, :, 0]
        inner[elements] += np.einsum("e,ed,edc->ec", mesh.elements.lengths[elements], local, means)

    def _shaken(self, load: BaseMotion) -> NDArray:
        """How far each held coordinate moves for a unit motion of the base."""
        mesh, frame = self.mesh, self.mesh.frame
        joints, pattern = set(load.joints or frame.joints), np.zeros(mesh.size)
        for joint in joints:
            if load.dof in frame.held(joint):
                pattern[mesh.joint(joint)[frame.dofs.index(load.dof)]] = 1
        for link, ground in zip(mesh.links, mesh.grounds, strict=True):
            if link.joint in joints:
                pattern[ground] = link.unit_vector[DOFS[3].index(load.dof)]
        if not pattern.any():
            raise ModelError(f"the base motion in {load.dof} moves no support, spring or dashpot")
        return pattern

    def _check_carried(self) -> None:
        mesh = self.mesh
        for force in self.forces.values():
            lost = np.abs(mesh.untouched @ force) > 1e-9 * np.abs(force).max()
            if lost.any():
                slot = np.abs(mesh.untouched[[lost.argmax()]].toarray()).argmax()
                joint, dof = np.argwhere(mesh.slots == slot)[0]
                name = list(mesh.frame.joints)[joint]
                raise ModelError(f"joint {name!r} is loaded in {mesh.frame.dofs[dof]}, which nothing resists")
