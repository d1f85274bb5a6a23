"""Co-evolution as Sóbester, Nair and Keane describe it: one variable for each population."""

from collections.abc import Sequence

import numpy as np

from surrogates.evolution.criterion import Criterion
from surrogates.evolution.model import Model, best
from surrogates.evolution.population import Grammar, Population, leaders

SHORTLIST = 8


def coevolve(
    criterion: Criterion, grammars: Sequence[Grammar], size: int, generations: int, rng: np.random.Generator
) -> Model:
    """Score each population beside the others' representatives: at first random, then their fittest."""
    populations = [Population(grammar, size, rng) for grammar in grammars]
    model = Model.of(criterion, (population[0] for population in populations))
    for _ in range(generations):
        for j, population in zip(criterion.sample.varying, populations, strict=True):
            others = model.without_input(j)
            scores = population.score(others.screen((j,), rng))
            model = best([model, *(others.plus(population[i]) for i in leaders(scores, SHORTLIST))])
            population.breed(scores)
    return model
