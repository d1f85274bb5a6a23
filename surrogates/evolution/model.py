"""A sum of terms fitted to a sample."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from surrogates.evolution.criterion import FLOOR, Criterion, Term
from surrogates.evolution.least_squares import LinearFit
from surrogates.formulas.expression import Expression
from surrogates.formulas.formula import Formula
from surrogates.kernels import scoring

SCREEN_ROWS = 1024
SCREEN_TERMS = 12


@dataclass(frozen=True)
class Model:
    criterion: Criterion
    terms: tuple[Term, ...]
    fit: LinearFit

    @classmethod
    def of(cls, criterion: Criterion, expressions: Iterable[Expression] = ()) -> Model:
        fit = LinearFit.intercept_only(criterion.response[0], criterion.sample.weights, criterion.ridge)
        return cls(criterion, (), fit).plus_usable(expressions)

    @property
    def expressions(self) -> list[Expression]:
        return [term.expression for term in self.terms]

    def plus(self, expression: Expression) -> Model | None:
        term = self.criterion.appraise(expression)
        fit = term and self.fit.with_column(term.values)
        return Model(self.criterion, (*self.terms, term), fit) if term and fit else None

    def plus_usable(self, expressions: Iterable[Expression]) -> Model:
        """With those of the expressions that are admissible and independent."""
        return reduce(lambda model, expression: model.plus(expression) or model, expressions, self)

    def without(self, index: int) -> Model:
        return Model(self.criterion, self.terms[:index] + self.terms[index + 1 :], self.fit.without(index))

    def without_input(self, column: int) -> Model:
        """Less the terms that read that input."""
        places = [i for i, expression in enumerate(self.expressions) if column in expression.inputs]
        return reduce(Model.without, reversed(places), self)

    def without_weakest(self, tries: int = 1) -> Model:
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
            for term in sorted(related, key=lambda term: len(own ^ set(term.expression.inputs)))[:SCREEN_TERMS]:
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
        return self.criterion.formula(self.expressions, self.fit.coefficients, names)

    def is_finite(self) -> bool:
        """Whether undoing the response's transform is safe too, throughout the bounds."""
        return self.criterion.power == 1 or self.formula(("",) * len(self.criterion.sample.box)).is_finite()

    def made_finite(self) -> Model:
        """This model, less as many of its weakest terms as it takes."""
        model = self
        while model.terms and not model.is_finite():
            model = model.without_weakest()
        return model

    def held_out_mse(self) -> float:
        """The cross-validation error of the weights, for these terms, in the response's own units."""
        return self.criterion.mse_in_own_units(self.fit.held_out_residual(self.criterion.folds))


def best(models: Iterable[Model | None]) -> Model:
    """The first of those with the lowest score."""
    return min(filter(None, models), key=lambda model: model.score)
