"""From freedoms to the columns of G: ties, supports, idle directions and relative coordinates."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from truss.backends.exact.assembly import Row, Topology
from truss.backends.exact.kernels.arrays import ONE
from truss.backends.exact.mesh import clusters
from truss.errors import ModelError
from truss.model.table import DOF_INDEX

DEPENDENT = 1e-9  # Directions closer than this count as one.


class Unknowns:
    """`terms` (n, 5) holds the row, freedom and three features of each term of G, beside `coefficients`.

    A freedom that nothing resists, such as the rotation of a joint where every member is pinned, is idle and
    held at zero. Where that rests on how members line up, `fit_any_geometry` is false.
    """

    def __init__(self, topology: Topology, parents: dict[int, int]) -> None:
        self.topology, self.parents = topology, parents
        self.alias = self._tie()
        tied = {f for pair in enumerate(self.alias) if pair[0] != pair[1] for f in pair}
        self.absolute = topology.held | tied
        self.fit_any_geometry = True
        self.dropped = (topology.held | self._idle()) - topology.ports
        numbers = [
            (row, source, a, b, arm, coefficient * factor)
            for row, terms in enumerate(topology.rows)
            for freedom, coefficient, a, b in terms
            for source, factor, arm in self._sources(freedom)
            if source not in self.dropped
        ]
        table = np.array(numbers, float).reshape(-1, 6)
        self.terms, self.coefficients = table[:, :5].astype(np.int64), table[:, 5]

    def _tie(self) -> list[int]:
        """The freedom that stands for each."""
        topology, index = self.topology, self.topology.mesh.joint_index
        pairs = [
            (6 * index[a] + DOF_INDEX[dof], 6 * index[b] + DOF_INDEX[dof]) for a, b, dof in topology.frame.equalities
        ]
        alias = list(range(topology.freedoms))
        for group in clusters(pairs):
            for freedom in group - topology.held:
                alias[freedom] = min(group & topology.held or group)
        return alias

    def _sources(self, freedom: int) -> Iterator[tuple[int, float, int]]:
        """A freedom's own unknown, and its parent's rigid motion: each with a factor and a feature."""
        yield self.alias[freedom], 1.0, ONE
        node, dof = divmod(freedom, 6)
        if node not in self.parents or freedom in self.absolute:
            return
        parent = self.parents[node]
        yield from self._sources(6 * parent + dof)
        for step, sign in ((1, 1.0), (2, -1.0)):  # rotation × arm
            rotation, component = 3 + (dof + step) % 3, (dof - step) % 3
            if dof < 3 and rotation in self.topology.active:
                arm = self._position(node, sign) + self._position(parent, -sign)
                for (source, _, _), (joint, share) in product(self._sources(6 * parent + rotation), arm):
                    yield source, share, 1 + 3 * joint + component

    def _position(self, node: int, factor: float) -> list[tuple[int, float]]:
        a, b, fraction = self.topology.mesh.nodes[node]
        return [(a, factor * (1 - fraction)), (b, factor * fraction)]

    def _idle(self) -> set[int]:
        topology, frame = self.topology, self.topology.frame
        structure = topology.resisting
        touched = {self.alias[term[0]] for row in structure for term in row}
        idle = set(self.alias) - touched - topology.held - topology.ports
        null_vectors: list[dict[int, float]] = []

        hinged = {(element, end) for element, end, _ in topology.hinges}
        firm = {
            node
            for e, element in enumerate(topology.mesh.elements)
            for end, node in enumerate(element.nodes)
            if (e, end) not in hinged
        }
        by_node: dict[int, dict[int, Row]] = defaultdict(dict)
        for index, row in enumerate(structure):
            for node in {self.alias[term[0]] // 6 for term in row} - firm:
                by_node[node][index] = row
        features = _features(topology)
        for node in by_node.keys() & range(len(topology.mesh.nodes)):
            own = sorted(touched.intersection(range(6 * node, 6 * node + 6)) - topology.held)
            directions = np.array([self._evaluate(row, own, features) for row in by_node[node].values()])
            directions /= np.maximum(np.linalg.norm(directions, axis=1, keepdims=True), 1e-300)
            null = scipy.linalg.null_space(directions, DEPENDENT).T if own else []
            if len(null):
                self.fit_any_geometry = False
                null_vectors += [dict(zip(own, vector, strict=True)) for vector in null]
                idle |= {own[i] for i in scipy.linalg.qr(null, pivoting=True)[2][: len(null)]}

        for name, motion in topology.pushed:
            loose = [f for f in {self.alias[term[0]] for term in motion} & idle if f not in touched]
            along = [self._evaluate(motion, list(v), features) @ list(v.values()) for v in null_vectors]
            if np.abs([*along, *self._evaluate(motion, loose, features)]).max(initial=0) > DEPENDENT:
                joint = next((j for j in (term[0] // 6 for term in motion) if j < len(frame.joints)), None)
                where = "its point" if joint is None else f"joint {list(frame.joints)[joint]!r}"
                raise ModelError(
                    f"{name}: nothing at {where} resists this load: it is loose, a mechanism, or every "
                    "member is released there"
                )
        return idle

    def _evaluate(self, row: Row, freedoms: list[int], features: NDArray) -> NDArray:
        values, sizes = dict.fromkeys(freedoms, 0.0), dict.fromkeys(freedoms, 0.0)
        for freedom, coefficient, a, b in row:
            if self.alias[freedom] in values:
                values[self.alias[freedom]] += coefficient * features[a] * features[b]
                sizes[self.alias[freedom]] += abs(coefficient * features[a] * features[b])
        return np.array([value if abs(value) > 1e-12 * sizes[f] else 0.0 for f, value in values.items()])


def _features(topology: Topology) -> NDArray:
    frame = topology.frame
    xyz = np.pad(frame.xy, ((0, 0), (0, 3 - frame.dimension)))
    return np.r_[1.0, xyz.ravel(), np.c_[frame.lengths, frame.axes.reshape(-1, 9)].ravel()]
