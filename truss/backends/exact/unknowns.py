"""From freedoms to the unknowns that are solved for: equalities, supports and relative coordinates."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from truss.backends.exact.freedoms import FIRST_ROTATION, PER_NODE, Freedoms, Row, freedom_of
from truss.backends.exact.kernels.features import ONE, position_feature
from truss.backends.exact.relative import connected_sets

Source = tuple[int, float, int]  # An unknown's freedom, a factor, and a feature that multiplies it.


class Terms(NamedTuple):
    """G as a list of terms: each adds its coefficient times three features to one entry."""

    rows: NDArray
    freedoms: NDArray  # That which stands for the unknown or the port.
    features: NDArray  # (terms, 3)
    coefficients: NDArray


def aliases(freedoms: Freedoms) -> list[int]:
    """The freedom that stands for each. Of those that attachments make equal it is one, a held one if any is."""
    pairs = [
        (freedoms.of_joint(joint, dof), freedoms.of_joint(other, dof))
        for joint, other, dof in freedoms.frame.equalities
    ]
    alias = list(range(freedoms.count))
    for group in connected_sets(pairs):
        leader = min(group & freedoms.held or group)
        for freedom in group - freedoms.held:
            alias[freedom] = leader
    return alias


class Unknowns:
    """Writes each freedom in terms of unknowns, with the `idle` ones and the supports' left out.

    A node with a parent moves as the parent's rigid motion plus unknowns of its own. Its freedoms that are held,
    or equal to others, stay absolute.
    """

    def __init__(self, freedoms: Freedoms, alias: Sequence[int], parents: Mapping[int, int], idle: set[int]) -> None:
        self._freedoms = freedoms
        self._alias = alias
        self._parents = parents
        self._dropped = (freedoms.held | idle) - freedoms.ports
        self._absolute = set(freedoms.held)
        for freedom, leader in enumerate(alias):
            if freedom != leader:
                self._absolute |= {freedom, leader}
        self._known: dict[int, list[Source]] = {}

    def terms(self, rows: Sequence[Row]) -> Terms:
        """These rows in terms of the unknowns and the ports."""
        numbers = []
        for index, row in enumerate(rows):
            for freedom, coefficient, a, b in row:
                for source, factor, arm in self._sources(freedom):
                    numbers.append((index, source, a, b, arm, coefficient * factor))
        row_numbers, sources, *features, coefficients = np.array(numbers, float).reshape(-1, 6).T
        features_of_term = np.column_stack(features).astype(np.uint32)
        return Terms(row_numbers.astype(np.int64), sources.astype(np.int64), features_of_term, coefficients.copy())

    def _sources(self, freedom: int) -> list[Source]:
        if freedom not in self._known:
            own = self._alias[freedom]
            sources: list[Source] = [] if own in self._dropped else [(own, 1.0, ONE)]
            node, dof = divmod(freedom, PER_NODE)
            if node in self._parents and freedom not in self._absolute:
                sources += self._rigid_motion(self._parents[node], node, dof)
            self._known[freedom] = sources
        return self._known[freedom]

    def _rigid_motion(self, parent: int, node: int, dof: int) -> list[Source]:
        """The parent's own motion in `dof`; for a translation, plus its rotation × the arm to the node."""
        sources = list(self._sources(freedom_of(parent, dof)))
        if dof >= FIRST_ROTATION:
            return sources
        for step, sign in ((1, 1.0), (2, -1.0)):  # The two terms of a cross product's component.
            rotation = FIRST_ROTATION + (dof + step) % 3
            component = (dof - step) % 3
            if rotation in self._freedoms.active:
                arm = self._position(node, sign) + self._position(parent, -sign)
                for source, _, _ in self._sources(freedom_of(parent, rotation)):
                    sources += [(source, share, position_feature(joint) + component) for joint, share in arm]
        return sources

    def _position(self, node: int, factor: float) -> list[tuple[int, float]]:
        """A node's position times a factor, as shares of two joints' positions."""
        first_joint, second_joint, fraction = self._freedoms.mesh.nodes[node]
        return [(first_joint, factor * (1 - fraction)), (second_joint, factor * fraction)]
