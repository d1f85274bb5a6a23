"""The classical intervening variables that the paper sets its method against: a power of each input."""

from collections.abc import Callable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize_scalar

from surrogates.evolution.criterion import Criterion
from surrogates.evolution.model import TermModel
from surrogates.evolution.regressor import FormulaRegressor
from surrogates.formulas.expression import Expression
from surrogates.numerics import default_float_errors
from surrogates.options import check_choice
from surrogates.sample import Sample
from surrogates.validation import training_data

_EXPONENTS = np.geomspace(0.1, 10, 9)
_MOST_SWEEPS = 20
_LEAST_GAIN = 1e-6  # A share of the error: a sweep that gains less is the last.
_WIDEST_RATIO = 5  # Of an input's greatest value to its least, if negative exponents are to be tried.


class PowerVariables(FormulaRegressor):
    """Linear regression on x ** p, with an exponent chosen for each input.

    An input that may be negative is measured from its lower bound. Exponents lie between 0.1 and 10, or
    as far below zero for an input that keeps well clear of it.

    Parameters
    ----------
    exponents : float or array (inputs,), optional
        Fixes the exponents. With 1, this is linear regression.
    fitness : {"training", "loo"}
        The error that the exponents minimise: that on the training rows, or exact leave-one-out.
    bounds : array (inputs, 2), optional
        (low, high) for each input, within which the formula is finite. By default, the training box with a margin.

    Attributes
    ----------
    exponents_ : ndarray (inputs,)
    formula_, expression_, training_mse_, held_out_mse_
        As for `InterveningVariables`.
    """

    def __init__(
        self, exponents: ArrayLike | None = None, *, fitness: str = "training", bounds: ArrayLike | None = None
    ) -> None:
        self.exponents = exponents
        self.fitness = fitness
        self.bounds = bounds

    @default_float_errors
    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Choose the exponents and the weights, and return the model.

        Parameters
        ----------
        X : array or DataFrame (rows, inputs)
        y : array (rows,)
        sample_weight : array (rows,), optional
            A weight of 2 counts as the row given twice, and a weight of 0 as the row left out.

        Raises
        ------
        ValueError
            For NaN or infinity in the data, or for a given exponent that has a pole within the bounds.
        """
        check_choice("fitness", self.fitness, ["loo", "training"])
        sample = Sample.of(*training_data(self, X, y, sample_weight), self.bounds)
        self.exponents_ = self._first_exponents()
        terms = [_power_of(sample, column, self.exponents_[column]) for column in sample.varying]
        for term in terms:
            if not term.is_finite(sample.bounds):
                raise ValueError(f"Column {term.inputs[0]} to that power is not finite within its bounds.")
        model = TermModel.of(Criterion(sample, fitness=self.fitness), terms)
        if self.exponents is None:
            model = self._with_best_exponents(model)
        self._adopt(model)
        return self

    def _first_exponents(self) -> np.ndarray:
        given = np.asarray(1.0 if self.exponents is None else self.exponents, float)
        if given.shape not in ((), (self.n_features_in_,)):
            raise ValueError(f"Give one exponent, or one for each of the {self.n_features_in_} inputs.")
        return np.full(self.n_features_in_, given)

    def _with_best_exponents(self, model: TermModel) -> TermModel:
        """Improve one exponent at a time, until none changes much."""
        for _ in range(_MOST_SWEEPS):
            before = model.error
            for column in model.criterion.sample.varying:
                model = self._with_best_exponent(model, column)
            if model.error >= before * (1 - _LEAST_GAIN):
                break
        return model

    def _with_best_exponent(self, model: TermModel, column: int) -> TermModel:
        sample = model.criterion.sample
        others = model.without_input(column)

        def error(exponent: float) -> float:
            return (others.plus(_power_of(sample, column, exponent)) or others).error

        grids = [_EXPONENTS]
        low, high = sample.box[column]
        if low > high / _WIDEST_RATIO and sample.bounds[column, 0] > 0:
            grids.append(-_EXPONENTS[::-1])
        exponent = min((_least(error, grid) for grid in grids), key=error)
        trial = others.plus(_power_of(sample, column, exponent))
        if trial is None or trial.error >= model.error:
            return model
        self.exponents_[column] = exponent
        return trial


def _power_of(sample: Sample, column: int, exponent: float) -> Expression:
    low, high = sample.bounds[column]
    origin = low * (1 + 1e-9) if low < 0 else 0.0  # Just below the bound, so that rounding leaves no negative base.
    return Expression.input(column, origin, 1 / (high - origin)).power(exponent)


def _least(function: Callable[[float], float], grid: np.ndarray) -> float:
    """Where a function is least, by Brent's method between the neighbours of the grid's best point."""
    best = int(np.argmin([function(point) for point in grid]))
    low = grid[max(best - 1, 0)]
    high = grid[min(best + 1, len(grid) - 1)]
    return float(minimize_scalar(function, bounds=(low, high), method="bounded", options={"xatol": 1e-6}).x)
