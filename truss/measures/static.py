"""Measures for constraints: static response, mass and natural frequency."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from truss.backends.exact.modes import MAX_MODES, ModeFinder
from truss.backends.exact.properties import PropertyTable
from truss.backends.exact.solver import Solver
from truss.errors import ModelError, unknown
from truss.measures.measure import Measure, Sensitivities, Values
from truss.measures.readings import Point, Quantity, as_points, read
from truss.measures.summed import WeightedSum
from truss.model.frame import Frame

STATIC_QUANTITIES = ("displacement", "reaction", "force", "stress")
STRESS_STATIONS = 17  # Along a member under a distributed load; its peak is then within 0.4 % of theirs.


class StaticResponse(Measure):
    """The size of a displacement, reaction or member force under a static load, or the largest stress.

    Several points give the root of the sum of squares. With no `points`, stress is sought in every member.
    """

    def __init__(
        self,
        frame: Frame,
        quantity: Quantity,
        points: Point | Mapping | Iterable[Point | Mapping] | None = None,
        case: str | None = None,
    ) -> None:
        super().__init__(frame)
        if quantity not in STATIC_QUANTITIES:
            raise unknown("static quantity", quantity, STATIC_QUANTITIES)
        self.quantity, self.case = quantity, frame.case(case)
        everywhere = _stress_points(frame, self.case) if quantity == "stress" else []
        self.points = as_points(frame, everywhere if points is None else points)
        gauges, products, stressed_sections = read(frame, quantity, self.points)
        solver = Solver(frame.at_rest(), [self.case], (), gauges, products, static=True)
        solver.check_static()
        self._square = WeightedSum(solver, np.zeros(1), np.ones((1, 1)), stressed_sections)

    def _value(self, xy: NDArray, values: Values) -> float:
        return abs(self._square._value(xy, values)) ** 0.5

    def _values(self, xy: NDArray, values: Values) -> NDArray:
        return np.abs(self._square._values(xy, values)) ** 0.5

    def _sensitivities(self, xy: NDArray, values: Values) -> Sensitivities:
        square, by_xy, by_parameter = self._square._sensitivities(xy, values)
        slope = 0.5 * square**-0.5 if square > 0 else 0.0
        return Sensitivities(abs(square) ** 0.5, slope * by_xy, {key: slope * d for key, d in by_parameter.items()})


def _stress_points(frame: Frame, case: str) -> list[Point]:
    """Every place where a member's stress can be largest."""
    stations: dict[Any, set[float]] = {member: {0.0, 1.0} for member in frame.members}
    weighed = any(gravity.case == case for gravity in frame.gravity)
    for member in frame.members if weighed else (q.member for q in frame.distributed_loads if q.case == case):
        stations[member].update(np.linspace(0, 1, STRESS_STATIONS).tolist())
    for force in frame.forces:
        if force.case == case and force.at:
            stations[force.member] |= {force.at * (1 - 1e-3), force.at}  # Forces jump under a load.
    return [Point(member=member, at=at) for member, fractions in stations.items() for at in sorted(fractions)]


class TotalMass(Measure):
    """The mass of all members and point masses."""

    def __init__(self, frame: Frame) -> None:
        super().__init__(frame)
        self._properties, self._ends = PropertyTable(frame), frame.connectivity
        masses = [self._properties.start["masses", index] for index in range(len(frame.masses))]
        self._mass_at = np.array([*self._properties.member_start, *masses], int) + 1

    def _value(self, xy: NDArray, values: Values) -> float:
        return self._sensitivities(xy, values).value

    def _sensitivities(self, xy: NDArray, values: Values) -> Sensitivities:
        properties, span = self._properties.vector(values), xy[self._ends[:, 1]] - xy[self._ends[:, 0]]
        lengths = np.linalg.norm(span, axis=1)
        if not lengths.all():
            self._moved(xy, values)  # Raises with the member's name.
        by_property = np.bincount(self._mass_at, np.r_[lengths, np.ones(len(self.frame.masses))], len(properties))
        pull, by_xy = span * (properties[self._mass_at[: len(span)]] / lengths)[:, None], np.zeros_like(xy)
        np.add.at(by_xy, self._ends, np.stack([-pull, pull], axis=1))
        return Sensitivities(float(by_property @ properties), by_xy, self._properties.chain(values, by_property))


class NaturalFrequency(Measure):
    """An undamped natural frequency in hertz; `mode` 1 is the lowest that is not zero.

    A repeated frequency has no gradient. The one returned is then that of one of its modes.
    """

    def __init__(self, frame: Frame, mode: int = 1) -> None:
        super().__init__(frame)
        if mode not in range(1, MAX_MODES + 1):
            raise ModelError(f"mode must be a whole number from 1 to {MAX_MODES:,}, not {mode}")
        self.mode, self._finder = int(mode), ModeFinder(frame)

    def _value(self, xy: NDArray, values: Values) -> float:
        return float(self._finder.elastic_mode(self._moved(xy, values), self.mode).frequencies_hz[0])

    def _sensitivities(self, xy: NDArray, values: Values) -> Sensitivities:
        moved = self._moved(xy, values)
        mode = self._finder.elastic_mode(moved, self.mode)
        by_xy, by_property = self._finder.gradient(moved, mode)
        return Sensitivities(float(mode.frequencies_hz[0]), by_xy, self._finder.properties.chain(values, by_property))
