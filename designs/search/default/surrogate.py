"""The search for small budgets: a confidence bound on grouped kriging, inside a shrinking region."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from designs.problems.problem import Array, Problem
from designs.search.constraints import admits
from designs.search.default.covariance import Tuner
from designs.search.default.evolved import Evolution
from designs.search.default.process import Process
from designs.search.default.quadratic import quadratic_minimum
from designs.search.evidence import Evidence, sample
from designs.search.region import (
    MOST_POINTS,
    ROOM,
    Limits,
    box_about,
    explore,
    is_known,
    next_refit,
    prior_for,
    propose,
    unseen,
)
from designs.search.study import Steps, Strategy, Study

FEWEST_EVALUATIONS = 5
# A broad model stalls near the end of a long run, so its last quarter goes to a tuned, local one.
_LONG_RUN, _CLOSING_PROGRESS, _CLOSING_RADIUS, _CLOSING_REFITS = 600, 0.75, 0.05, 40
_PATIENCE, _PATIENCE_IF_REPEATING = 20, 5  # Evaluations a variable without a gain that make a stall.


@dataclass(frozen=True)
class SurrogateSearch(Strategy):
    """With `trend=False` the evolved formula is still reported, but does not guide the search."""

    trend: bool = True

    def minimum_budget(self, problem: Problem) -> int:
        return FEWEST_EVALUATIONS * problem.cost

    def run(self, study: Study) -> Steps:
        size = len(study.problem.bounds)
        yield from sample(study, max(min(3 * size // 2 + 5, study.remaining // 5), 3))
        evidence, evolution = Evidence(study), Evolution(study)
        planner = _Planner(study, evidence, evolution if self.trend else None)
        with study.stage("surrogate"):
            while study.remaining:
                yield from study.evaluate(evidence.cube.raw(planner.batch()))
                evidence.update()
        evolution.conclude(evidence)


class _Planner:
    def __init__(self, study: Study, evidence: Evidence, evolution: Evolution | None) -> None:
        self._study, self._evidence, self._evolution = study, evidence, evolution
        self._tuner = Tuner(len(study.problem.bounds), study.problem.groups, prefer_broad=True)
        self._limits = Limits(study, evidence)
        self._model: Process | None = None
        self._seen = self._due = 0
        self._newton_row, self._closing = -1, False
        self._reliance = study.details.setdefault("reliance", {})

    def batch(self) -> Array:
        study, evidence = self._study, self._evidence
        count, points = min(study.batch_size, study.remaining), []
        progress = len(evidence) / (len(evidence) + study.remaining)
        if not self._closing and len(evidence) >= _LONG_RUN and progress >= _CLOSING_PROGRESS:
            self._closing, self._due, self._tuner.prefer_broad = True, 0, False
        promising = len(evidence) >= self._due or evidence.best == self._newton_row >= self._seen
        model, limits, centre = self._updated_model(), self._limits.current(), evidence.U[evidence.best]
        if promising and (step := quadratic_minimum(evidence)) is not None and admits(limits, step):
            points, self._newton_row = [step], len(evidence)

        box = box_about(centre, _CLOSING_RADIUS if self._closing else 0.5 * 0.4**progress)
        # A broad model misses the detail, so it needs more exploration than one that fits.
        daring = 2 * (1 - progress) if model.prior.tuned else 3 - 2.8 * progress**3
        with model.supposing():
            while len(points) < count:
                if points:
                    model.expect(points[-1])
                weight = -daring - len(points) / count
                values, smooth = partial(model.bounds, weight=weight), partial(model.bound, weight=weight)
                point = propose(values, smooth, centre, box, limits, study.rng)
                seen = np.vstack([evidence.U, *points])
                # Every other step stays in the box, where a sharp minimum may still need refining.
                if len(seen) % 2 and self._stalled(point, seen):
                    point = explore(smooth, seen, limits, study.rng)
                points.append(unseen(point, seen, limits, study.rng))
        return np.array(points)

    def _stalled(self, proposal: Array, seen: Array) -> bool:
        patience = _PATIENCE_IF_REPEATING if is_known(proposal, seen) else _PATIENCE
        return len(self._evidence) - self._evidence.best > patience * len(proposal)

    def _updated_model(self) -> Process:
        evidence, model = self._evidence, self._model
        if model:  # Even if it is about to go, these points test its trend.
            for row in self._seen + np.flatnonzero(~evidence.failed[self._seen :])[: ROOM // 2]:
                model.add(evidence.U[row], evidence.values[row])
        if not model or len(evidence) >= self._due:
            rows = evidence.nearest(max(3 * evidence.U.shape[1], 100) if self._closing else MOST_POINTS)
            U, y = evidence.U[rows], evidence.values[rows]
            trend = self._evolution.evolve(U, y) if self._evolution else None
            earlier = model.held_out if model else None
            self._model = model = Process(U, y, prior_for(self._tuner, U, y), ROOM, trend, earlier)
            self._reliance[len(evidence)] = model.reliance
            self._due = len(evidence) + _CLOSING_REFITS if self._closing else next_refit(len(evidence))
        self._seen = len(evidence)
        return model
