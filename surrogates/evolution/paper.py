"""Co-evolution as Sóbester, Nair and Keane describe it: one variable for each population."""

from collections.abc import Sequence

import numpy as np

from surrogates.evolution.criterion import Criterion
from surrogates.evolution.grammar import Grammar
from surrogates.evolution.model import TermModel, best
from surrogates.evolution.population import ExpressionPopulation, leaders

_SHORTLIST = 8  # How many of each generation's leaders are refitted exactly.


def coevolve(
    criterion: Criterion, grammars: Sequence[Grammar], size: int, generations: int, rng: np.random.Generator
) -> TermModel:
    """Score each population beside the others' representatives: at first random, then their fittest.

    There is one of `grammars` for each input that varies.
    """
    populations = [ExpressionPopulation(grammar, size, rng) for grammar in grammars]
    model = TermModel.of(criterion, (population[0] for population in populations))
    for _ in range(generations):
        for column, population in zip(criterion.sample.varying, populations, strict=True):
            others = model.without_input(column)
            scores = population.score(others.screen((column,), rng))
            rivals = [others.plus(population[leader]) for leader in leaders(scores, _SHORTLIST)]
            model = best([model, *rivals])
            population.breed(scores)
    return model
