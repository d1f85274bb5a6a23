"""Where a search should not go: models of the costly constraints and of failure, and the cheap constraints."""

import numpy as np

from designs.problems.parts import Constraint
from designs.problems.space import Array, DesignSpace
from designs.search.ceilings import Caution, Ceiling, ModelCeiling, PartModel
from designs.search.constraints import finite_gradient, parts_of
from designs.search.evidence import Evidence, Indices
from designs.search.models import MOST_POINTS, GroupedModel, ModelMaker, next_refit

_NO_CAUTION = Caution(usual=0.0, in_a_fold=0.0)
_MOST_PARTS_MODELLED = 32  # Of one constraint. The others share a model of their largest.
# The chance of failure that is accepted, above that at the best design. A descent goes right to the limit.
_ADDED_RISK = 0.4
_ADDED_RISK_IF_CAUTIOUS = 0.15


class _ConstraintModel:
    """Models of one costly constraint: one for each part that has been broken, and one for the largest of the rest.

    The largest of several smooth parts has creases, and may be above zero at every design tried so far.
    """

    def __init__(self, evidence: Evidence, index: int, make_model: ModelMaker) -> None:
        self._evidence = evidence
        self._index = index
        self._make_model = make_model
        self._width = 1  # How many parts are told apart.
        self._models: dict[tuple[int, ...], PartModel] = {}  # By the parts whose largest each models.

    def fit(self, rows: Indices, weights: Array | None) -> None:
        self._width = self._usual_width(rows)
        usable, parts = self._parts_at(rows)
        points = self._evidence.points[rows[usable]]
        earlier = self._models
        self._models = {}
        for group in self._groups(points, parts):
            model = earlier.get(group) or PartModel(self._evidence, self._make_model)
            model.fit(points, parts[:, group].max(axis=1), None if weights is None else weights[usable])
            self._models[group] = model

    def add(self, rows: Indices) -> None:
        usable, parts = self._parts_at(rows)
        if len(usable):
            for group, model in self._models.items():
                model.add(self._evidence.points[rows[usable]], parts[:, group].max(axis=1))

    def ceilings(self, caution: Caution) -> list[Ceiling]:
        return [ceiling for model in self._models.values() for ceiling in model.ceilings(caution)]

    def _usual_width(self, rows: Indices) -> int:
        """The latest row's number of parts, if enough rows have that. Those of an older store have only one."""
        width = len(self._evidence.parts(rows.max(), self._index))
        if width == 1:
            return 1
        alike = sum(len(self._evidence.parts(row, self._index)) == width for row in rows)
        return width if alike >= min(len(rows), len(self._evidence.space) + 2) else 1

    def _parts_at(self, rows: Indices) -> tuple[Indices, Array]:
        """The places in `rows` of those that have `_width` parts, and their parts."""
        if self._width == 1:
            return np.arange(len(rows)), self._evidence.levels[rows, self._index, None]
        parts = [self._evidence.parts(row, self._index) for row in rows]
        usable = np.flatnonzero([len(numbers) == self._width for numbers in parts])
        return usable, np.array([parts[place] for place in usable])

    def _groups(self, points: Array, parts: Array) -> list[tuple[int, ...]]:
        near_best = np.linalg.norm(points - self._evidence.best_point, axis=1).argmin()
        tightest_first = np.argsort(-parts[near_best], kind="stable").tolist()
        broken = [part for part in tightest_first if parts[:, part].max() > 0][:_MOST_PARTS_MODELLED]
        rest = tuple(part for part in range(self._width) if part not in broken)
        alone: list[tuple[int, ...]] = [(part,) for part in sorted(broken)]
        return [*alone, rest] if rest else alone


