"""The two evolutionary algorithms that the strategies drive. They work in the unit cube.

A score is a row (constraint violation, value), and scores are compared in that order.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from designs.problems.problem import Array

Scorer = Callable[[Array], Array]
Indices = NDArray[np.intp]

_COLLAPSED = 1e-9


def order(scores: Array) -> Indices:
    """Indices, best first."""
    return np.lexsort(scores.T[::-1])


def require(condition: bool, message: str) -> None:
    if not condition:
        raise ValueError(message)


class Population(ABC):
    """`members` and their `scores` are the present generation, best first."""

    def __init__(self, size: int, rng: np.random.Generator, members: Array, scores: Array) -> None:
        self.size, self.rng = size, rng
        self._keep_best(members, scores)

    @abstractmethod
    def ask(self, count: int | None = None) -> Array:
        """Offspring: one generation, unless `count` says otherwise."""

    @abstractmethod
    def tell(self, offspring: Array, scores: Array) -> None:
        """Make the next generation from `size` designs, which need not be those asked for."""

    def parents(self, offspring: Array) -> Indices:
        """The two members from which each of the latest offspring descends."""
        return np.argsort(cdist(offspring, self.members))[:, :2]

    def rescore(self, scorer: Scorer) -> None:
        """Score the members again, so that no stale estimate keeps one of them alive."""
        self._keep_best(self.members, scorer(self.members))

    def _keep_best(self, members: Array, scores: Array) -> None:
        best = order(scores)[: self.size]
        self.members, self.scores = members[best], scores[best]


@dataclass(frozen=True)
class GeneticAlgorithm:
    """Real-coded: binary tournaments, simulated binary crossover, polynomial mutation, survival of the best.

    A larger distribution index keeps offspring nearer to their parents.
    """

    population: int = 20
    crossover_index: float = 5.0
    mutation_index: float = 15.0

    def __post_init__(self) -> None:
        require(self.population >= 4, f"the population must be at least 4, not {self.population}")
        require(min(self.crossover_index, self.mutation_index) >= 0, "a distribution index cannot be negative")

    def size(self, variables: int) -> int:
        return self.population

    def start(self, rng: np.random.Generator, members: Array, scores: Array) -> "GeneticPopulation":
        return GeneticPopulation(self, rng, members, scores)


class GeneticPopulation(Population):
    def __init__(self, settings: GeneticAlgorithm, rng: np.random.Generator, members: Array, scores: Array):
        super().__init__(settings.population, rng, members, scores)
        self._settings = settings

    def ask(self, count: int | None = None) -> Array:
        self._couples = self.couples(count or self.size)
        return self.mutate(self.cross(self._couples))

    def tell(self, offspring: Array, scores: Array) -> None:
        self._keep_best(np.vstack([self.members, offspring]), np.vstack([self.scores, scores]))

    def parents(self, offspring: Array) -> Indices:
        return self._couples

    def couples(self, count: int) -> Indices:
        return self.rng.integers(len(self.members), size=(count, 2, 2)).min(axis=2)

    def cross(self, couples: Indices) -> Array:
        mothers, fathers = self.members[couples.T]
        u = self.rng.random(mothers.shape)
        spread = np.where(u < 0.5, 2 * u, 0.5 / (1 - u)) ** (1 / (self._settings.crossover_index + 1))
        side = self.rng.choice([-0.5, 0.5], mothers.shape)
        return np.clip((mothers + fathers) / 2 + side * spread * (mothers - fathers), 0, 1)

    def mutate(self, designs: Array) -> Array:
        count, variables = designs.shape
        chosen = self.rng.random(designs.shape) < 0.5 / variables
        chosen[np.arange(count), self.rng.integers(variables, size=count)] = True  # No child is a clone.
        u = self.rng.uniform(-1, 1, designs.shape)
        step = np.sign(u) * (1 - abs(u) ** (1 / (self._settings.mutation_index + 1)))
        return 1 - abs(1 - abs(designs + chosen * step))


@dataclass(frozen=True)
class CMAES:
    """CMA-ES from the `cma` package. `sigma` is the first step size, as a fraction of each range."""

    population: int | None = None
    sigma: float = 0.15

    def __post_init__(self) -> None:
        require(self.size(1) >= 4, f"the population must be at least 4, not {self.population}")
        require(0 < self.sigma <= 0.3, f"sigma must lie in (0, 0.3], not {self.sigma}")

    def size(self, variables: int) -> int:
        return max(4 + int(3 * np.log(variables)), 8) if self.population is None else self.population

    def start(self, rng: np.random.Generator, members: Array, scores: Array) -> "GaussianPopulation":
        return GaussianPopulation(self, rng, members, scores)


class GaussianPopulation(Population):
    def __init__(self, settings: CMAES, rng: np.random.Generator, members: Array, scores: Array) -> None:
        self._sigma = settings.sigma
        super().__init__(settings.size(members.shape[1]), rng, members, scores)
        self._restart()

    def ask(self, count: int | None = None) -> Array:
        samples = self._es.ask(count or self.size)
        offspring = _reflected(np.array(samples))
        self._asked = {u.tobytes(): sample for u, sample in zip(offspring, samples, strict=True)}
        return offspring

    def tell(self, offspring: Array, scores: Array) -> None:
        self._keep_best(offspring, scores)
        self._es.tell([self._genotype(u) for u in self.members], list(range(len(self.members))))
        if self._es.stds.min() < _COLLAPSED or self._es.stds.max() > 1:
            self._restart()

    def _restart(self) -> None:
        import cma

        options = {
            "popsize": self.size,
            "randn": lambda *shape: self.rng.standard_normal(shape),
            "seed": np.nan,  # Leaves NumPy's global generator alone.
            "CMA_mirrors": 0,
            "AdaptSigma": cma.sigma_adaptation.CMAAdaptSigmaCSA,
            "verbose": -9,
            "signals_filename": "",
        }
        self._es = cma.CMAEvolutionStrategy(self.members[0], self._sigma, options)
        self._asked = {}

    def _genotype(self, u: Array) -> Array:
        """The sample behind a design; for a design from elsewhere, its mirror image nearest to the mean."""
        if u.tobytes() in self._asked:
            return self._asked[u.tobytes()]
        cell = np.floor(self._es.mean)
        return cell + np.where(cell % 2, 1 - u, u)


def _reflected(z: Array) -> Array:
    """Mirror the whole space into the unit cube, so that CMA-ES needs no bounds."""
    return 1 - abs(1 - z % 2)


Algorithm = GeneticAlgorithm | CMAES
