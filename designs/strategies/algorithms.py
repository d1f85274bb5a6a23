"""The two evolutionary algorithms that the strategies drive. They work in the unit cube.

A score is a row (constraint violation, value), and scores are compared in that order.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from designs.problems.space import Array
from designs.search.evidence import VALUE, VIOLATION, Indices
from designs.strategies.settings import check_count, require

#: Gives the scores of points.
Scorer = Callable[[Array], Array]

_SMALLEST_POPULATION = 4
_SMALLEST_DEFAULT_POPULATION = 8
_LARGEST_SIGMA = 0.3
_COLLAPSED = 1e-9  # A step size at which CMA-ES starts again.


def order(scores: Array) -> Indices:
    """Indices, best first."""
    return np.lexsort((scores[:, VALUE], scores[:, VIOLATION]))


class EvolvingPopulation(ABC):
    """`members` and their `scores` are the present generation, best first."""

    def __init__(self, size: int, rng: np.random.Generator, members: Array, scores: Array) -> None:
        self.size = size
        self.rng = rng
        self._keep_best(members, scores)

    @abstractmethod
    def ask(self, count: int | None = None) -> Array:
        """Offspring: one generation, unless `count` says otherwise."""

    @abstractmethod
    def tell(self, offspring: Array, scores: Array) -> None:
        """Make the next generation from `size` points, which need not be those asked for."""

    def parents(self, offspring: Array) -> Indices:
        """The two members from which each of the latest offspring descends: by default, the nearest."""
        return np.argsort(cdist(offspring, self.members))[:, :2]

    def rescore(self, scorer: Scorer) -> None:
        """Score the members again, so that no stale estimate keeps one of them alive."""
        self._keep_best(self.members, scorer(self.members))

    def _keep_best(self, members: Array, scores: Array) -> None:
        best = order(scores)[: self.size]
        self.members = members[best]
        self.scores = scores[best]


@dataclass(frozen=True)
class GeneticAlgorithm:
    """Real-coded: binary tournaments, simulated binary crossover, polynomial mutation, survival of the best.

    Parameters
    ----------
    population
        The individuals in a generation, at least 4.
    crossover_index, mutation_index
        The operators' distribution indices. A larger one keeps offspring nearer to their parents.
    """

    population: int = 20
    crossover_index: float = 5.0
    mutation_index: float = 15.0

    def __post_init__(self) -> None:
        check_count(self, "population", _SMALLEST_POPULATION)
        require(min(self.crossover_index, self.mutation_index) >= 0, "a distribution index cannot be negative")

    def size(self, variables: int) -> int:
        """The individuals in a generation."""
        return self.population

    def start(self, rng: np.random.Generator, members: Array, scores: Array) -> "GeneticPopulation":
        """A population of the best of `members`."""
        return GeneticPopulation(self, rng, members, scores)


class GeneticPopulation(EvolvingPopulation):
    """The state of a `GeneticAlgorithm`."""

    def __init__(self, settings: GeneticAlgorithm, rng: np.random.Generator, members: Array, scores: Array) -> None:
        super().__init__(settings.population, rng, members, scores)
        self._settings = settings

    def ask(self, count: int | None = None) -> Array:
        """One mutated child of each new couple."""
        self._couples = self.couples(count or self.size)
        return self.mutate(self.cross(self._couples))

    def tell(self, offspring: Array, scores: Array) -> None:
        """Keep the best of the members and the offspring together."""
        self._keep_best(np.vstack([self.members, offspring]), np.vstack([self.scores, scores]))

    def parents(self, offspring: Array) -> Indices:
        """The couples of the last `ask`."""
        return self._couples

    def couples(self, count: int) -> Indices:
        """Pairs (count, 2) of members, each the better of two drawn at random."""
        rivals = self.rng.integers(len(self.members), size=(count, 2, 2))
        return rivals.min(axis=2)  # Members are in order of merit.

    def cross(self, couples: Indices) -> Array:
        """One child of each couple, by simulated binary crossover."""
        mothers, fathers = self.members[couples.T]
        u = self.rng.random(mothers.shape)
        spread = np.where(u < 0.5, 2 * u, 0.5 / (1 - u)) ** (1 / (self._settings.crossover_index + 1))
        side = self.rng.choice([-0.5, 0.5], mothers.shape)
        return np.clip((mothers + fathers) / 2 + side * spread * (mothers - fathers), 0, 1)

    def mutate(self, points: Array) -> Array:
        """The points with about one and a half variables of each moved, by polynomial mutation."""
        count, variables = points.shape
        chosen = self.rng.random(points.shape) < 0.5 / variables
        chosen[np.arange(count), self.rng.integers(variables, size=count)] = True  # No child is a clone.
        u = self.rng.uniform(-1, 1, points.shape)
        step = np.sign(u) * (1 - abs(u) ** (1 / (self._settings.mutation_index + 1)))
        return 1 - abs(1 - abs(points + chosen * step))  # Mirrored at the cube's faces.


@dataclass(frozen=True)
class CMAES:
    """The covariance matrix adaptation evolution strategy, from the `cma` package.

    Parameters
    ----------
    population
        The individuals in a generation, at least 4. By default 4 + 3 ln(variables), and at least 8.
    sigma
        The first step size, as a fraction of each variable's range, up to 0.3.
    """

    population: int | None = None
    sigma: float = 0.15

    def __post_init__(self) -> None:
        if self.population is not None:
            check_count(self, "population", _SMALLEST_POPULATION)
        require(0 < self.sigma <= _LARGEST_SIGMA, f"sigma must lie in (0, {_LARGEST_SIGMA}], not {self.sigma}")

    def size(self, variables: int) -> int:
        """The individuals in a generation."""
        return self.population or max(4 + int(3 * np.log(variables)), _SMALLEST_DEFAULT_POPULATION)

    def start(self, rng: np.random.Generator, members: Array, scores: Array) -> "GaussianPopulation":
        """A population about the best of `members`."""
        return GaussianPopulation(self, rng, members, scores)


class GaussianPopulation(EvolvingPopulation):
    """The state of `CMAES`. Its samples are unbounded, and mirrored into the unit cube."""

    def __init__(self, settings: CMAES, rng: np.random.Generator, members: Array, scores: Array) -> None:
        super().__init__(settings.size(members.shape[1]), rng, members, scores)
        self._sigma = settings.sigma
        self._restart()

    def ask(self, count: int | None = None) -> Array:
        """Samples of the present distribution."""
        samples = self._strategy.ask(count or self.size)
        offspring = 1 - abs(1 - np.array(samples) % 2)
        self._samples = {point.tobytes(): sample for point, sample in zip(offspring, samples, strict=True)}
        return offspring

    def tell(self, offspring: Array, scores: Array) -> None:
        """Move the distribution by the offspring's ranks. It starts again if it has collapsed or outgrown the cube."""
        self._keep_best(offspring, scores)
        ranks = list(range(len(self.members)))
        self._strategy.tell([self._sample_behind(point) for point in self.members], ranks)
        steps = self._strategy.stds
        if steps.min() < _COLLAPSED or steps.max() > 1:
            self._restart()

    def _restart(self) -> None:
        import cma  # Slow to import.

        options = {
            "popsize": self.size,
            "randn": lambda *shape: self.rng.standard_normal(shape),
            "seed": np.nan,  # Leaves NumPy's global generator alone.
            "CMA_mirrors": 0,
            "AdaptSigma": cma.sigma_adaptation.CMAAdaptSigmaCSA,
            "verbose": -9,
            "signals_filename": "",
        }
        self._strategy = cma.CMAEvolutionStrategy(self.members[0], self._sigma, options)
        self._samples = {}

    def _sample_behind(self, point: Array) -> Array:
        """For a point from elsewhere, that is its mirror image nearest to the mean."""
        if point.tobytes() in self._samples:
            return self._samples[point.tobytes()]
        cell = np.floor(self._strategy.mean)
        return cell + np.where(cell % 2, 1 - point, point)


Algorithm = GeneticAlgorithm | CMAES
