"""Estimates with no surrogate: an individual takes its fitness from its parents or from its neighbours."""

from dataclasses import dataclass, field

import numpy as np
from scipy.cluster.hierarchy import cut_tree, ward
from scipy.spatial.distance import cdist, pdist

from designs.problems.space import Array
from designs.search.evidence import VALUE, Indices
from designs.search.study import Steps
from designs.strategies.algorithms import Algorithm, EvolvingPopulation, GeneticAlgorithm
from designs.strategies.evolution import Evolution
from designs.strategies.run import Run

_LEAST_DISTANCE = 1e-12


@dataclass(frozen=True, kw_only=True)
class FitnessInheritance(Evolution):
    """Random individuals of each generation are evaluated, and the rest inherit their parents' scores.

    Parameters
    ----------
    share
        The fraction that is evaluated.
    algorithm
        A `GeneticAlgorithm` or a `CMAES`.
    """

    algorithm: Algorithm = field(default_factory=GeneticAlgorithm)
    share: float = 0.5

    def evolve(self, run: Run, population: EvolvingPopulation) -> Steps:
        """An inherited score is passed on like a true one."""
        while True:
            offspring = population.ask()
            parents = population.parents(offspring)
            scores = _inherited(offspring, population.members[parents], population.scores[parents])
            chosen = run.rng.permutation(len(offspring))[: run.share_of(len(offspring), self.share)]
            scores[chosen] = yield from run.evaluate(offspring[chosen])
            population.tell(offspring, scores)


def _inherited(offspring: Array, parents: Array, scores: Array) -> Array:
    """The mean of each child's two parents' scores, the nearer parent counting for more."""
    nearness = 1 / (np.linalg.norm(parents - offspring[:, None], axis=2) + _LEAST_DISTANCE)
    weights = nearness / nearness.sum(axis=1, keepdims=True)
    return np.einsum("cp,cps->cs", weights, scores)  # Child, parent, column of the score.


@dataclass(frozen=True, kw_only=True)
class FitnessImitation(Evolution):
    """Each generation is clustered, and only the most central individual of each cluster is evaluated.

    Parameters
    ----------
    share
        The number of clusters, as a fraction of a generation.
    algorithm
        A `GeneticAlgorithm` or a `CMAES`.
    """

    algorithm: Algorithm = field(default_factory=GeneticAlgorithm)
    share: float = 0.5

    def evolve(self, run: Run, population: EvolvingPopulation) -> Steps:
        """The others imitate their cluster's leader, and count as worse the further they are from it."""
        while True:
            offspring = population.ask()
            labels, leaders = _clustered(offspring, run.share_of(len(offspring), self.share))
            true_scores = yield from run.evaluate(offspring[leaders])
            distances = np.linalg.norm(offspring - offspring[leaders[labels]], axis=1)
            scores = true_scores[labels]
            scores[:, VALUE] += distances * _typical_slope(offspring, true_scores[:, VALUE])
            population.tell(offspring, scores)


def _typical_slope(points: Array, values: Array) -> float:
    finite = values[np.isfinite(values)]
    if not len(finite):
        return 0.0
    return finite.std() / (pdist(points).mean() or 1)


def _clustered(points: Array, count: int) -> tuple[Indices, Indices]:
    """Each point's cluster, by Ward's method, and the point nearest to each cluster's centre."""
    labels = cut_tree(ward(points), count).ravel() if count < len(points) else np.arange(count)
    leaders = []
    for label in range(count):
        rows = np.flatnonzero(labels == label)
        centre = points[rows].mean(axis=0)
        leaders.append(rows[cdist(points[rows], [centre]).argmin()])
    return labels, np.array(leaders)