class _FailureModel:
    """Kriging of 1 for a failure and 0 for a success. It exists from the first failure on."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._model = GroupedModel(evidence.study)
        self._seen = 0
        self._due = 0

    def ceilings(self, caution: float) -> list[ModelCeiling]:
        evidence = self._evidence
        if not evidence.failed.any():
            return []
        self._learn()
        model = self._model
        # Failures that strike anywhere alike lift the risk at the best design too, and rule nothing out.
        [usual] = model.bounds(evidence.best_point[None], caution)
        added = _ADDED_RISK_IF_CAUTIOUS if caution else _ADDED_RISK
        return [ModelCeiling(model, max(usual, 0) + added * model.scaled(1.0), caution)]

    def _learn(self) -> None:
        evidence = self._evidence
        failed = evidence.failed.astype(float)
        if len(evidence) >= self._due:
            rows = evidence.nearest(MOST_POINTS, failures=True)
            self._model.fit(evidence.points[rows], failed[rows])
            self._due = next_refit(len(evidence))
        else:
            for row in range(self._seen, len(evidence)):
                self._model.add(evidence.points[row], failed[row])
        self._seen = len(evidence)


class Limits:
    """The problem's constraints and its failures, as functions of points in the unit cube.

    Cheap constraints are called. Each costly one has its own models, from `make_model`: keep them up to date by
    `update`, or choose their data by `fit`.
    """

    def __init__(self, evidence: Evidence, make_model: ModelMaker = GroupedModel) -> None:
        constraints = evidence.study.problem.constraints
        self._evidence = evidence
        self._cheap = [constraint for constraint in constraints if constraint.cheap]
        self._costly = [
            _ConstraintModel(evidence, index, make_model)
            for index, constraint in enumerate(constraints)
            if not constraint.cheap
        ]
        self._failure = _FailureModel(evidence)
        self._steps = 0
        self._seen = 0
        self._due = 0

    def fit(self, rows: Indices, weights: Array | None = None) -> None:
        """Fit the costly constraints' models afresh, to these rows of the evidence, which are not failures."""
        for model in self._costly:
            model.fit(rows, weights)
        self._seen = len(self._evidence)
        self._due = next_refit(self._seen)

    def update(self) -> None:
        """Learn the new evidence: point by point, or when a refit is due, afresh about the best design."""
        evidence = self._evidence
        if not self._costly:
            return
        if len(evidence) >= self._due:
            self.fit(evidence.nearest(MOST_POINTS))
            return
        rows = evidence.succeeded
        for model in self._costly:
            model.add(rows[rows >= self._seen])
        self._seen = len(evidence)

    def constraints(self) -> list[Constraint]:
        """For the descents of one step. Models keep one standard deviation inside their limits.

        In a fold, or until a design is feasible, only every other step does. Caution alone would creep there, but
        aiming at the very limit may approach it from outside for ever.
        """
        alternating = float(self._steps % 2)
        caution = Caution(usual=1.0 if self._evidence.any_feasible else alternating, in_a_fold=alternating)
        self._steps += 1
        ceilings = [ceiling for model in self._costly for ceiling in model.ceilings(caution)]
        ceilings += self._failure.ceilings(caution=1.0)
        cheap = [_in_unit_cube(constraint, self._evidence.space) for constraint in self._cheap]
        return cheap + [ceiling.constraint() for ceiling in ceilings]

    def violation(self, points: Array) -> Array:
        """For a ranking: the sum of the amounts by which each point is expected to break the limits."""
        excesses: list[Array] = []
        for constraint in self._cheap:
            excesses.append(np.array([_level(constraint, x) for x in self._evidence.space.from_unit(points)]))
        for model in self._costly:
            excesses.append(np.max([ceiling.excess(points) for ceiling in model.ceilings(_NO_CAUTION)], axis=0))
        for ceiling in self._failure.ceilings(caution=0.0):
            excesses.append(ceiling.excess(points) / ceiling.model.scaled(1.0))
        return np.maximum(np.reshape(excesses, (-1, len(points))), 0).sum(axis=0)


def _in_unit_cube(constraint: Constraint, space: DesignSpace) -> Constraint:
    def parts(point: Array) -> Array:
        return parts_of(constraint, space.from_unit(point))

    def gradient(point: Array) -> Array:
        return finite_gradient(constraint, space.from_unit(point)) * space.span

    return Constraint(constraint.name, parts, gradient if constraint.gradient else None, cheap=True)


def _level(constraint: Constraint, x: Array) -> float:
    try:
        return parts_of(constraint, x).max()
    except (Exception, SystemExit):  # As in an evaluation, a design on which a constraint fails is not feasible.
        return np.inf
