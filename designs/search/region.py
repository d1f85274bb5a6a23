"""Proposals near the best design or far from all, kept within the constraints and away from failures."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from designs.problems.problem import Array, Constraint
from designs.search.constraints import admits
from designs.search.default.covariance import Prior, Tuner
from designs.search.default.process import Process
from designs.search.descent import Descent, Smooth
from designs.search.evidence import Evidence
from designs.search.study import Study

MOST_POINTS = 1000
ROOM = 200
_MOST_TUNING_POINTS = 250
_CANDIDATES = 32
_STEPS = 20
_SAME, _NEAR = 1e-6, 1e-3
_FAR_RADIUS = 0.2


def next_refit(count: int) -> int:
    """Models are rebuilt once their data have grown by a quarter."""
    return count + min(count // 4 + 1, ROOM // 2)


def prior_for(tuner: Tuner, U: Array, y: Array) -> Prior:
    rows = np.unique(np.linspace(0, len(y) - 1, _MOST_TUNING_POINTS).astype(int))
    return tuner.choose(U[rows], y[rows])


class Limits:
    """A model of each costly constraint by itself, and one of failure. Cheap constraints are called."""

    def __init__(self, study: Study, evidence: Evidence) -> None:
        problem, self._evidence = study.problem, evidence
        self._cheap = [self._in_cube(constraint) for constraint in problem.constraints if constraint.cheap]
        self._costly = [i for i, constraint in enumerate(problem.constraints) if not constraint.cheap]
        self._tuners = [Tuner(len(problem.bounds), problem.groups, False) for _ in range(len(self._costly) + 1)]
        self._models: list[Process] = []
        self._failure: Process | None = None
        self._seen = self._due = 0

    def current(self) -> list[Constraint]:
        """Constraints on the unit cube, from all the evidence so far."""
        self._learn()
        caution = 1.0 if self._evidence.any_feasible else 0.0
        limits = [_below(model, model.compress(0.0), caution) for model in self._models]
        if self._failure:
            # Failures that strike anywhere alike lift the risk at the best design too, and rule nothing out.
            usual = self._failure.bounds(self._evidence.U[[self._evidence.best]], 1.0)[0]
            limits.append(_below(self._failure, max(usual, 0) + 0.15 * self._failure.compress(1.0), 1.0))
        return self._cheap + limits

    def _learn(self) -> None:
        evidence = self._evidence
        U, levels, failed = evidence.U, evidence.levels[:, self._costly].T, evidence.failed
        if len(evidence) >= self._due or (failed.any() and not self._failure):
            self._due = next_refit(len(evidence))
            rows = evidence.nearest(MOST_POINTS)
            self._models = [self._fit(i, rows, level) for i, level in enumerate(levels)]
            if failed.any():
                self._failure = self._fit(-1, evidence.nearest(MOST_POINTS, failures=True), failed.astype(float))
        else:
            for row in range(self._seen, len(evidence)):
                if self._failure:
                    self._failure.add(U[row], failed[row])
                for model, level in zip(self._models, levels, strict=True):
                    if not failed[row]:
                        model.add(U[row], level[row])
        self._seen = len(evidence)

    def _fit(self, index: int, rows: NDArray[np.intp], y: Array) -> Process:
        U = self._evidence.U[rows]
        return Process(U, y[rows], prior_for(self._tuners[index], U, y[rows]), ROOM)

    def _in_cube(self, constraint: Constraint) -> Constraint:
        cube, slope = self._evidence.cube, constraint.gradient
        gradient = slope and (lambda u: np.asarray(slope(cube.raw(u))) * cube.span)
        return Constraint(constraint.name, lambda u: constraint.function(cube.raw(u)), gradient)


def _below(model: Process, limit: Array, caution: float) -> Constraint:
    bound = partial(model.bound, weight=caution)
    return Constraint("model", lambda u: bound(u)[0] - limit, lambda u: bound(u)[1])


def box_about(centre: Array, radius: Array | float) -> Array:
    return np.clip(np.c_[centre - radius, centre + radius], 0, 1)


def propose(
    values: Callable[[Array], Array],
    smooth: Smooth,
    centre: Array,
    box: Array,
    limits: list[Constraint],
    rng: np.random.Generator,
) -> Array:
    """A low point of a model within `box`, by descent from the best of a few changes to `centre`."""
    size = len(centre)
    changed = rng.random((_CANDIDATES, size)) < size ** -rng.random((_CANDIDATES, 1))
    changed[np.arange(_CANDIDATES), rng.integers(size, size=_CANDIDATES)] = True
    candidates = np.where(changed, rng.uniform(box[:, 0], box[:, 1], changed.shape), centre)
    ends = []
    for start in candidates[values(candidates).argmin()], centre:
        ends.append(descent := Descent(smooth, start, box, limits))
        descent.run(_STEPS)
        if descent.rank[0] == 0:
            break
    return min(ends, key=lambda descent: descent.rank).best


def is_known(u: Array, seen: Array, within: float = _NEAR) -> bool:
    return bool(abs(seen - u).max(axis=1).min() < within)


def explore(smooth: Smooth, seen: Array, limits: list[Constraint], rng: np.random.Generator) -> Array:
    """A gap among `seen`, anywhere in the cube, or a new low point of a model about that gap."""
    candidates = rng.random((_CANDIDATES, seen.shape[1]))
    candidates = candidates[np.argsort(-cdist(candidates, seen).min(axis=1))]
    gap = next((u for u in candidates if admits(limits, u)), candidates[0])
    if rng.random() < 0.5:  # A model that is sure and wrong would lead away from the same gap every time.
        return gap
    low = Descent(smooth, gap, box_about(gap, _FAR_RADIUS), limits).run(_STEPS)
    return gap if is_known(low, seen) else low


def unseen(u: Array, seen: Array, limits: list[Constraint], rng: np.random.Generator) -> Array:
    """`u`, or if evaluating it would teach nothing, a random neighbour: within the limits if one is found."""
    if not is_known(u, seen, _SAME):
        return u
    for _ in range(_CANDIDATES):
        low, high = box_about(u, 10 ** rng.uniform(-4, 0)).T
        if admits(limits, neighbour := low + (high - low) * rng.random(len(u))):
            break
    return neighbour
