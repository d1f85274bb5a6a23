"""Normal stress from member forces, and its exact maximum along members under a static load.

Between point loads, a member's static forces are straight lines, or parabolas under a distributed load. So is
each fibre's stress, and two or three stations give all of it.
"""

from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from truss.errors import within
from truss.model.frame import Frame
from truss.model.sections import Section
from truss.model.table import DOFS, FORCES
from truss.responses.points import Point

#: By the frame's dimension, the member forces that cause normal stress.
STRESS_FORCES = {2: ("fx", "mz"), 3: ("fx", "my", "mz")}
SAME_PLACE = 1e-12  # Loads closer than this fraction of their member differ in place only by rounding.


def force_names(dimension: int) -> list[str]:
    """The names of the forces that go with a frame's `dofs`."""
    return [FORCES[DOFS[3].index(dof)] for dof in DOFS[dimension]]


def stress_forces(forces: NDArray, dimension: int) -> NDArray:
    """The `STRESS_FORCES` among the member forces on the last axis."""
    names = force_names(dimension)
    return forces[..., [names.index(name) for name in STRESS_FORCES[dimension]]]


def fibre_factors(name: str, section: Section, dimension: int) -> NDArray:
    """The stress in each outermost fibre of a section, per unit of the `STRESS_FORCES`: (fibres, forces)."""
    with within(f"sections.{name}"):
        factors = section.stress_factors(dimension)
    return factors[:, [STRESS_FORCES[3].index(force) for force in STRESS_FORCES[dimension]]]


class Span(NamedTuple):
    """A part of a member with no point load inside it. `start` and `end` are fractions of the member."""

    member: str
    start: float
    end: float
    nodes: tuple[float, ...]  # Where its forces are read, as fractions of the span.

    @property
    def stations(self) -> list[float]:
        """The `nodes` as fractions of the member."""
        return [self.along_member(node) for node in self.nodes]

    def along_member(self, fraction: float) -> float:
        """A fraction of the span as a fraction of the member."""
        return self.end if fraction == 1 else self.start + fraction * (self.end - self.start)


class WorstFibre(NamedTuple):
    """Where a static stress is largest."""

    stress: float  # With its sign: tension is positive.
    point: Point
    span: int
    fibre: int
    shares: NDArray  # The forces there are the sum of those at the span's stations, each times its share.


def stressed_spans(frame: Frame, case: str, members: Iterable[str]) -> list[Span]:
    """The members, cut at the point loads of a case."""
    is_weighed = any(gravity.case == case for gravity in frame.gravity)
    spread = {load.member for load in frame.distributed_loads if load.case == case}
    cuts: dict[str, set[float]] = {member: {0.0, 1.0} for member in members}
    for force in frame.forces:
        if force.case == case and force.member in cuts and force.at is not None:
            cuts[force.member].add(force.at)

    spans = []
    for member, fractions in cuts.items():
        count = 3 if is_weighed or member in spread else 2
        for start, end in pairwise(sorted(fractions)):
            if end - start < SAME_PLACE:
                continue
            # A station at a point load would read the far side of it, so the near side is extrapolated.
            nodes = np.linspace(0, 1, count, endpoint=end == 1)
            spans.append(Span(member, start, end, tuple(nodes.tolist())))
    return spans


def worst_fibre(frame: Frame, sections: Mapping[str, Section], spans: list[Span], forces: NDArray) -> WorstFibre:
    """The largest stress in any fibre of any span. `forces` is (all spans' stations, `STRESS_FORCES`)."""
    first_station = np.cumsum([0, *(len(span.nodes) for span in spans)])
    alike: dict[tuple[str, tuple[float, ...]], list[int]] = {}
    for index, span in enumerate(spans):
        alike.setdefault((frame.members[span.member].section, span.nodes), []).append(index)

    candidates = []
    for (section, nodes), indices in alike.items():
        factors = fibre_factors(section, sections[section], frame.dimension)
        at_nodes = forces[first_station[indices] + np.arange(len(nodes))[:, None]] @ factors.T
        to_powers = np.linalg.inv(np.vander(nodes, increasing=True))
        fractions, stresses = _extremes(np.tensordot(to_powers, at_nodes, 1))
        place, among, fibre = np.unravel_index(np.abs(stresses).argmax(), stresses.shape)
        fraction = float(fractions[place, among, fibre])
        span = spans[indices[among]]
        point = Point(member=span.member, at=span.along_member(fraction))
        shares = fraction ** np.arange(len(nodes)) @ to_powers
        candidates.append(WorstFibre(float(stresses[place, among, fibre]), point, indices[among], int(fibre), shares))
    return max(candidates, key=lambda candidate: abs(candidate.stress))


def _extremes(coefficients: NDArray) -> tuple[NDArray, NDArray]:
    """Where lines or parabolas can be largest between 0 and 1, and their values there.

    The first axis of `coefficients` is the power, and that of the results is the place.
    """
    fractions = [np.zeros(coefficients.shape[1:]), np.ones(coefficients.shape[1:])]
    if len(coefficients) == 3:
        _, slope, curvature = coefficients
        turns_inside = (np.abs(slope) < 2 * np.abs(curvature)) & (np.sign(slope) != np.sign(curvature))
        fractions.append(np.divide(-slope, 2 * curvature, out=np.zeros_like(slope), where=turns_inside))
    places = np.array(fractions)
    return places, np.polynomial.polynomial.polyval(places, coefficients, tensor=False)
