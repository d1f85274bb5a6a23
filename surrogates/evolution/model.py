"""A sum of terms fitted to a sample, and the criterion that judges it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from surrogates.evolution.least_squares import LinearFit
from surrogates.evolution.sample import Sample
from surrogates.formulas.expression import Expression, ranges_of, run
from surrogates.formulas.formula import Formula
from surrogates.kernels import scoring

# In nats: input, constant, + - * /, power, exp, log, sin, cos; a tuned constant; a tenfold argument.
PRICES = np.array([0.7, 0.7, 0.7, 0.7, 0.5, 0.7, 0.7, 1.0, 0.7, 1.0, 1.0, 1.0, 2.0])
TRANSFORM_PRICE = 2.0
FLOOR = 1e-13  # A share of the variance below which errors count as equal.
WILDEST = 2.0  # A term's range over the box may be this many times its range over the data.
SCREEN_ROWS = 1024
SCREEN_TERMS = 12


@dataclass(frozen=True)
class Criterion:
    """What a model should minimise, in nats: the cost of its errors plus that of describing it."""

    sample: Sample
    power: float = 1.0
    fitness: str = "loo"
    folds: list[np.ndarray] | None = None
    ridge: float = 0.0
    parsimony: float | None = None  # None ranks models by their error alone, as the paper does.

    @cached_property
    def response(self) -> tuple[np.ndarray, float, float]:
        """The transformed response standardised, with its mean and standard deviation."""
        y, weights = self.sample.y, self.sample.weights
        z = np.log(y) if self.power == 0 else y**self.power
        mean, reach = z[0] + weights @ (z - z[0]), np.ptp(z) or 1.0
        deviation = reach * math.sqrt(weights @ ((z - mean) / reach) ** 2) or 1.0
        return (z - mean) / deviation, mean, deviation

    @cached_property
    def handicap(self) -> float:
        """What makes scores comparable between transforms: Box and Cox's Jacobian, and a price."""
        log_deviation, price = math.log(self.response[2]), 0.0
        if self.power != 1:
            mean_log = self.sample.weights @ np.log(self.sample.y)
            log_deviation -= math.log(abs(self.power) or 1.0) + (self.power - 1) * mean_log
            price = TRANSFORM_PRICE
        return (self.sample.count - 1) * log_deviation + price

    @cached_property
    def prices(self) -> np.ndarray:
        return (self.parsimony or 0.0) * PRICES

    @property
    def widest(self) -> float:
        """At least three rows to a period, or a sine could pass through them by aliasing."""
        return math.inf if self.parsimony is None else 2 * math.pi * max(len(self.sample.y) / 3, 2)

    def freedom(self, parameters: int) -> float:
        return self.sample.count - (0 if self.parsimony is None else parameters)

    def appraise(self, expression: Expression) -> Term | None:
        """None for an expression that has a pole, or that does far more between the rows than at them."""
        sample, nodes = self.sample, expression.nodes
        ranges = ranges_of(nodes, sample.bounds)
        if ranges is None or not expression.inputs:
            return None
        price = scoring.price(nodes, ranges, self.prices, self.widest)
        values = run(nodes, sample.X)[-1].copy()
        if self.parsimony is None:
            return Term(expression, values, 0.0)
        if price == math.inf or np.ptp(run(nodes, sample.probes)[-1]) > WILDEST * np.ptp(values):
            return None
        # Naming which inputs it reads costs more when there are more to choose from.
        choices = math.comb(max(len(sample.varying), len(expression.inputs)), len(expression.inputs))
        return Term(expression, values, price + self.parsimony * math.log(choices) / 2)

    def model(self, expressions: Iterable[Expression] = ()) -> Model:
        """The fit of those expressions that are admissible and independent."""
        model = Model(self, (), LinearFit.intercept_only(self.response[0], self.sample.weights, self.ridge))
        for expression in expressions:
            model = model.plus(expression) or model
        return model


class Term(NamedTuple):
    expression: Expression
    values: np.ndarray
    price: float


