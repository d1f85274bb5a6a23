"""The criterion that judges a model: what its errors cost, and what its terms cost to describe."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from surrogates.evolution.sample import Sample
from surrogates.formulas.expression import Expression, ranges_of, run
from surrogates.formulas.formula import Formula
from surrogates.kernels import scoring

# In nats: input, constant, + - * /, power, exp, log, sin, cos; a tuned constant; a tenfold argument.
PRICES = np.array([0.7, 0.7, 0.7, 0.7, 0.5, 0.7, 0.7, 1.0, 0.7, 1.0, 1.0, 1.0, 2.0])
TRANSFORM_PRICE = 2.0
FLOOR = 1e-13  # A share of the variance below which errors count as equal.
WILDNESS_PRICE = 10.0  # For each e-fold by which a term's range over the box exceeds that over the rows.
TAME = 1.3  # A ratio of those ranges that costs nothing.


class Term(NamedTuple):
    expression: Expression
    values: np.ndarray
    price: float


@dataclass(frozen=True)
class Criterion:
    """Scores are in nats, and lower is better."""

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
        """None for an expression that may have a pole or an overflow, or that aliases."""
        sample, nodes = self.sample, expression.nodes
        ranges = ranges_of(nodes, sample.bounds)
        if ranges is None or not expression.inputs or not expression.printable:
            return None
        price = scoring.price(nodes, ranges, self.prices, self.widest)
        values = run(nodes, sample.X)[-1].copy()
        if self.parsimony is None:
            return Term(expression, values, 0.0)
        if price == math.inf or not (spread := np.ptp(values)):
            return None
        wildness = math.log(max(np.ptp(run(nodes, sample.probes)[-1]) / spread / TAME, 1))
        # Naming which inputs it reads costs more when there are more to choose from.
        choices = math.comb(max(len(sample.varying), len(expression.inputs)), len(expression.inputs))
        return Term(expression, values, price + WILDNESS_PRICE * wildness + self.parsimony * math.log(choices) / 2)

    def formula(self, terms: Sequence[Expression], coefficients: np.ndarray, names: tuple[str, ...]) -> Formula:
        """The formula in the response's own units, given its intercept and weights when standardised."""
        _, mean, deviation = self.response
        order = sorted(range(len(terms)), key=lambda i: terms[i].inputs)
        return Formula(
            terms=tuple(terms[i] for i in order),
            weights=deviation * coefficients[1:][order],
            intercept=float(mean + deviation * coefficients[0]),
            bounds=self.sample.bounds,
            training_box=self.sample.box,
            names=names,
            power=self.power,
        )

    def mse_in_own_units(self, residual: np.ndarray) -> float:
        """The mean squared error that a weighted residual of the standardised response amounts to."""
        sample, (z, mean, deviation) = self.sample, self.response
        z = mean + deviation * (z - residual / np.sqrt(sample.weights))
        with np.errstate(all="ignore"):
            y = np.exp(z) if self.power == 0 else z ** (1 / self.power)
            error = float(sample.weights @ (y - sample.y) ** 2)
        return math.inf if math.isnan(error) else error
