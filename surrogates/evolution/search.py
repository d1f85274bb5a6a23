"""The default search: models grow, change and shed terms while their criterion falls."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import cycle, islice

import numpy as np

from surrogates.evolution.criterion import FLOOR, Criterion
from surrogates.evolution.front import Front
from surrogates.evolution.model import Model, best
from surrogates.evolution.polynomials import expression_of, monomial_layers
from surrogates.evolution.population import Grammar, Population, leaders
from surrogates.evolution.tuning import tune_constants
from surrogates.formulas.expression import Expression

MANY_TERMS = 60
WIDEST_CHANGE = 8  # Inputs.
PATIENCE = 3


@dataclass
class Search:
    rng: np.random.Generator
    operators: Sequence[str]
    interactions: bool
    repair: bool
    population_size: int
    generations: int
    max_terms: int
    front: Front
    candidates: int = 0
    _grammars: dict[tuple[int, ...], Grammar] = field(default_factory=dict)

    def run(self, criteria: Sequence[Criterion], sweeps: int, starts: int) -> Model:
        """Try each transform of the response briefly, then search in earnest from the best.

        Searches start by turns from a polynomial and from nothing.
        """
        pilots = _ranked(map(self.polynomial, criteria))
        if len(pilots) > 1:
            pilots = _ranked(_until_exact(self.sweep(model) for model in pilots))
        origins = [pilots[0], Model.of(pilots[0].criterion), *pilots[1:2]]
        return best(_until_exact(self.improve(model, sweeps) for model in islice(cycle(origins), starts)))

    def polynomial(self, criterion: Criterion) -> Model:
        """A pruned polynomial. Adding one term at a time would often never reach it."""
        sample, models = criterion.sample, [Model.of(criterion)]
        most = min(0.9 * sample.count - 1, 1.5 * self.max_terms)
        layers = monomial_layers(sample.varying, most, self.interactions)
        allowed = 0 if self.repair else None if "*" in self.operators else 1
        for layer in islice(layers, allowed):
            models.append(models[-1].plus_usable(expression_of(monomial, sample) for monomial in layer))
            if len(models[-1].terms) > MANY_TERMS and len(models) > 3 and best(models[-3:]) is models[-3]:
                break
        # A small polynomial that overfits may still hide a good one.
        promising = [best(models), *(model for model in models[-1:] if len(model.terms) <= MANY_TERMS)]
        return best([models[0], *(self.prune(model.made_finite()) for model in promising)])

    def improve(self, model: Model, sweeps: int) -> Model:
        idle = 0
        for _ in range(sweeps):
            previous = model
            model = self.sweep(model)
            idle = idle + 1 if model.score > previous.score - 0.1 else 0
            if idle == PATIENCE or previous.error < FLOOR:
                break
        return model

    def sweep(self, model: Model) -> Model:
        """Offer each input a new term and a change to an old one; then likewise for sets of inputs."""
        varying = model.criterion.sample.varying
        for j in self.rng.permutation(varying).tolist():
            model = self._add(model, (j,))
            model = self._change(model, [i for i, e in enumerate(model.expressions) if e.inputs == (j,)])
        if self.interactions and len(varying) > 1:
            for _ in varying:
                model = self._add(model, self._some_inputs(model))
                model = self._change(model, [i for i, e in enumerate(model.expressions) if len(e.inputs) > 1])
        return self.prune(self._keep(model, tune_constants(model, steps=8)))

    def prune(self, model: Model) -> Model:
        """The best of the models met while dropping the weakest term, again and again."""
        smaller, rises = model, 0
        while smaller.terms and rises < 3:
            smaller = smaller.without_weakest(_shortlist(smaller))
            unfit = len(model.terms) > self.max_terms or model.score == np.inf
            model = smaller.made_finite() if unfit else self._keep(model, smaller)
            rises = 0 if unfit or model is smaller else rises + 1
        return model

    def _add(self, model: Model, inputs: tuple[int, ...]) -> Model:
        if len(model.terms) >= self.max_terms or model.error < FLOOR:
            return model
        return self._keep(model, self._evolve(model, inputs, []))

    def _change(self, model: Model, choices: list[int]) -> Model:
        """Evolve one term in the place of one, or sometimes of two or all."""
        if not choices:
            return model
        count = min((1, 1, 2, len(choices))[self.rng.integers(4)], len(choices))
        chosen = sorted(self.rng.choice(choices, count, replace=False).tolist(), reverse=True)
        old = [model.terms[i].expression for i in chosen]
        inputs = {j for expression in old for j in expression.inputs}
        if len(inputs) > WIDEST_CHANGE:
            return model
        if len(inputs) > 1:
            inputs.add(int(self.rng.choice(model.criterion.sample.varying)))
        rest = reduce(Model.without, chosen, model)
        return self._keep(model, self._evolve(rest, tuple(sorted(inputs)), old))

    def _some_inputs(self, model: Model) -> tuple[int, ...]:
        """Two to four inputs, with a leaning to those that already matter."""
        sample = model.criterion.sample
        uses = np.bincount([j for e in model.expressions for j in e.inputs], minlength=len(sample.box))
        odds = 1.0 + uses[sample.varying]
        count = min(int(self.rng.integers(2, 5)), len(odds))
        chosen = self.rng.choice(sample.varying, count, replace=False, p=odds / odds.sum())
        return tuple(sorted(chosen.tolist()))

    def _evolve(self, rest: Model, inputs: tuple[int, ...], seeds: list[Expression]) -> Model:
        """Breed one more term for `rest`, and refit a shortlist exactly."""
        if inputs not in self._grammars:
            self._grammars[inputs] = Grammar.over(rest.criterion.sample.box, inputs, self.operators, self.repair)
        seeds = seeds + [e for e in rest.expressions if set(e.inputs) <= set(inputs)]
        population = Population(self._grammars[inputs], self.population_size, self.rng, seeds)
        screen, tuned = rest.screen(inputs, self.rng), 1 + self.population_size // 30
        scores = population.score(screen, tuned)
        for _ in range(self.generations - 1):
            population.breed(scores)
            scores = population.score(screen, tuned)
        self.candidates += self.generations * len(population)
        grown = [rest.plus(population[i]) for i in leaders(scores, _shortlist(rest))]
        return best([rest, *grown])

    def _keep(self, model: Model, rival: Model) -> Model:
        if not (rival.score < model.score and rival.is_finite()):
            return model
        self.front.offer(rival)
        return rival


def _shortlist(model: Model) -> int:
    """How many changes to refit exactly. A refit's cost grows with the terms, so large models get fewer."""
    return 4 if len(model.terms) <= MANY_TERMS else 1


def _ranked(models: Iterable[Model]) -> list[Model]:
    return sorted(models, key=lambda model: model.score)


def _until_exact(models: Iterable[Model]) -> Iterator[Model]:
    """Stop at an exact model, unless it is so long that it may only mimic a short one."""
    for model in models:
        yield model
        if model.error < FLOOR and len(model.terms) <= len(model.criterion.sample.varying):
            return
