"""The surrogate chooses or improves offspring, and every survivor is then truly evaluated."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from scipy.special import ndtr

import surrogates
from designs.problems.problem import Array
from designs.search.study import Steps
from designs.strategies.algorithms import Algorithm, GeneticAlgorithm, GeneticPopulation, Population, order, require
from designs.strategies.evolution import Assisted
from designs.strategies.run import Model, Run
from designs.strategies.training import nearest


@dataclass(frozen=True, kw_only=True)
class Preselection(Assisted):
    """Breeds `candidates` times too many offspring, and keeps the most promising; kriging by default.

    Promise is the prediction less `deviations` standard deviations, or the expected improvement.
    """

    criterion: Literal["confidence", "improvement"] = "confidence"
    candidates: int = 5
    deviations: float = 1.0

    def default_surrogate(self) -> Any:
        return surrogates.Kriging()

    def evolve(self, run: Run, population: Population) -> Steps:
        while True:
            brood = population.ask(self.candidates * population.size)
            violation, mean = run.model.score(brood).T
            spread = run.model.uncertainty(brood)
            promise = mean - self.deviations * spread
            if self.criterion == "improvement":
                promise = -expected_improvement(mean, spread, run.scores[run.best, 1])
            offspring = brood[order(np.c_[violation, promise, mean])[: population.size]]
            population.tell(offspring, (yield from run.evaluate(offspring)))


def expected_improvement(mean: Array, spread: Array, best: float) -> Array:
    gain = best - mean
    z = np.clip(gain / np.maximum(spread, 1e-150), -40, 40)
    return gain * ndtr(z) + spread * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)


@dataclass(frozen=True, kw_only=True)
class InformedInitialisation(Assisted):
    """Each member of the first generation is the surrogate's best of `candidates` random designs."""

    algorithm: Algorithm = field(default_factory=GeneticAlgorithm)
    candidates: int = 100

    def evolve(self, run: Run, population: Population) -> Steps:
        brood = run.rng.random((population.size * self.candidates, run.variables))
        yield from run.evaluate(_best_of_each(run, brood, self.candidates))
        yield from super().evolve(run, self.algorithm.start(run.rng, run.designs, run.scores))


@dataclass(frozen=True, kw_only=True)
class InformedOperator(Assisted):
    """Each crossover, or each mutation, is tried `candidates` times, and the surrogate's best is kept."""

    algorithm: Algorithm = field(default_factory=GeneticAlgorithm)
    operator: Literal["crossover", "mutation"] = "crossover"
    candidates: int = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        genetic = isinstance(self.algorithm, GeneticAlgorithm)
        require(genetic, "only a GeneticAlgorithm has these operators; for CMA-ES use Preselection")

    def evolve(self, run: Run, population: Population) -> Steps:
        assert isinstance(population, GeneticPopulation)
        while True:
            couples = population.couples(population.size)
            if self.operator == "crossover":
                brood = population.cross(couples.repeat(self.candidates, axis=0))
                offspring = population.mutate(_best_of_each(run, brood, self.candidates))
            else:
                brood = population.mutate(population.cross(couples).repeat(self.candidates, axis=0))
                offspring = _best_of_each(run, brood, self.candidates)
            population.tell(offspring, (yield from run.evaluate(offspring)))


@dataclass(frozen=True, kw_only=True)
class LamarckianSearch(Assisted):
    """A `share` of the offspring descend a model of their nearest evaluations, and pass on where they end."""

    algorithm: Algorithm = field(default_factory=GeneticAlgorithm)
    share: float = 0.25
    steps: int = 5

    def evolve(self, run: Run, population: Population) -> Steps:
        model = Model(run, self.regressor())
        while True:
            offspring = population.ask()
            for index in range(max(round(self.share * len(offspring)), 1)):
                offspring[index] = self._descend(run, model, offspring[index])
            population.tell(offspring, (yield from run.evaluate(offspring)))

    def _descend(self, run: Run, model: Model, design: Array) -> Array:
        rows = run.succeeded
        rows = rows[nearest(run.designs[rows], design, min(5 * run.variables + 10, self.training.size))[0]]
        model.fit(rows)
        near = run.designs[rows]
        # The model is trusted only as far as its data reach.
        low, high = np.minimum(near.min(axis=0), design), np.maximum(near.max(axis=0), design)
        for step in np.geomspace(0.5, 0.1, self.steps):
            moves = step * near.std(axis=0) * run.rng.standard_normal((40, run.variables))
            trials = np.vstack([design, np.clip(design + moves, low, high)])
            design = trials[order(model.score(trials))[0]]
        return design


def _best_of_each(run: Run, brood: Array, candidates: int) -> Array:
    """The surrogate's best of each run of `candidates` consecutive designs."""
    ranks = np.argsort(order(run.model.score(brood))).reshape(-1, candidates)
    return brood[ranks.argmin(axis=1) + candidates * np.arange(len(ranks))]
