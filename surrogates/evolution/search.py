"""The default search: models grow, change and shed terms while their criterion falls."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import cycle, islice

import numpy as np

from surrogates.evolution.criterion import FLOOR, Criterion
from surrogates.evolution.front import TradeoffFront
from surrogates.evolution.grammar import Grammar
from surrogates.evolution.model import TermModel, best
from surrogates.evolution.monomials import Monomial, expression_of, monomial_layers
from surrogates.evolution.population import ExpressionPopulation, leaders
from surrogates.evolution.tuning import tune_constants
from surrogates.formulas.expression import Expression

_MANY_TERMS = 60  # Past this, refits are costly enough to be rationed.
_WIDEST_CHANGE = 8  # The most inputs that the terms to be replaced may read.
_PATIENCE = 3  # How many sweeps, layers of a polynomial or dropped terms in a row may fail to help.
_LEAST_GAIN = 0.1  # In nats: a sweep that gains less has failed to help.
_TUNED_ONE_IN = 30  # Of a population, this share has its constants tuned in each generation.
# The starting polynomial may have this share of the rows as terms, and before pruning this multiple of `max_terms`.
_START_SHARE_OF_ROWS = 0.9
_START_EXCESS = 1.5


@dataclass
class TermSearch:
    """One fit's search. The settings are those of `InterveningVariables`."""

    rng: np.random.Generator
    operators: Sequence[str]
    interactions: bool
    repair: bool
    population_size: int
    generations: int
    max_terms: int
    front: TradeoffFront  # Is offered every model that is kept.
    candidates: int = 0  # How many expressions have been scored.
    _grammars: dict[tuple[int, ...], Grammar] = field(default_factory=dict)

    def run(self, criteria: Sequence[Criterion], sweeps: int, starts: int) -> TermModel:
        """Try each transform of the response briefly, then search in earnest from the best.

        Searches start by turns from the best of those trials, from nothing, and from the second best.
        """
        pilots = _ranked(map(self._polynomial, criteria))
        if len(pilots) > 1:
            pilots = _ranked(_until_exact(map(self._sweep, pilots)))
        leader, *others = pilots
        origins = islice(cycle([leader, TermModel.of(leader.criterion), *others[:1]]), starts)
        return best(_until_exact(self._improve(origin, sweeps) for origin in origins))

    def resume(self, criterion: Criterion, expressions: Sequence[Expression], sweeps: int) -> TermModel:
        """Search on from the terms of an earlier fit."""
        start = TermModel.of(criterion, expressions).made_finite()
        return self._improve(self._prune(start), sweeps)

    def _polynomial(self, criterion: Criterion) -> TermModel:
        """A pruned polynomial. Adding one term at a time would often never reach it."""
        sample = criterion.sample
        constant = TermModel.of(criterion)
        models = [constant]
        for layer in self._layers(criterion):
            models.append(models[-1].plus_usable(expression_of(monomial, sample) for monomial in layer))
            recent = models[-_PATIENCE:]
            has_stalled = len(models) > _PATIENCE and len(models[-1].terms) > _MANY_TERMS and best(recent) is recent[0]
            if has_stalled:
                break
        promising = [best(models)]
        if len(models[-1].terms) <= _MANY_TERMS:  # A small polynomial that overfits may still hide a good one.
            promising.append(models[-1])
        return best([constant, *(self._prune(model.made_finite()) for model in promising)])

    def _layers(self, criterion: Criterion) -> Iterable[list[Monomial]]:
        """The layers of monomials that the settings and the rows allow."""
        if self.repair:
            return []
        most = min(_START_SHARE_OF_ROWS * criterion.sample.count - 1, _START_EXCESS * self.max_terms)
        layers = monomial_layers(criterion.sample.varying, most, self.interactions)
        return layers if "*" in self.operators else islice(layers, 1)

    def _improve(self, model: TermModel, sweeps: int) -> TermModel:
        idle_sweeps = 0
        for _ in range(sweeps):
            previous = model
            model = self._sweep(model)
            idle_sweeps = idle_sweeps + 1 if model.score > previous.score - _LEAST_GAIN else 0
            if idle_sweeps == _PATIENCE or previous.error < FLOOR:
                break
        return model

    def _sweep(self, model: TermModel) -> TermModel:
        """Offer each input a new term and a change to an old one; then likewise for sets of inputs."""
        varying = model.criterion.sample.varying
        for column in self.rng.permutation(varying).tolist():
            model = self._add(model, (column,))
            own = [index for index, term in enumerate(model.expressions) if term.inputs == (column,)]
            model = self._change(model, own)
        if self.interactions and len(varying) > 1:
            for _ in varying:
                model = self._add(model, self._some_inputs(model))
                interacting = [index for index, term in enumerate(model.expressions) if len(term.inputs) > 1]
                model = self._change(model, interacting)
        return self._prune(self._keep(model, tune_constants(model, steps=8)))

    def _prune(self, model: TermModel) -> TermModel:
        """The best of the models met while dropping the weakest term, again and again."""
        smaller = model
        failures = 0
        while smaller.terms and failures < _PATIENCE:
            smaller = smaller.without_weakest(tries=_shortlist(smaller))
            must_shrink = len(model.terms) > self.max_terms or model.score == np.inf
            model = smaller.made_finite() if must_shrink else self._keep(model, smaller)
            failures = 0 if must_shrink or model is smaller else failures + 1
        return model

    def _add(self, model: TermModel, inputs: tuple[int, ...]) -> TermModel:
        if len(model.terms) >= self.max_terms or model.error < FLOOR:
            return model
        return self._keep(model, self._evolve(model, inputs, seeds=[]))

    def _change(self, model: TermModel, places: list[int]) -> TermModel:
        """Evolve one term in the place of one of those at `places`, or sometimes of two or all."""
        if not places:
            return model
        counts = (1, 1, 2, len(places))
        count = min(counts[self.rng.integers(len(counts))], len(places))
        chosen = sorted(self.rng.choice(places, count, replace=False).tolist(), reverse=True)
        old = [model.terms[index].expression for index in chosen]
        inputs = set(_inputs_read(old))
        if len(inputs) > _WIDEST_CHANGE:
            return model
        if len(inputs) > 1:  # An interaction may take in one more input.
            inputs.add(int(self.rng.choice(model.criterion.sample.varying)))
        return self._keep(model, self._evolve(model.without(*chosen), tuple(sorted(inputs)), seeds=old))

    def _some_inputs(self, model: TermModel) -> tuple[int, ...]:
        """Two to four inputs, with a leaning to those that already matter."""
        sample = model.criterion.sample
        uses = np.bincount(_inputs_read(model.expressions), minlength=len(sample.box))
        odds = 1.0 + uses[sample.varying]
        count = min(int(self.rng.integers(2, 5)), len(odds))
        chosen = self.rng.choice(sample.varying, count, replace=False, p=odds / odds.sum())
        return tuple(sorted(chosen.tolist()))

    def _evolve(self, rest: TermModel, inputs: tuple[int, ...], seeds: list[Expression]) -> TermModel:
        """Breed one more term for `rest`, and refit a shortlist exactly."""
        if inputs not in self._grammars:
            self._grammars[inputs] = Grammar.over(rest.criterion.sample.box, inputs, self.operators, self.repair)
        related = [term for term in rest.expressions if set(term.inputs) <= set(inputs)]
        population = ExpressionPopulation(self._grammars[inputs], self.population_size, self.rng, seeds + related)
        screen = rest.screen(inputs, self.rng)
        tuned = 1 + self.population_size // _TUNED_ONE_IN
        scores = population.score(screen, tuned)
        for _ in range(self.generations - 1):
            population.breed(scores)
            scores = population.score(screen, tuned)
        self.candidates += self.generations * len(population)
        grown = [rest.plus(population[leader]) for leader in leaders(scores, _shortlist(rest))]
        return best([rest, *grown])

    def _keep(self, model: TermModel, rival: TermModel) -> TermModel:
        """The rival if it is better and finite, or else the model."""
        if not (rival.score < model.score and rival.is_finite()):
            return model
        self.front.offer(rival)
        return rival


def _inputs_read(expressions: Iterable[Expression]) -> list[int]:
    """Each input, once for every expression that reads it."""
    return [column for expression in expressions for column in expression.inputs]


def _shortlist(model: TermModel) -> int:
    """How many changes to refit exactly. A refit's cost grows with the terms, so large models get fewer."""
    return 4 if len(model.terms) <= _MANY_TERMS else 1


def _ranked(models: Iterable[TermModel]) -> list[TermModel]:
    return sorted(models, key=lambda model: model.score)


def _until_exact(models: Iterable[TermModel]) -> Iterator[TermModel]:
    """Stop at an exact model, unless it is so long that it may only mimic a short one."""
    for model in models:
        yield model
        if model.error < FLOOR and len(model.terms) <= len(model.criterion.sample.varying):
            return
