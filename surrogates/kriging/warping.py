"""Kriging on given expressions of the inputs and a power of the response, and the tuning of them all."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from surrogates.formulas.expression import Expression
from surrogates.kriging.likelihood import Data, Settings, condition, scored, tune_jointly
from surrogates.kriging.response import Response


@dataclass(frozen=True)
class Task:
    X: np.ndarray
    response: Response
    weights: np.ndarray
    bounds: np.ndarray
    """Where every variable must be finite."""
    bare: tuple[Expression, ...]
    """Each input that varies, merely shifted and scaled."""

    def price(self, variable: Expression) -> float:
        """What a variable must gain in log likelihood to be worth more than a bare input."""
        return variable.size - 1 + self.constant_price * len(variable.constants)

    @property
    def constant_price(self) -> float:
        return np.log(len(self.X)) / 2


def spread_of(values: np.ndarray) -> np.ndarray:
    """The range that evenly spread values with this variance would have."""
    return np.maximum(np.sqrt(12) * values.std(axis=0), 1e-300)


def standard_data(task: Task, variables: tuple[Expression, ...], power: float) -> Data:
    values = np.column_stack([variable(task.X) for variable in variables])
    U = (values - values.mean(axis=0)) / spread_of(values)
    return Data(U, task.response.transformed(power)[:, None], task.weights)


@dataclass(frozen=True)
class Warping:
    task: Task
    variables: tuple[Expression, ...]
    power: float
    settings: Settings
    free_power: bool = False

    @property
    def score(self) -> float:
        """Minus the log likelihood, plus the price of every departure from plain kriging."""
        task = self.task
        price = sum(map(task.price, self.variables)) + self.free_power * task.constant_price
        price += self.power != task.response.neutral
        # Each constant is dearer as they use up the rows, as in the corrected Akaike criterion.
        constants = self.free_power + sum(len(variable.constants) for variable in self.variables)
        spare = len(task.X) - len(self.variables) - constants
        return self.settings.cost + price * len(task.X) / max(spare - 2, 1e-3)

    def values(self, X: np.ndarray) -> np.ndarray:
        return np.column_stack([variable(X) for variable in self.variables])

    def data(self) -> Data:
        return standard_data(self.task, self.variables, self.power)

    def with_variable(self, index: int, variable: Expression) -> "Warping":
        return self.changed(variables=(*self.variables[:index], variable, *self.variables[index + 1 :]))

    def changed(self, **changes: Any) -> "Warping":
        other = replace(self, **changes)
        return replace(other, settings=scored(other.settings, other.data()))

    def left_out_error(self) -> float:
        """The mean squared leave-one-out error, in the response's own units."""
        data, response = self.data(), self.task.response
        errors = condition(self.settings, data)[1].left_out_errors()
        actual, predicted = (response.restore(Y[:, 0], self.power)[0] for Y in (data.Y, data.Y - errors))
        return float(np.average((actual - predicted) ** 2, weights=data.weights))

    def tuned(self, steps: int) -> "Warping":
        """Tune the process, the variables' constants and the response's power together."""
        try:
            return self._tuned(steps)
        except FloatingPointError:
            return replace(self, settings=replace(self.settings, cost=np.inf))

    def _tuned(self, steps: int) -> "Warping":
        task, start = self.task, self.data()
        tunable = [j for j, variable in enumerate(self.variables) if len(variable.constants)]
        ends = np.cumsum([len(self.variables[j].constants) for j in tunable], dtype=int)
        strides = self._strides(start, tunable)

        def unpack(moves: np.ndarray) -> tuple[list[Expression], float]:
            variables, parts = list(self.variables), np.split(moves * strides, ends)
            for j, part in zip(tunable, parts, strict=False):
                variables[j] = variables[j].with_constants(variables[j].constants + part)
            return variables, self.power + parts[-1].sum()

        def reshape(moves: np.ndarray) -> tuple[Data, Any]:
            variables, power = unpack(moves)
            U, jacobians = start.U.copy(), []
            for j in tunable:
                if not variables[j].is_finite(task.bounds):
                    raise FloatingPointError("the variable has a pole")
                U[:, j], jacobian = _standardised(variables[j], task.X)
                jacobians.append(jacobian)

            def chain(by_u: np.ndarray, by_y: np.ndarray) -> np.ndarray:
                parts = [by_u[:, j] @ jacobian for j, jacobian in zip(tunable, jacobians, strict=True)]
                by_power = [task.response.by_power(power) @ by_y[:, 0]] if self.free_power else []
                return np.concatenate([*parts, by_power]) * strides

            return Data(U, task.response.transformed(power)[:, None], task.weights), chain

        settings, moves = tune_jointly(self.settings, reshape, len(strides), steps)
        variables, power = unpack(moves)
        return replace(self, variables=tuple(variables), power=power, settings=settings)

    def _strides(self, data: Data, tunable: list[int]) -> np.ndarray:
        """For each constant, a step that changes the likelihood about as much as one in log(theta)."""
        process, curvatures = condition(self.settings, data)[1], []
        for j in tunable:
            jacobian = _standardised(self.variables[j], self.task.X)[1]
            by_z = np.exp(self.settings.log_theta[j] / 2) * jacobian
            information = (by_z * (process.information(j) @ by_z)).sum(axis=0)
            # The floor keeps a step from bending the variable by more than a few per cent.
            curvatures += list(np.maximum(information / 4, 0) + 3000 * jacobian.var(axis=0) + 0.1)
        if self.free_power:
            slope = self.task.response.by_power(self.power)
            curvatures.append(max(slope @ process.precision @ slope / process.variance[0] / 4, 0) + 10)
        return np.array(curvatures) ** -0.5


def _standardised(variable: Expression, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The variable with mean 0 and spread 1, and that one's derivatives by the constants, up to an offset."""
    values, jacobian = variable.jacobian(X)
    centred = values - values.sum() / len(X)
    spread = np.sqrt(12 * (centred @ centred) / len(X))
    if not 1e-8 * abs(values).max() < spread < np.inf:
        raise FloatingPointError("the variable is constant to within rounding")
    u = centred / spread
    return u, (jacobian - np.outer(u, u @ jacobian * (12 / len(X)))) / spread
