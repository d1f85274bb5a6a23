"""Kriging on given expressions of the inputs and a given power of the response: a warping of the data."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from surrogates.formulas.expression import Expression
from surrogates.kriging.data import ProcessData
from surrogates.kriging.hyperparameters import Hyperparameters, condition
from surrogates.kriging.process import GaussianProcess
from surrogates.kriging.response import ResponseTransform
from surrogates.kriging.slopes import Slopes
from surrogates.numerics import TINY

EVEN_SPREAD = 12
"""The squared range of evenly spread values, over their variance."""


@dataclass(frozen=True)
class KnownGradients:
    """The response's derivatives at some of a task's rows, each times its input's range."""

    rows: np.ndarray
    steps: np.ndarray  # (directions, inputs): the range of each input that varies, in its own column.
    values: np.ndarray  # (rows, directions)


@dataclass(frozen=True)
class WarpingTask:
    """The rows that a warping is sought for, and the prices of its parts in log likelihood."""

    X: np.ndarray
    response: ResponseTransform
    weights: np.ndarray
    bounds: np.ndarray  # Where every variable must be finite.
    bare: tuple[Expression, ...]  # Each input that varies, merely shifted and scaled.
    noise_variance: float | None = None  # Of a row of weight 1, in the response's own units, if it is known.
    gradients: KnownGradients | None = None

    @property
    def constant_price(self) -> float:
        """The price of a tuned constant, as in the Bayesian information criterion."""
        return np.log(len(self.X)) / 2

    def price(self, variable: Expression) -> float:
        """What a variable must gain to be worth more than a bare input."""
        return variable.size - 1 + self.constant_price * len(variable.constants)

    def data(self, variables: tuple[Expression, ...], power: float) -> ProcessData:
        """The variables' standardised values, with the transformed response."""
        values = np.column_stack([variable(self.X) for variable in variables])
        spread = spread_of(values)
        data = self.data_at((values - values.mean(axis=0)) / spread, power)
        if self.gradients is None:
            return data
        rows = self.gradients.rows
        by_inputs = np.stack([variable.gradient(self.X[rows]) for variable in variables], axis=2)
        directions = self.gradients.steps @ by_inputs / spread
        derivatives = self.gradients.values * self.response.stretch(power)[rows, None] / self.response.unit
        return replace(data, slopes=Slopes(data.U[rows], directions, derivatives, self.weights[rows]))

    def data_at(self, U: np.ndarray, power: float) -> ProcessData:
        """As `data`, given the standardised values, but without slopes."""
        Y = self.response.transformed(power)[:, None]
        if self.noise_variance is None:
            return ProcessData(U, Y, self.weights)
        # A noise that is even in the response's own units is uneven once transformed.
        weights = self.weights / self.response.stretch(power) ** 2
        return ProcessData(U, Y, weights, noise_variance=self.noise_variance / self.response.unit**2)


@dataclass(frozen=True)
class Warping:
    """One variable for each input, a power of the response, and the hyperparameters of kriging on those."""

    task: WarpingTask
    variables: tuple[Expression, ...]
    power: float
    hyperparameters: Hyperparameters
    free_power: bool = False  # Whether tuning may change the power.

    @property
    def score(self) -> float:
        """Minus the log likelihood, plus the price of every departure from plain kriging."""
        task = self.task
        price = sum(map(task.price, self.variables))
        constants = sum(len(variable.constants) for variable in self.variables)
        if self.free_power:
            price += task.constant_price
            constants += 1
        if self.power != task.response.neutral:
            price += 1
        # Each constant is dearer as they use up the rows, as in the corrected Akaike criterion.
        spare_rows = len(task.X) - len(self.variables) - constants
        return self.hyperparameters.cost + price * len(task.X) / max(spare_rows - 2, 1e-3)

    def values(self, X: np.ndarray) -> np.ndarray:
        """The variables at the rows of X, (rows, variables), not standardised."""
        return np.column_stack([variable(X) for variable in self.variables])

    def data(self) -> ProcessData:
        """The task's rows, warped."""
        return self.task.data(self.variables, self.power)

    def rescored(self) -> Warping:
        """With its cost brought up to date, after a change by `dataclasses.replace`."""
        return replace(self, hyperparameters=self.hyperparameters.scored(self.data()))

    def with_variable(self, index: int, variable: Expression) -> Warping:
        """With one variable replaced; scored, but not tuned."""
        variables = (*self.variables[:index], variable, *self.variables[index + 1 :])
        return replace(self, variables=variables).rescored()

    def with_kernel(self, kernel: str) -> Warping:
        """With another kernel; scored, but not tuned."""
        return replace(self, hyperparameters=replace(self.hyperparameters, kernel=kernel)).rescored()

    def with_fixed_power(self, power: float) -> Warping:
        """With the response's power held at a value; scored, but not tuned."""
        return replace(self, power=power, free_power=False).rescored()

    def process(self, data: ProcessData) -> GaussianProcess:
        """The process on `data`, which the caller has from the method of that name."""
        return condition(self.hyperparameters, data).process

    def left_out_error(self) -> float:
        """The mean squared leave-one-out error, in the response's own units."""
        data = self.data() if self.task.gradients is None else self.data().thinned()
        left_out = data.Y - self.process(data).left_out_errors()
        actual = self.task.response.restore(data.Y[:, 0], self.power).y
        predicted = self.task.response.restore(left_out[:, 0], self.power).y
        weights = data.weights
        if data.noise_variance is not None:
            weights = weights / self.task.response.restore(data.Y[:, 0], self.power).slope ** 2
        return float(np.average((actual - predicted) ** 2, weights=weights))


def spread_of(values: np.ndarray) -> np.ndarray:
    """For each column, the range that evenly spread values with its variance would have."""
    return np.maximum(np.sqrt(EVEN_SPREAD) * values.std(axis=0), TINY)
