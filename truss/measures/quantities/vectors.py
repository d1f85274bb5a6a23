"""Quantities with directions: motions, reactions and member forces."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from truss.backends.exact.gauges import ACTIVE, Gauge, Product
from truss.errors import unknown
from truss.measures.quantities.base import PointQuantity, Readings
from truss.model.frame import Frame
from truss.model.table import DOFS, FORCES
from truss.model.units import UnitSystem
from truss.responses.points import Point, check_grounded, grounded_joints
from truss.responses.response import Response
from truss.responses.stress import force_names

ABOUT_AN_AXIS = (*DOFS[3][3:], *FORCES[3:])


class VectorQuantity(PointQuantity):
    """Has a component for each of the frame's `dofs`. With no `dof`, the squares of those along the axes add."""

    gauge_kind: ClassVar[str]

    @abstractmethod
    def directions(self, frame: Frame) -> Sequence[str]:
        """The names of its components."""

    @abstractmethod
    def vector(self, response: Response, point: Point) -> NDArray:
        """All its components, on the last axis."""

    def check(self, frame: Frame, points: Sequence[Point]) -> None:
        """Refuse a `dof` that is not one of its `directions`."""
        for point in points:
            if point.dof and point.dof not in self.directions(frame):
                raise unknown(f"direction of {self.name}", point.dof, self.directions(frame))

    def amplitudes(self, response: Response, point: Point) -> dict[str | None, NDArray]:
        """The component in the point's `dof`, or all of them."""
        components = zip(self.directions(response.frame), np.moveaxis(self.vector(response, point), -1, 0), strict=True)
        return {dof: component for dof, component in components if point.dof in (None, dof)}

    def levels(self, response: Response, points: Sequence[Point]) -> NDArray:
        """The mean square at each point."""
        vectors = (self.vector(response, point)[:, self._counted(response.frame, point)] for point in points)
        return np.column_stack([np.sum(np.abs(vector) ** 2, axis=1) / 2 for vector in vectors])[..., None]

    def readings(self, frame: Frame, points: Sequence[Point]) -> Readings:
        """The square of each component that counts."""
        active = ACTIVE[frame.dimension]
        gauges = [Gauge(self.gauge_kind, point, active[i]) for point in points for i in self._counted(frame, point)]
        return Readings(gauges=gauges, products=[Product(index, index) for index in range(len(gauges))])

    def _counted(self, frame: Frame, point: Point) -> list[int]:
        return [self.directions(frame).index(point.dof)] if point.dof else list(range(frame.dimension))


class Motion(VectorQuantity):
    """A displacement, or one of its rates, in global axes."""

    gauge_kind = "motion"
    per_time: ClassVar[str] = ""

    def unit(self, units: UnitSystem, dof: str | None = None) -> str:
        """A length or an angle, or its rate."""
        return ("rad" if dof in ABOUT_AN_AXIS else units.length) + self.per_time

    def directions(self, frame: Frame) -> Sequence[str]:
        """The frame's `dofs`."""
        return frame.dofs


class Displacement(Motion):
    """Translations and rotations."""

    name = "displacement"
    has_static_form = True

    def vector(self, response: Response, point: Point) -> NDArray:
        """`Response.displacement`."""
        return response.displacement(point.joint, member=point.member, at=point.at)


class Velocity(Motion):
    """The rate of the displacement."""

    name = "velocity"
    omega_power = 2
    per_time = "/s"

    def vector(self, response: Response, point: Point) -> NDArray:
        """`Response.velocity`."""
        return response.velocity(point.joint, member=point.member, at=point.at)


class Acceleration(Motion):
    """The rate of the velocity."""

    name = "acceleration"
    omega_power = 4
    per_time = "/s²"

    def vector(self, response: Response, point: Point) -> NDArray:
        """`Response.acceleration`."""
        return response.acceleration(point.joint, member=point.member, at=point.at)


class ForceQuantity(VectorQuantity):
    """Forces and moments."""

    has_static_form = True

    def unit(self, units: UnitSystem, dof: str | None = None) -> str:
        """That of a force, or of a moment."""
        return units.moment if dof in ABOUT_AN_AXIS else units.force

    def directions(self, frame: Frame) -> Sequence[str]:
        """The forces that go with the frame's `dofs`."""
        return force_names(frame.dimension)


class Reaction(ForceQuantity):
    """What the ground exerts on a joint, in global axes."""

    name = "reaction"
    gauge_kind = "reaction"

    def check(self, frame: Frame, points: Sequence[Point]) -> None:
        """Refuse also a joint that the ground does not hold."""
        super().check(frame, points)
        grounded = grounded_joints(frame)
        for point in points:
            check_grounded(point.joint, grounded)

    def vector(self, response: Response, point: Point) -> NDArray:
        """`Response.reaction`."""
        return response.reaction(str(point.joint))


class MemberForce(ForceQuantity):
    """The forces inside a member, in its own axes."""

    name = "force"
    gauge_kind = "force"

    def check(self, frame: Frame, points: Sequence[Point]) -> None:
        """Refuse also a joint."""
        self._check_on_members(points, has_direction=True)
        super().check(frame, points)

    def vector(self, response: Response, point: Point) -> NDArray:
        """`Response.member_force`."""
        return response.member_force(*point.on_member)
