"""What a measure reads at points of a frame, as products of gauges."""

from collections.abc import Iterable, Mapping
from itertools import combinations_with_replacement
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from truss.backends.exact.assembly import ACTIVE, Gauge
from truss.backends.exact.properties import STEP, stepped
from truss.backends.exact.system import Product
from truss.errors import ModelError, unknown
from truss.model.frame import Frame
from truss.model.parts import Parameter
from truss.model.table import DOFS, FORCES
from truss.responses.points import Point

Quantity = Literal["displacement", "velocity", "acceleration", "reaction", "force", "stress", "power"]
MOTIONS = ("displacement", "velocity", "acceleration")
STRESS_FORCES = (0, 4, 5)  # fx, my and mz
STRESS_PAIRS = np.array(list(combinations_with_replacement(range(3), 2)))


class Readings(NamedTuple):
    """The measure is the sum of the `products`; for stress, of those that govern."""

    gauges: list[Gauge]
    products: list[Product]
    stressed_sections: list[str]  # at each point


def as_points(frame: Frame, points: Point | Mapping | Iterable[Point | Mapping]) -> list[Point]:
    listed: Any = [points] if isinstance(points, Point | Mapping | str) else list(points)
    if not all(isinstance(point, Point | Mapping) for point in listed):
        raise ModelError("give each point as a table, such as {'joint': 'B'} or {'member': 'AB', 'at': 0.5}")
    found = [point if isinstance(point, Point) else Point(**point) for point in listed]
    if not found:
        raise ModelError("give at least one point to measure at")
    for point in found:
        point.check_in(frame)
    return found


def read(frame: Frame, quantity: Quantity, points: list[Point]) -> Readings:
    if quantity not in get_args(Quantity):
        raise unknown("quantity", quantity, get_args(Quantity))
    readings, active = Readings([], [], []), ACTIVE[frame.dimension]

    def gauge(kind: str, point: Point, dof: int) -> int:
        readings.gauges.append(Gauge(kind, point, dof))
        return len(readings.gauges) - 1

    for point in points:
        if quantity in ("force", "stress", "power") and point.member is None:
            raise ModelError(f"{quantity} is read along a member: give member and at, not joint {point.joint!r}")
        if quantity in ("stress", "power") and point.dof:
            raise ModelError(f"{quantity} has no direction: leave out dof")
        if quantity == "stress":
            section = frame.members[str(point.member)].section
            stress_factors(frame, section)
            readings.stressed_sections.append(section)
            forces = [gauge("force", point, dof) for dof in STRESS_FORCES]
            readings.products.extend(Product(forces[i], forces[j]) for i, j in STRESS_PAIRS)
        elif quantity == "power":
            pairs = [(gauge("force", point, dof), gauge("local motion", point, dof)) for dof in active]
            readings.products.extend(Product(force, motion, 1j) for force, motion in pairs)
        else:
            names = [(DOFS[3] if quantity in MOTIONS else FORCES)[dof] for dof in active]
            if point.dof and point.dof not in names:
                raise unknown(f"direction of {quantity}", point.dof, names)
            dofs = [active[names.index(point.dof)]] if point.dof else active[: frame.dimension]
            if quantity == "reaction":
                check_grounded(frame, point.joint)
            squares = [gauge("motion" if quantity in MOTIONS else quantity, point, dof) for dof in dofs]
            readings.products.extend(Product(index, index) for index in squares)
    return readings


def check_grounded(frame: Frame, joint: str | None) -> None:
    if joint is None or joint not in {*frame.supports, *(link.joint for link in (*frame.springs, *frame.dashpots))}:
        raise ModelError(f"a reaction is read at a joint with a support or a link to the ground, unlike {joint!r}")


def stress_factors(frame: Frame, section: str) -> NDArray:
    try:
        return frame.sections[section].stress_factors(frame.dimension)
    except ModelError as error:
        raise ModelError(f"sections.{section}: {error}") from None


def stress_bound(frame: Frame, sections: list[str]) -> NDArray:
    """Weights on a stress's products whose sum peaks wherever any fibre's stress does, and about as high."""
    largest = {name: np.abs(stress_factors(frame, name)).max(axis=0) for name in set(sections)}
    first, second = STRESS_PAIRS.T
    return np.concatenate([np.where(first == second, largest[name][first] ** 2, 0) for name in sections])


class GoverningStress(NamedTuple):
    """The point and fibre with the largest mean-square stress."""

    value: float
    product_weights: NDArray
    by_parameter: dict[Parameter, float]  # at fixed forces


def governing_stress(
    frame: Frame, values: Mapping[Parameter, float], sections: list[str], product_means: NDArray
) -> GoverningStress:
    def weights(section: Any) -> NDArray:
        first, second = section.stress_factors(frame.dimension)[:, STRESS_PAIRS].transpose(2, 0, 1)
        return first * second * np.where(STRESS_PAIRS[:, 0] == STRESS_PAIRS[:, 1], 1, 2)

    current = frame.changed_tables(values).get("sections", frame.sections)
    means, names = product_means.reshape(len(sections), -1), np.array(sections)
    squares, fibres = np.empty(len(means)), np.empty(len(means), int)
    for name in set(sections):
        by_fibre = means[names == name] @ weights(current[name]).T
        squares[names == name], fibres[names == name] = by_fibre.max(axis=1), by_fibre.argmax(axis=1)
    point = int(squares.argmax())
    fibre, chosen = fibres[point], np.zeros_like(means)
    chosen[point] = weights(current[sections[point]])[fibre]
    slopes = {
        parameter: float(weights(stepped(frame, values, parameter))[fibre].imag @ means[point] / STEP)
        for parameter in values
        if parameter[:2] == ("sections", sections[point])
    }
    return GoverningStress(float(squares[point]), chosen.ravel(), slopes)
