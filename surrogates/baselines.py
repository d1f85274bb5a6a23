"""What the paper sets its method against: powers of the inputs, and plain symbolic regression."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize_scalar
from sklearn.utils._param_validation import Interval, StrOptions

from surrogates.evolution.criterion import Criterion
from surrogates.evolution.model import Model
from surrogates.evolution.population import PAPER_OPERATORS, Grammar, Population, check_operators, leaders, round_unit
from surrogates.evolution.regressor import FormulaRegressor
from surrogates.evolution.sample import Sample
from surrogates.formulas.expression import Expression
from surrogates.formulas.formula import Formula
from surrogates.validation import training_data

_EXPONENTS = np.geomspace(0.1, 10, 9)
_SWEEPS = 20


class PowerVariables(FormulaRegressor):
    """Linear regression on x ** p, with each input's exponent chosen to minimise `fitness`.

    An input that may be negative is measured from its lower bound. Exponents lie between 0.1 and 10, or
    as far below zero for an input that keeps well clear of it. Give `exponents` to fix them: 1 is linear
    regression. `bounds`, `formula_` and the errors are those of `InterveningVariables`.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {"fitness": [StrOptions({"loo", "training"})]}

    def __init__(
        self, exponents: ArrayLike | None = None, *, fitness: str = "training", bounds: ArrayLike | None = None
    ) -> None:
        self.exponents = exponents
        self.fitness = fitness
        self.bounds = bounds

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        self._validate_params()
        sample = Sample.of(*training_data(self, X, y, sample_weight), self.bounds)
        given = np.asarray(1.0 if self.exponents is None else self.exponents, float)
        if given.shape not in ((), (self.n_features_in_,)):
            raise ValueError(f"Give one exponent, or one for each of the {self.n_features_in_} inputs.")
        self.exponents_ = np.full(self.n_features_in_, given)
        terms = [_power_of(j, sample, self.exponents_[j]) for j in sample.varying]
        for term in terms:
            if not term.is_finite(sample.bounds):
                raise ValueError(f"Column {term.inputs[0]} to that power is not finite within its bounds.")
        model = Model.of(Criterion(sample, fitness=self.fitness), terms)
        for _ in range(_SWEEPS if self.exponents is None else 0):
            before = model.error
            for j in sample.varying:
                model = self._with_best_exponent(model, j)
            if model.error >= before * (1 - 1e-6):
                break
        return self._adopt(model)

    def _with_best_exponent(self, model: Model, column: int) -> Model:
        sample, others = model.criterion.sample, model.without_input(column)
        term = partial(_power_of, column, sample)

        def error(exponent: float) -> float:
            trial = others.plus(term(exponent))
            return trial.error if trial else others.error

        low, high = sample.box[column]
        grids = [_EXPONENTS, -_EXPONENTS[::-1]] if low > high / 5 and sample.bounds[column, 0] > 0 else [_EXPONENTS]
        exponent = min((_least(error, grid) for grid in grids), key=error)
        trial = others.plus(term(exponent))
        if trial is None or trial.error >= model.error:
            return model
        self.exponents_[column] = exponent
        return trial


def _power_of(column: int, sample: Sample, exponent: float) -> Expression:
    low, high = sample.bounds[column]
    origin = low * (1 + 1e-9) if low < 0 else 0.0
    return Expression.input(column, origin, 1 / (high - origin)).power(exponent)


def _least(function: Callable[[float], float], grid: np.ndarray) -> float:
    """Brent's method, between the neighbours of the grid's best point."""
    at = int(np.argmin([function(p) for p in grid]))
    bracket = grid[max(at - 1, 0)], grid[min(at + 1, len(grid) - 1)]
    return float(minimize_scalar(function, bounds=bracket, method="bounded", options={"xatol": 1e-6}).x)


class SymbolicRegression(FormulaRegressor):
    """One evolved expression in all the inputs, with whole constants and no fitted weights.

    Inputs and response are only put in round units, from a round origin where zero would not do.
     The settings are those of `InterveningVariables`.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "population_size": [Interval(Integral, 2, 10**6, closed="both")],
        "generations": [Interval(Integral, 1, None, closed="left")],
    }

    def __init__(
        self,
        operators: Sequence[str] = PAPER_OPERATORS,
        *,
        population_size: int = 2500,
        generations: int = 10,
        bounds: ArrayLike | None = None,
        random_state: int | np.random.Generator | np.random.RandomState | None = None,
    ) -> None:
        self.operators = operators
        self.population_size = population_size
        self.generations = generations
        self.bounds = bounds
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        self._validate_params()
        check_operators(self.operators)
        sample = Sample.of(*training_data(self, X, y, sample_weight), self.bounds)
        mean = sample.weights @ sample.y
        terms, unit, offset = [], 1.0, mean
        if sample.varying and np.ptp(sample.y):
            unit = round_unit(np.ptp(sample.y))
            offset = unit * round(mean / unit) if abs(mean) > 10 * unit else 0.0
            terms = self._evolve(sample, (sample.y - offset) / unit)
        weights = np.full(len(terms), unit)
        self.formula_ = Formula(tuple(terms), weights, float(offset), sample.bounds, sample.box, self._names())
        return self

    def _evolve(self, sample: Sample, y: np.ndarray) -> list[Expression]:
        rng = np.random.default_rng(self.random_state)
        grammar = Grammar.plain(sample.box, sample.varying, self.operators, repair=False)
        population = Population(grammar, self.population_size, rng)
        screen = Model.of(Criterion(sample, fitness="training")).screen(sample.varying, rng)
        for generation in range(self.generations):
            with np.errstate(all="ignore"):
                errors = np.concatenate([(z - y) ** 2 @ sample.weights for z in population.values(sample.X)])
            # The engine's own score says which candidates are constant or have a pole.
            errors = np.where(np.isfinite(population.score(screen)), errors, np.inf)
            if generation < self.generations - 1:
                population.breed(np.log(errors + 1e-300))
        ranked = (population[i] for i in leaders(np.log(errors + 1e-300), len(errors)))
        return list(islice((expression for expression in ranked if expression.printable), 1))
