"""A sum of terms fitted to a sample."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from surrogates.evolution.criterion import FLOOR, Criterion, Term
from surrogates.evolution.least_squares import LinearFit
from surrogates.formulas.expression import Expression
from surrogates.formulas.formula import Formula
from surrogates.kernels import scoring

SCREEN_ROWS = 1024
SCREEN_TERMS = 12


@dataclass(frozen=True)
class TermModel:
    """An intercept and some terms, weighted by least squares. Methods return new models."""

    criterion: Criterion
    terms: tuple[Term, ...]
    fit: LinearFit

    @classmethod
    def of(cls, criterion: Criterion, expressions: Iterable[Expression] = ()) -> TermModel:
        """The model of those of the expressions that are admissible and independent."""
        fit = LinearFit.intercept_only(criterion.response.values, criterion.sample.weights, criterion.ridge)
        return cls(criterion, (), fit).plus_usable(expressions)

    @property
    def expressions(self) -> list[Expression]:
        """The terms' expressions."""
        return [term.expression for term in self.terms]

    def plus(self, expression: Expression) -> TermModel | None:
        """With one more term; None if it is not admissible, or depends on the others."""
        term = self.criterion.appraise(expression)
        if term is None:
            return None
        fit = self.fit.with_column(term.values)
        if fit is None:
            return None
        return TermModel(self.criterion, (*self.terms, term), fit)

    def plus_usable(self, expressions: Iterable[Expression]) -> TermModel:
        """With those of the expressions that are admissible and independent."""
        model = self
        for expression in expressions:
            model = model.plus(expression) or model
        return model

    def without(self, *indices: int) -> TermModel:
        """Less the terms at those places."""
        terms = list(self.terms)
        fit = self.fit
        for index in sorted(indices, reverse=True):
            del terms[index]
            fit = fit.without(index)
        return TermModel(self.criterion, tuple(terms), fit)

    def without_input(self, column: int) -> TermModel:
        """Less the terms that read that input."""
        return self.without(*(index for index, term in enumerate(self.terms) if column in term.expression.inputs))

    def without_weakest(self, tries: int = 1) -> TermModel:
        """Less one term: of the `tries` that the training error misses least, the one that leaves the best score."""
        weakest = self.fit.losses().argsort(kind="stable")[:tries]
        return best(self.without(index) for index in weakest)

    @cached_property
    def parameters(self) -> int:
        """The number of fitted values: the intercept, and each term's weight and constants."""
        return 1 + sum(1 + len(term.expression.constants) for term in self.terms)

    @cached_property
    def error(self) -> float:
        """The fitness's mean squared error, as a share of the transformed response's variance."""
        if self.criterion.fitness == "training":
            residual = self.fit.residual
        else:
            residual = self.fit.held_out_residual(self.criterion.folds)
        return float(residual @ residual)

    @cached_property
    def score(self) -> float:
        """What the error and the terms cost together, in nats."""
        freedom = self.criterion.freedom(self.parameters)
        if freedom <= 0 and self.terms:
            return math.inf
        price = sum(term.price for term in self.terms)
        return freedom / 2 * math.log(self.error + FLOOR) + price + self.criterion.handicap

    def held_out_mse(self) -> float:
        """The cross-validation error of the weights, for these terms, in the response's own units."""
        return self.criterion.mse_in_own_units(self.fit.held_out_residual(self.criterion.folds))

    def formula(self, names: Sequence[str] = ()) -> Formula:
        """The model in the response's own units, with those names for the inputs."""
        return self.criterion.formula(self.expressions, self.fit.coefficients, names)

    def is_finite(self) -> bool:
        """Whether undoing the response's transform is safe too, throughout the bounds."""
        return self.criterion.power == 1 or self.formula().is_finite()

    def made_finite(self) -> TermModel:
        """This model, less as many of its weakest terms as it takes."""
        model = self
        while model.terms and not model.is_finite():
            model = model.without_weakest()
        return model

    def screen(self, inputs: Sequence[int], rng: np.random.Generator) -> scoring.Screen:
        """What the kernels need to score one more term in `inputs`.

        A small fit is handed over whole, and scores are exact. Of a large one, only the terms that
        share those inputs are refitted, to the residual of the rest and on a subset of the rows.
        """
        criterion = self.criterion
        sample = criterion.sample
        fit = self.fit
        freedom = criterion.freedom(self.parameters + 1)
        has_many_rows = len(sample.y) > SCREEN_ROWS
        rows = rng.choice(len(sample.y), SCREEN_ROWS, replace=False) if has_many_rows else slice(None)
        if has_many_rows or len(self.terms) > SCREEN_TERMS:
            fit = self._partial_fit(inputs, rows)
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
        )

    def _partial_fit(self, inputs: Sequence[int], rows: np.ndarray | slice) -> LinearFit:
        """The residual at some rows, fitted by the terms whose inputs are most like `inputs`."""
        sample = self.criterion.sample
        residual = self.fit.residual[: len(sample.y)] / self.fit.root_weights
        fit = LinearFit.intercept_only(residual[rows], sample.weights[rows], self.criterion.ridge)
        own = set(inputs)
        related = [term for term in self.terms if not own.isdisjoint(term.expression.inputs)]
        related.sort(key=lambda term: len(own.symmetric_difference(term.expression.inputs)))
        for term in related[:SCREEN_TERMS]:
            fit = fit.with_column(term.values[rows]) or fit
        return fit


def best(models: Iterable[TermModel | None]) -> TermModel:
    """The first of those with the lowest score."""
    return min(filter(None, models), key=lambda model: model.score)