@dataclass(frozen=True)
class Model:
    criterion: Criterion
    terms: tuple[Term, ...]
    fit: LinearFit

    @property
    def expressions(self) -> list[Expression]:
        return [term.expression for term in self.terms]

    def plus(self, expression: Expression) -> Model | None:
        term = self.criterion.appraise(expression)
        fit = term and self.fit.with_column(term.values)
        return Model(self.criterion, (*self.terms, term), fit) if term and fit else None

    def without(self, index: int) -> Model:
        return Model(self.criterion, self.terms[:index] + self.terms[index + 1 :], self.fit.without(index))

    def without_weakest(self, tries: int = 4) -> Model:
        return best(self.without(i) for i in self.fit.losses().argsort(kind="stable")[:tries])

    @cached_property
    def parameters(self) -> int:
        return 1 + sum(1 + len(term.expression.constants) for term in self.terms)

    @cached_property
    def error(self) -> float:
        """The fitness's mean squared error, as a share of the transformed response's variance."""
        criterion, fit = self.criterion, self.fit
        residual = fit.residual if criterion.fitness == "training" else fit.held_out_residual(criterion.folds)
        return float(residual @ residual)

    @cached_property
    def score(self) -> float:
        criterion = self.criterion
        freedom = criterion.freedom(self.parameters)
        if freedom <= 0 and self.terms:
            return math.inf
        price = sum(term.price for term in self.terms)
        return freedom / 2 * math.log(self.error + FLOOR) + price + criterion.handicap

    def screen(self, inputs: Sequence[int], rng: np.random.Generator) -> scoring.Screen:
        """What the kernels need to score one more term in `inputs`.

        A small fit is handed over whole, and scores are exact. Of a large one, only the terms that
        share those inputs are refitted, to the residual of the rest and on a subset of the rows.
        """
        criterion, sample, fit = self.criterion, self.criterion.sample, self.fit
        rows: np.ndarray | slice = slice(None)
        freedom = criterion.freedom(self.parameters + 1)
        if len(sample.y) > SCREEN_ROWS:
            rows = rng.choice(len(sample.y), SCREEN_ROWS, replace=False)
        if len(sample.y) > SCREEN_ROWS or len(self.terms) > SCREEN_TERMS:
            residual = fit.residual[: len(sample.y)] / fit.root_weights
            fit = LinearFit.intercept_only(residual[rows], sample.weights[rows], criterion.ridge)
            own = set(inputs)
            related = [term for term in self.terms if not own.isdisjoint(term.expression.inputs)]
            for term in sorted(related, key=lambda term: len(own ^ set(term.expression.inputs)))[
                :SCREEN_TERMS
            ]:
                fit = fit.with_column(term.values[rows]) or fit
            freedom = min(freedom, SCREEN_ROWS)
        return scoring.Screen(
            columns=np.ascontiguousarray(sample.X[rows].T),
            root_weights=fit.root_weights,
            bounds=sample.bounds,
            basis=fit.basis,
            residual=fit.residual,
            slack=np.empty(0) if criterion.fitness == "training" else fit.slack,
            ridge=float(criterion.ridge),
            freedom=float(freedom),
            floor=FLOOR,
            prices=criterion.prices,
            widest=criterion.widest,
        )

    def formula(self, names: tuple[str, ...]) -> Formula:
        """The model in the response's own units."""
        criterion, sample = self.criterion, self.criterion.sample
        _, mean, deviation = criterion.response
        intercept, *weights = deviation * self.fit.coefficients
        pairs = sorted(zip(self.expressions, weights, strict=True), key=lambda pair: pair[0].inputs)
        return Formula(
            terms=tuple(expression for expression, _ in pairs),
            weights=np.array([weight for _, weight in pairs]),
            intercept=float(mean + intercept),
            bounds=sample.bounds,
            training_box=sample.box,
            names=names,
            power=criterion.power,
        )

    def is_finite(self) -> bool:
        """Whether undoing the response's transform is safe too, throughout the bounds."""
        return self.criterion.power == 1 or self.formula(("",) * len(self.criterion.sample.box)).is_finite()

    def made_finite(self) -> Model:
        """This model, less as many of its weakest terms as it takes."""
        model = self
        while model.terms and not model.is_finite():
            model = model.without_weakest(tries=1)
        return model

    def held_out_mse(self) -> float:
        """The cross-validation error of the weights, for these terms, in the response's own units."""
        criterion, sample = self.criterion, self.criterion.sample
        z, mean, deviation = criterion.response
        z = mean + deviation * (z - self.fit.held_out_residual(criterion.folds) / self.fit.root_weights)
        with np.errstate(all="ignore"):
            y = np.exp(z) if criterion.power == 0 else z ** (1 / criterion.power)
            return float(np.nan_to_num(sample.weights @ (y - sample.y) ** 2, nan=np.inf, posinf=np.inf))


def best(models: Iterable[Model | None]) -> Model:
    """The first of those with the lowest score."""
    return min(filter(None, models), key=lambda model: model.score)
