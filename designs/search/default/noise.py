"""How a search on a model ends if its evaluations are noisy: with the design that is best by all the evidence.

The lowest value seen is then mostly luck. A model that smooths its data is the sign of noise, and a repeated
evaluation is the proof, since a rough function is smoothed too.
"""

from collections import defaultdict
from collections.abc import Generator, Sequence

import numpy as np

import surrogates
from designs.problems.space import Array
from designs.search.evidence import Evidence, Indices
from designs.search.models import SearchModel
from designs.search.outcomes import Outcomes
from designs.search.study import Steps, Study, Task

_SHARE_KEPT = 0.1  # Of the budget.
_FEWEST_KEPT = 2
_MOST_KEPT = 40
_SMALLEST_BUDGET = 12
_LEADERS = 10  # The best designs, at which the model's misfit is taken.
_SMOOTHING = 0.01  # A misfit above this share of the values' spread may be noise.
_NEGLIGIBLE = 0.01  # Repeats that differ by less than this share of the misfit do not explain it.
_MOST_POINTS = 300
_FIRST_DARING = 1.0  # Standard deviations. It falls to nothing as the kept evaluations are spent.


def evaluations_kept(study: Study) -> int:
    """How many of the last evaluations go to the choice of the answer, should the objective prove noisy."""
    problem = study.problem
    if problem.self_contained or problem.has_gradient or study.budget < _SMALLEST_BUDGET * problem.cost:
        return 0
    return int(np.clip(_SHARE_KEPT * study.remaining, _FEWEST_KEPT, _MOST_KEPT))


def proves_noisy(evidence: Evidence, model: SearchModel) -> Generator[Sequence[Task], Outcomes, bool]:
    """Whether the objective is noisy. If `model` suggests so, the best design is evaluated again to make sure."""
    if not evidence.any_feasible:
        return False
    rows = evidence.succeeded
    scaled = np.array([model.scaled(value) for value in evidence.values[rows]])
    leaders = np.argsort(scaled)[:_LEADERS]
    misfit = np.sqrt(np.mean((model.bounds(evidence.points[rows[leaders]], 0.0) - scaled[leaders]) ** 2))
    if misfit <= _SMOOTHING * scaled.std():
        return False
    if all(len(repeats) == 1 for repeats in _rows_by_design(evidence)):
        yield from evidence.study.evaluate(evidence.outcomes[evidence.best].x)
        evidence.update()
    scatters = [np.ptp([model.scaled(value) for value in evidence.values[rows]]) for rows in _rows_by_design(evidence)]
    return bool(max(scatters) > _NEGLIGIBLE * misfit)


def choose_by_evidence(evidence: Evidence) -> Steps:
    """Spend what is left on the most promising designs, and end with the one that kriging then rates best."""
    study = evidence.study
    kriging = surrogates.Kriging()
    near = evidence.nearest(_MOST_POINTS)
    first_new = len(evidence)
    kept = study.remaining

    def lowest(candidates: list[Indices], daring: float) -> list[Indices]:
        rows = np.r_[near, evidence.succeeded[evidence.succeeded >= first_new]]
        kriging.refit(evidence.points[rows], evidence.values[rows])
        mean, deviation = kriging.predict(_points_of(evidence, candidates), return_std=True)
        return [candidates[index] for index in np.argsort(mean - daring * deviation)]

    with study.stage("repeats"):
        while study.remaining and (feasible := _feasible_designs(evidence)):
            daring = _FIRST_DARING * (study.remaining - 1) / kept
            chosen = lowest(feasible, daring)[: min(study.batch_size, study.remaining)]
            yield from study.evaluate([evidence.outcomes[rows[0]].x for rows in chosen])
            evidence.update()

    feasible = _feasible_designs(evidence)
    if not feasible:
        return
    # A design's first value may be why it was chosen, so only a repeat can speak for it.
    repeated = [rows for rows in feasible if len(rows) > 1] or feasible
    rows = lowest(repeated, daring=0.0)[0]
    expected = evidence.values[rows[1:] if len(rows) > 1 else rows].mean()
    met = [evidence.outcomes[row] for row in rows if evidence.outcomes[row].feasible]
    study.decide(min(met, key=lambda outcome: abs(outcome.value - expected)))
    study.details["noise_std"] = _pooled_deviation(evidence)


def _pooled_deviation(evidence: Evidence) -> float:
    """The standard deviation of the values about the mean of their own design."""
    repeats = [evidence.values[rows] for rows in _rows_by_design(evidence) if len(rows) > 1]
    squares = sum(len(values) * values.var() for values in repeats)
    return float(np.sqrt(squares / sum(len(values) - 1 for values in repeats)))


def _rows_by_design(evidence: Evidence) -> list[Indices]:
    """The rows that worked, gathered for each distinct design."""
    by_design = defaultdict(list)
    for row in evidence.succeeded:
        by_design[evidence.points[row].tobytes()].append(row)
    return [np.array(rows) for rows in by_design.values()]


def _feasible_designs(evidence: Evidence) -> list[Indices]:
    """The rows of each design that has met the constraints, and that meets them on average."""
    return [
        rows
        for rows in _rows_by_design(evidence)
        if (evidence.levels[rows].mean(axis=0) <= 0).all() and any(evidence.outcomes[row].feasible for row in rows)
    ]


def _points_of(evidence: Evidence, designs: list[Indices]) -> Array:
    return evidence.points[[rows[0] for rows in designs]]
