"""Kinetic energy, and the flow of power."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from truss.backends.exact.gauges import ACTIVE, Gauge, Product
from truss.errors import ModelError
from truss.measures.quantities.base import Combination, PointQuantity, Quantity, Readings
from truss.model.frame import Frame
from truss.model.parts import check_member
from truss.model.units import UnitSystem
from truss.responses.points import Point, Points
from truss.responses.response import Response


class Energy(Quantity[str]):
    """The peak kinetic energy of whole members."""

    name = "energy"
    is_mean_square = False
    omega_power = 2
    random_factor = 1.0  # The level is a peak, which is twice the mean already.

    def unit(self, units: UnitSystem, dof: str | None = None) -> str:
        """That of an energy."""
        return units.energy

    def points(self, frame: Frame, given: Points) -> list[str]:
        """The names of the members, each once."""
        names = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        if not names or not all(isinstance(name, str) for name in names):
            raise ModelError("name at least one member whose energy counts")
        members = list(dict.fromkeys(map(str, names)))
        for member in members:
            check_member(frame, member)
        return members

    def amplitudes(self, response: Response, point: str) -> dict[str | None, NDArray]:
        """The member's energy."""
        return {None: response.energy(point)}

    def levels(self, response: Response, points: Sequence[str]) -> NDArray:
        """Each member's energy."""
        return np.column_stack([response.energy(member) for member in points])[..., None]

    def readings(self, frame: Frame, points: Sequence[str]) -> Readings:
        """The members."""
        return Readings(members=points)


class Power(PointQuantity):
    """The mean power that flows past a point, towards its member's second joint."""

    name = "power"
    is_mean_square = False
    is_signed = True
    follows_dissipation = True
    omega_power = 1

    def unit(self, units: UnitSystem, dof: str | None = None) -> str:
        """That of a power."""
        return units.power

    def check(self, frame: Frame, points: Sequence[Point]) -> None:
        """Refuse a joint or a `dof`."""
        self._check_on_members(points, has_direction=False)

    def amplitudes(self, response: Response, point: Point) -> dict[str | None, NDArray]:
        """The flow, with its sign."""
        return {None: response.power_flow(*point.on_member)}

    def levels(self, response: Response, points: Sequence[Point]) -> NDArray:
        """The flow at each point, with its sign."""
        return np.column_stack([response.power_flow(*point.on_member) for point in points])[..., None]

    def readings(self, frame: Frame, points: Sequence[Point]) -> Readings:
        """Each force times the part of its own motion that is a quarter of a cycle away."""
        gauges: list[Gauge] = []
        products = []
        for point in points:
            for dof in ACTIVE[frame.dimension]:
                products.append(Product(len(gauges), len(gauges) + 1, 1j))
                gauges += [Gauge("force", point, dof), Gauge("local motion", point, dof)]
        return Readings(gauges=gauges, products=products)


class AbsolutePower(Power):
    """The size of the power flow, so that nothing cancels between frequencies, points or load cases."""

    name = "absolute_power"
    is_signed = False
    combination = Combination.SUM_OF_SIZES

    def amplitudes(self, response: Response, point: Point) -> dict[str | None, NDArray]:
        """The size of the flow."""
        return {None: np.abs(response.power_flow(*point.on_member))}
