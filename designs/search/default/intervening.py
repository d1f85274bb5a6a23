"""A search on the evolved intervening variables alone."""

from dataclasses import dataclass

import numpy as np

from designs.problems.problem import Array, Problem
from designs.search.default.evolved import Evolution
from designs.search.default.surrogate import FEWEST_EVALUATIONS
from designs.search.evidence import Evidence, sample
from designs.search.region import Limits, box_about, propose, unseen
from designs.search.study import Steps, Strategy, Study

# A search needs a term for nearly every variable. Starting afresh rids it of terms that the first few
# points happened to fit, which would otherwise steer it to points that never refute them.
_SETTINGS = {"parsimony": 0.3, "warm_start": False, "sweeps": 2}
_BETWEEN_EVOLUTIONS = 50
_VARIABLES_A_STEP = 6


@dataclass(frozen=True)
class InterveningSearch(Strategy):
    """The formula proposes designs in a trust region, the solver checks them, and the formula is refitted."""

    def default_budget(self, problem: Problem) -> int:
        return 1000 * problem.cost

    def minimum_budget(self, problem: Problem) -> int:
        return FEWEST_EVALUATIONS * problem.cost

    def run(self, study: Study) -> Steps:
        size, rng = len(study.problem.bounds), study.rng
        yield from sample(study, max(min(3 * size + 5, study.remaining // 5), 3))
        evidence, evolution = Evidence(study), Evolution(study, **_SETTINGS)
        limits, due = Limits(study, evidence), 0
        with study.stage("intervening"):
            while study.remaining:
                rows = evidence.nearest(8 * size + 10)
                refit = evolution.reweigh
                if len(evidence) >= due:
                    refit, due = (evolution.evolve, len(evidence) + min(len(evidence) // 4, _BETWEEN_EVOLUTIONS))
                model = refit(evidence.U[rows], evidence.values[rows])
                progress = len(evidence) / (len(evidence) + study.remaining)
                centre, points, within = evidence.U[evidence.best], evidence.U, limits.current()
                for _ in range(min(study.batch_size, study.remaining)):
                    box = box_about(centre, _radii(size, progress, rng))
                    point = propose(model.values, model.value_and_gradient, centre, box, within, rng)
                    points = np.vstack([points, unseen(point, points, within, rng)])
                yield from study.evaluate(evidence.cube.raw(points[len(evidence) :]))
                evidence.update()
        evolution.conclude(evidence)


def _radii(size: int, progress: float, rng: np.random.Generator) -> Array:
    """A new shape for each step, long in a few variables: the formula alone would repeat itself."""
    long = rng.random(size) < _VARIABLES_A_STEP / size
    return 0.5 * 0.2**progress * (1 - rng.random(size)) * (long + 1e-3)
