"""Models that are meant to differ from the evaluations: they smooth away noise, or small valleys."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

import surrogates
from designs.problems.problem import Array
from designs.search.study import Steps
from designs.strategies.algorithms import CMAES, Algorithm, Population, order
from designs.strategies.evolution import Assisted, estimated_generation
from designs.strategies.run import Model, Run
from designs.strategies.training import Recent, Training, nearest


@dataclass(frozen=True, kw_only=True)
class NoiseFiltering(Assisted):
    """For a noisy objective. Individuals are ranked by a weighted regression of the evaluations near them.

    The answer is the design that the regression rates best, with a fresh evaluation, not the luckiest draw.
    The surrogate must not interpolate; the default is a quadratic. In a small population the step size
    soon shrinks until the regression sees only noise.
    """

    algorithm: Algorithm = field(default_factory=lambda: CMAES(population=16))
    training: Training = field(default_factory=lambda: Recent(400))

    def default_surrogate(self) -> Any:
        return surrogates.Polynomial(degree=2)

    def evolve(self, run: Run, population: Population) -> Steps:
        model, favourite = Model(run, self.regressor()), population.members[0]
        while True:
            run.study.nominate(run.to_raw(favourite), binding=True)
            offspring = population.ask()
            yield from run.evaluate(offspring)
            rows = run.succeeded
            near, weights = nearest(run.designs[rows], offspring.mean(axis=0), self.training.size)
            estimated_generation(population, model.fit(rows[near], weights).score, offspring)
            candidates = np.vstack([run.designs[rows[near]], population.members.mean(axis=0)])
            favourite = candidates[order(model.score(candidates))[0]]


@dataclass(frozen=True, kw_only=True)
class CoarseToFine(Assisted):
    """Evolves on the surrogate blurred by a Gaussian kernel, and evaluates each generation's best `share`.

    The kernel's `width`, a fraction of each range, falls to nothing over two thirds of the budget.
    """

    width: float = 0.1
    share: float = 0.5
    training: Training = field(default_factory=lambda: Recent(300))

    def evolve(self, run: Run, population: Population) -> Steps:
        half = run.rng.standard_normal((16, run.variables))
        kernel = np.vstack([half, -half])
        budget = run.study.remaining
        widths = run.study.details["smoothing width"] = []
        while True:
            widths.append(width := self.width * max(1.5 * run.study.remaining / budget - 0.5, 0))
            scorer = partial(blurred, run, width * kernel) if width else run.estimate
            offspring = population.ask()
            yield from run.evaluate(offspring[order(scorer(offspring))[: run.share_of(len(offspring), self.share)]])
            estimated_generation(population, scorer, offspring)


def blurred(run: Run, offsets: Array, designs: Array) -> Array:
    """Scores whose values are the surrogate's mean over `offsets` about each design."""
    around = np.clip(designs[:, None] + offsets, 0, 1).reshape(-1, run.variables)
    values = run.model.objective.predict(run.to_raw(around)).reshape(len(designs), -1).mean(axis=1)
    return np.c_[run.model.violation(designs), values]
