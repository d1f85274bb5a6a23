"""Measures of the response to a static load."""

import numpy as np
from numpy.typing import NDArray

from truss.backends.arithmetic import default_arithmetic
from truss.backends.exact.gauges import Gauge, Product
from truss.backends.exact.properties import STEP
from truss.backends.exact.solver import Solver
from truss.backends.exact.sums import FrequencySum
from truss.errors import ModelError, unknown
from truss.measures.exact_reader import ExactReader, current_sections, stepped_sections
from truss.measures.excitation import check_excited
from truss.measures.measure import Measure, Sensitivities, Values
from truss.measures.quantities import QUANTITIES
from truss.measures.quantities.base import Quantity, Readings
from truss.measures.quantities.stress import pairs_of, square_weights
from truss.model.frame import Frame
from truss.model.table import FORCES
from truss.responses.points import Governing, Point, Points
from truss.responses.stress import STRESS_FORCES, WorstFibre, fibre_factors, stressed_spans, worst_fibre


class StaticResponse(Measure):
    """The size of a displacement, reaction or member force under a static load, or the largest stress.

    Parameters
    ----------
    frame
        The frame, with its loads.
    quantity
        "displacement", "reaction", "force" or "stress".
    points
        One or several: each a `Point`, a table of its keys, or a joint's name. Several give the root of the sum of
        their squares, or the largest stress. Without `points`, stress is found exactly wherever it is largest.
    case
        The load case, which must be named if the frame has several.

    Raises
    ------
    ModelError
        If the points have unlike units, or the case's loads cannot reach any of them.
    """

    @default_arithmetic
    def __init__(self, frame: Frame, quantity: str, points: Points | None = None, case: str | None = None) -> None:
        super().__init__(frame)
        static_ones = [name for name, kind in QUANTITIES.items() if kind.has_static_form]
        if quantity not in static_ones:
            raise unknown("static quantity", quantity, static_ones)
        self.quantity = quantity
        self.case = frame.static_case(case)
        self._square: SquareAtPoints | SquareOfWorstStress
        if points is None and quantity == "stress":
            self._square = SquareOfWorstStress(frame, self.case)
        else:
            self._square = SquareAtPoints(frame, QUANTITIES[quantity], () if points is None else points, self.case)
        self.points = self._square.points

    def _value(self, xy: NDArray, values: Values) -> float:
        return self._square._value(xy, values) ** 0.5

    def _values(self, xy: NDArray, values: Values) -> NDArray:
        return np.sqrt(self._square._values(xy, values))

    def _sensitivities(self, xy: NDArray, values: Values) -> Sensitivities:
        square = self._square._sensitivities(xy, values)
        size = abs(square.value) ** 0.5
        return square.chained(size, 0.5 / size if size else 0.0)

    def _governing(self, xy: NDArray, values: Values) -> Governing:
        square = self._square._governing(xy, values)
        return Governing(square.value**0.5, point=square.point)


class SquareAtPoints(Measure):
    """The square of a static quantity at given points."""

    def __init__(self, frame: Frame, quantity: Quantity[Point], points: Points, case: str) -> None:
        super().__init__(frame)
        self.points = quantity.points(frame, points)
        self._reader = ExactReader(frame.at_rest(), quantity, self.points, [case], static=True)
        self._sum = _at_rest(self._reader.solver)
        check_excited(frame, [case], quantity.readings(frame, self.points), static=True)

    def _value(self, xy: NDArray, values: Values) -> float:
        square, _ = self._reader.total(self._sum, xy, values)
        return abs(square)

    def _values(self, xy: NDArray, values: Values) -> NDArray:
        return np.abs(self._sum.values(xy, values)) if self._reader.terms_add else super()._values(xy, values)

    def _sensitivities(self, xy: NDArray, values: Values) -> Sensitivities:
        return self._reader.sensitivities(self._sum, xy, values)

    def _governing(self, xy: NDArray, values: Values) -> Governing:
        square, rival = self._reader.total(self._sum, xy, values)
        return Governing(abs(square), point=self._reader.quantity.point_of(rival, self.frame, self.points))


class SquareOfWorstStress(Measure):
    """The square of the largest static stress anywhere in the members."""

    def __init__(self, frame: Frame, case: str) -> None:
        super().__init__(frame)
        if not frame.members:
            raise ModelError("there is no member in which to seek a stress")
        self._spans = stressed_spans(frame, case, frame.members)
        stations = [Point(member=span.member, at=at) for span in self._spans for at in span.stations]
        self.points = QUANTITIES["stress"].points(frame, stations)

        # The square of a stress between stations is made of the products of all the forces that its span reads.
        dofs = [FORCES.index(force) for force in STRESS_FORCES[frame.dimension]]
        gauges = [Gauge("force", point, dof) for point in self.points for dof in dofs]
        products: list[Product] = []
        self._products_of: list[slice] = []
        self._gauges_of: list[slice] = []
        first = 0
        for span in self._spans:
            count = len(span.nodes) * len(dofs)
            own = [Product(first + a, first + b) for a, b in pairs_of(count)]
            self._gauges_of.append(slice(first, first + count))
            self._products_of.append(slice(len(products), len(products) + len(own)))
            products += own
            first += count
        self._product_count = len(products)
        self._sum = _at_rest(Solver(frame.at_rest(), [case], (), gauges, products, static=True))
        check_excited(frame, [case], Readings(gauges=gauges), static=True)

    def _value(self, xy: NDArray, values: Values) -> float:
        return self._governing(xy, values).value

    def _governing(self, xy: NDArray, values: Values) -> Governing:
        worst = self._worst(self._forces(xy, values), values)
        return Governing(worst.stress**2, point=worst.point)

    def _sensitivities(self, xy: NDArray, values: Values) -> Sensitivities:
        """The stress is level at its peak, so the peak's own movement along the member changes nothing."""
        forces = self._forces(xy, values)
        worst = self._worst(forces, values)
        name = self.frame.members[str(worst.point.member)].section
        factors = fibre_factors(name, current_sections(self.frame, values)[name], self.frame.dimension)[worst.fibre]
        product_weights = np.zeros(self._product_count)
        product_weights[self._products_of[worst.span]] = square_weights(np.outer(worst.shares, factors).ravel())
        _, by_xy, by_parameter = self._sum.derivatives(xy, values, product_weights)

        # A section changes the stress through its factors too, even at fixed forces.
        forces_there = worst.shares @ forces[self._gauges_of[worst.span]].reshape(len(worst.shares), -1)
        for parameter, section in stepped_sections(self.frame, values).items():
            if parameter[1] == name:
                slopes = fibre_factors(name, section, self.frame.dimension)[worst.fibre].imag / STEP
                by_parameter[parameter] += 2 * worst.stress * float(slopes @ forces_there)
        return Sensitivities(worst.stress**2, by_xy, by_parameter)

    def _forces(self, xy: NDArray, values: Values) -> NDArray:
        """What the gauges read: (gauges,)."""
        return self._sum.readings(xy, values).real.ravel()

    def _worst(self, forces: NDArray, values: Values) -> WorstFibre:
        sections = current_sections(self.frame, values)
        return worst_fibre(self.frame, sections, self._spans, forces.reshape(len(self.points), -1))


def _at_rest(solver: Solver) -> FrequencySum:
    solver.check_static()
    return FrequencySum(solver, np.zeros(1), np.ones((1, 1)))
