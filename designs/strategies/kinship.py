"""Estimates with no surrogate: an individual takes its fitness from its parents or from its neighbours."""

from dataclasses import dataclass, field

import numpy as np
from scipy.cluster.hierarchy import cut_tree, ward
from scipy.spatial.distance import cdist, pdist

from designs.problems.problem import Array
from designs.search.study import Steps
from designs.strategies.algorithms import Algorithm, GeneticAlgorithm, Indices, Population
from designs.strategies.evolution import Evolution
from designs.strategies.run import Run


@dataclass(frozen=True, kw_only=True)
class FitnessInheritance(Evolution):
    """A random `share` of each generation is evaluated. The rest inherit from their parents."""

    algorithm: Algorithm = field(default_factory=GeneticAlgorithm)
    share: float = 0.5

    def evolve(self, run: Run, population: Population) -> Steps:
        while True:
            offspring = population.ask()
            parents = population.parents(offspring)
            scores = inherited(offspring, population.members[parents], population.scores[parents])
            chosen = run.rng.permutation(len(offspring))[: run.share_of(len(offspring), self.share)]
            scores[chosen] = yield from run.evaluate(offspring[chosen])
            population.tell(offspring, scores)


def inherited(offspring: Array, parents: Array, scores: Array) -> Array:
    """The mean of each child's two parents' scores, the nearer parent counting for more."""
    nearness = 1 / (np.linalg.norm(parents - offspring[:, None], axis=2) + 1e-12)
    return np.einsum("cp,cps->cs", nearness / nearness.sum(axis=1, keepdims=True), scores)


@dataclass(frozen=True, kw_only=True)
class FitnessImitation(Evolution):
    """Each generation is clustered, and only the most central individual of each cluster is evaluated.

    The others imitate it, and count as worse the further they are from it. `share` sets how many clusters.
    """

    algorithm: Algorithm = field(default_factory=GeneticAlgorithm)
    share: float = 0.5

    def evolve(self, run: Run, population: Population) -> Steps:
        while True:
            offspring = population.ask()
            labels, leaders = clustered(offspring, run.share_of(len(offspring), self.share))
            scores = yield from run.evaluate(offspring[leaders])
            values = scores[np.isfinite(scores[:, 1]), 1]
            distances = np.linalg.norm(offspring - offspring[leaders[labels]], axis=1)
            slope = values.std() / (pdist(offspring).mean() or 1) if len(values) else 0
            population.tell(offspring, scores[labels] + np.outer(distances, [0, slope]))


def clustered(designs: Array, count: int) -> tuple[Indices, Indices]:
    """Each design's cluster, by Ward's method, and the design nearest to each cluster's centre."""
    labels = cut_tree(ward(designs), count).ravel() if count < len(designs) else np.arange(count)
    clusters = [np.flatnonzero(labels == label) for label in range(count)]
    return labels, np.array([rows[cdist(designs[rows], [designs[rows].mean(axis=0)]).argmin()] for rows in clusters])
