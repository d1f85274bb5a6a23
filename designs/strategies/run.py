"""What the strategies work with: scores of points, from true evaluations and from a surrogate."""

from collections.abc import Generator, Sequence
from functools import partial

import numpy as np

from designs.problems.space import Array
from designs.search.evidence import Evidence, Indices, scores_of
from designs.search.limits import Limits
from designs.search.models import Regressor, RegressorModel
from designs.search.outcomes import Outcomes
from designs.search.study import Study, Task
from designs.strategies.training import Training

#: Steps that end by returning an array of scores.
Scoring = Generator[Sequence[Task], Outcomes, Array]


class ScoreModel:
    """One copy of the surrogate for the objective, and the limits with further copies for the costly constraints."""

    def __init__(self, evidence: Evidence, surrogate: Regressor) -> None:
        self._evidence = evidence
        self.objective = RegressorModel(surrogate, evidence.study)
        self.limits = Limits(evidence, partial(RegressorModel, surrogate))

    def fit(self, rows: Indices, weights: Array | None = None) -> None:
        """Learn from these rows of the evidence, which are not failures."""
        self.objective.fit(self._evidence.points[rows], self._evidence.values[rows], weights)
        self.limits.fit(rows, weights)

    def score(self, points: Array) -> Array:
        """The expected scores. What cannot be predicted counts as a failure."""
        scores = np.column_stack([self.limits.violation(points), self.objective.predict(points)])
        return np.where(np.isfinite(scores), scores, np.inf)


class Run:
    """One run of a strategy: its evidence and, if it has one, its surrogate."""

    def __init__(self, study: Study, surrogate: Regressor | None = None, training: Training | None = None) -> None:
        self.study = study
        self.rng = study.rng
        self.evidence = Evidence(study)
        self.variables = len(study.problem.space)
        self._surrogate = surrogate
        self._training = training
        self._model: ScoreModel | None = None
        self._fitted_at = 0

    @property
    def model(self) -> ScoreModel:
        """The surrogate, fitted again if anything has been evaluated since."""
        assert self._surrogate is not None
        assert self._training is not None
        evidence = self.evidence
        if self._model is None:
            self._model = ScoreModel(evidence, self._surrogate)
        if self._fitted_at < len(evidence):
            rows = evidence.succeeded
            chosen, weights = self._training.choose(evidence.points[rows], evidence.scores[rows])
            self._model.fit(rows[chosen], weights)
            self.study.formula = self._model.objective.formula
            self._fitted_at = len(evidence)
        return self._model

    def evaluate(self, points: Array, fidelity: str | None = None) -> Scoring:
        """True scores, paid for from the budget."""
        outcomes = yield from self.evidence.evaluate(points, fidelity)
        return scores_of(outcomes)

    def estimate(self, points: Array) -> Array:
        """True scores where they are known, and the surrogate's elsewhere."""
        scores = self.model.score(points)
        for index, row in enumerate(self.evidence.rows_at(points)):
            if row is not None:
                scores[index] = self.evidence.scores[row]
        return scores

    def share_of(self, count: int, share: float) -> int:
        """How many of `count` points to evaluate: `share` of them, and enough to fill a batch."""
        return min(max(round(share * count), self.study.batch_size), count)
