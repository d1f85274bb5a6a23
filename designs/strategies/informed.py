"""The surrogate chooses or improves offspring, and every survivor is then truly evaluated."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from scipy.special import ndtr

import surrogates
from designs.problems.space import Array
from designs.search.evidence import VALUE
from designs.search.models import Regressor
from designs.search.study import Steps
from designs.strategies.algorithms import Algorithm, EvolvingPopulation, GeneticAlgorithm, GeneticPopulation, order
from designs.strategies.evolution import Assisted, evaluated_generation
from designs.strategies.run import Run, ScoreModel
from designs.strategies.settings import require
from designs.strategies.training import nearest

_FAR_IN_THE_TAIL = 40  # Standard deviations.
_NEIGHBOURS_A_VARIABLE = 5
_SPARE_NEIGHBOURS = 10
_TRIALS_A_STEP = 40
_FIRST_STEP = 0.5  # In standard deviations of the neighbours.
_LAST_STEP = 0.1


@dataclass(frozen=True, kw_only=True)
class Preselection(Assisted):
    """Breeds too many offspring, and evaluates the most promising.

    Parameters
    ----------
    criterion
        Promise is a low ``"confidence"`` bound, or a high expected ``"improvement"``.
    candidates
        How many are bred for each that is kept.
    deviations
        The confidence bound lies this many standard deviations below the prediction.
    algorithm, surrogate, training
        The optimiser, any scikit-learn regressor (by default kriging), and the choice of its data.
    """

    criterion: Literal["confidence", "improvement"] = "confidence"
    candidates: int = 5
    deviations: float = 1.0

    def default_surrogate(self) -> Regressor:
        """Kriging, which has error bars."""
        return surrogates.Kriging(calibrate=False)

    def evolve(self, run: Run, population: EvolvingPopulation) -> Steps:
        """Feasibility comes before promise, and the prediction breaks ties."""
        while True:
            brood = population.ask(self.candidates * population.size)
            violation, mean = run.model.score(brood).T
            _, spread = run.model.objective.predict_with_deviation(brood)
            if self.criterion == "improvement":
                cost = -expected_improvement(mean, spread, run.evidence.scores[run.evidence.best, VALUE])
            else:
                cost = mean - self.deviations * spread
            kept = np.lexsort((mean, cost, violation))[: population.size]
            yield from evaluated_generation(run, population, brood[kept])


def expected_improvement(mean: Array, spread: Array, best: float) -> Array:
    """The mean amount by which a normal variable of this mean and standard deviation falls below `best`."""
    gain = best - mean
    z = np.clip(gain / np.maximum(spread, 1e-150), -_FAR_IN_THE_TAIL, _FAR_IN_THE_TAIL)
    return gain * ndtr(z) + spread * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)


@dataclass(frozen=True, kw_only=True)
class InformedInitialisation(Assisted):
    """The surrogate picks the first generation, and is not used again.

    Parameters
    ----------
    candidates
        Each member is the surrogate's best of this many random designs.
    algorithm, surrogate, training
        The optimiser, any scikit-learn regressor, and the choice of its data.
    """

    algorithm: Algorithm = field(default_factory=GeneticAlgorithm)
    candidates: int = 100

    def evolve(self, run: Run, population: EvolvingPopulation) -> Steps:
        """Evaluate the picked designs, then go on as the plain algorithm."""
        brood = run.rng.random((population.size * self.candidates, run.variables))
        yield from run.evaluate(_best_of_each(run, brood, self.candidates))
        yield from super().evolve(run, self.first_population(run))


@dataclass(frozen=True, kw_only=True)
class InformedOperator(Assisted):
    """One genetic operator is tried several times for each child, and the surrogate's best is kept.

    Parameters
    ----------
    operator
        ``"crossover"`` or ``"mutation"``.
    candidates
        How often it is tried.
    algorithm, surrogate, training
        A `GeneticAlgorithm`, any scikit-learn regressor, and the choice of its data.
    """

    algorithm: Algorithm = field(default_factory=GeneticAlgorithm)
    operator: Literal["crossover", "mutation"] = "crossover"
    candidates: int = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        is_genetic = isinstance(self.algorithm, GeneticAlgorithm)
        require(is_genetic, "only a GeneticAlgorithm has these operators; for CMA-ES use Preselection")

    def evolve(self, run: Run, population: EvolvingPopulation) -> Steps:
        """The other operator is applied once, as usual."""
        assert isinstance(population, GeneticPopulation)
        while True:
            couples = population.couples(population.size)
            if self.operator == "crossover":
                brood = population.cross(couples.repeat(self.candidates, axis=0))
                offspring = population.mutate(_best_of_each(run, brood, self.candidates))
            else:
                brood = population.mutate(population.cross(couples).repeat(self.candidates, axis=0))
                offspring = _best_of_each(run, brood, self.candidates)
            yield from evaluated_generation(run, population, offspring)


@dataclass(frozen=True, kw_only=True)
class LamarckianSearch(Assisted):
    """Some offspring descend a model of their nearest evaluations, and pass on where they end.

    Parameters
    ----------
    share
        The fraction of each generation that descends.
    steps
        The length of a descent.
    algorithm, surrogate, training
        The optimiser, any scikit-learn regressor, and in `training.size` the most evaluations that a model sees.
    """

    algorithm: Algorithm = field(default_factory=GeneticAlgorithm)
    share: float = 0.25
    steps: int = 5

    def evolve(self, run: Run, population: EvolvingPopulation) -> Steps:
        """Every child is then evaluated, whether it descended or not."""
        model = ScoreModel(run.evidence, self.regressor())
        while True:
            offspring = population.ask()
            for index in range(max(round(self.share * len(offspring)), 1)):
                offspring[index] = self._descend(run, model, offspring[index])
            yield from evaluated_generation(run, population, offspring)

    def _descend(self, run: Run, model: ScoreModel, point: Array) -> Array:
        rows = run.evidence.succeeded
        count = min(_NEIGHBOURS_A_VARIABLE * run.variables + _SPARE_NEIGHBOURS, self.training.size)
        near, _ = nearest(run.evidence.points[rows], point, count)
        model.fit(rows[near])
        neighbours = run.evidence.points[rows[near]]
        # The model is trusted only as far as its data reach.
        low = np.minimum(neighbours.min(axis=0), point)
        high = np.maximum(neighbours.max(axis=0), point)
        for step in np.geomspace(_FIRST_STEP, _LAST_STEP, self.steps):
            moves = step * neighbours.std(axis=0) * run.rng.standard_normal((_TRIALS_A_STEP, run.variables))
            trials = np.vstack([point, np.clip(point + moves, low, high)])
            point = trials[order(model.score(trials))[0]]
        return point


def _best_of_each(run: Run, brood: Array, candidates: int) -> Array:
    """The surrogate's best of each run of `candidates` consecutive points."""
    ranks = np.argsort(order(run.model.score(brood))).reshape(-1, candidates)
    return brood[ranks.argmin(axis=1) + candidates * np.arange(len(ranks))]
