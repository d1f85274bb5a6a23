"""Models that are meant to differ from the evaluations: they smooth away noise, or small valleys."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

import surrogates
from designs.problems.space import Array
from designs.search.models import Regressor
from designs.search.study import Steps
from designs.strategies.algorithms import CMAES, Algorithm, EvolvingPopulation, order
from designs.strategies.evolution import Assisted, estimated_generation
from designs.strategies.run import Run, ScoreModel
from designs.strategies.training import Recent, Training, nearest

_PAIRS_OF_OFFSETS = 16


@dataclass(frozen=True, kw_only=True)
class NoiseFiltering(Assisted):
    """For a noisy objective. Individuals are ranked by a weighted regression of the evaluations near them.

    The answer is the design that the regression rates best, with a fresh evaluation, not the luckiest draw.

    Parameters
    ----------
    algorithm
        Its population must not be small, or the step size shrinks until the regression sees only noise.
    surrogate
        A scikit-learn regressor that smooths its data. By default it is a quadratic.
    training
        Its `size` is how many of the nearest evaluations the regression sees.
    """

    algorithm: Algorithm = field(default_factory=lambda: CMAES(population=16))
    training: Training = field(default_factory=lambda: Recent(400))

    def default_surrogate(self) -> Regressor:
        """A quadratic."""
        return surrogates.Polynomial(degree=2)

    def evolve(self, run: Run, population: EvolvingPopulation) -> Steps:
        """Every child is evaluated, and then scored by the regression."""
        evidence = run.evidence
        model = ScoreModel(evidence, self.regressor())
        favourite = population.members[0]
        while True:
            run.study.nominate(evidence.space.from_unit(favourite), binding=True)
            offspring = population.ask()
            yield from run.evaluate(offspring)
            rows = evidence.succeeded
            near, weights = nearest(evidence.points[rows], offspring.mean(axis=0), self.training.size)
            model.fit(rows[near], weights)
            estimated_generation(population, model.score, offspring)
            candidates = np.vstack([evidence.points[rows[near]], population.members.mean(axis=0)])
            favourite = candidates[order(model.score(candidates))[0]]


@dataclass(frozen=True, kw_only=True)
class CoarseToFine(Assisted):
    """Evolves on the surrogate blurred by a Gaussian kernel, which narrows to nothing over two thirds of the budget.

    Parameters
    ----------
    width
        The kernel's first standard deviation, as a fraction of each variable's range.
    share
        The best fraction of each generation, which is evaluated.
    algorithm, surrogate, training
        The optimiser, any scikit-learn regressor, and the choice of its data.
    """

    width: float = 0.1
    share: float = 0.5
    training: Training = field(default_factory=lambda: Recent(300))

    def evolve(self, run: Run, population: EvolvingPopulation) -> Steps:
        """Leaves each generation's width in ``details["smoothing width"]``."""
        half = run.rng.standard_normal((_PAIRS_OF_OFFSETS, run.variables))
        kernel = np.vstack([half, -half])
        budget = run.study.remaining
        widths = run.study.details["smoothing width"] = []
        while True:
            width = self.width * max(1.5 * run.study.remaining / budget - 0.5, 0)
            widths.append(width)
            scorer = partial(_blurred, run, width * kernel) if width else run.estimate
            offspring = population.ask()
            best = order(scorer(offspring))[: run.share_of(len(offspring), self.share)]
            yield from run.evaluate(offspring[best])
            estimated_generation(population, scorer, offspring)


def _blurred(run: Run, offsets: Array, points: Array) -> Array:
    """Scores whose values are the surrogate's mean over `offsets` about each point."""
    around = np.clip(points[:, None] + offsets, 0, 1).reshape(-1, run.variables)
    values = run.model.objective.predict(around).reshape(len(points), -1).mean(axis=1)
    return np.column_stack([run.model.limits.violation(points), values])
