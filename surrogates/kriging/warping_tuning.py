"""Tuning a warping's hyperparameters, its variables' constants and its response's power together."""

from dataclasses import replace

import numpy as np

from surrogates.formulas.expression import Expression
from surrogates.kriging.likelihood import MovedData, tune_jointly
from surrogates.kriging.warping import EVEN_SPREAD, Warping

_LEAST_SPREAD = 1e-8  # Of a variable, over its size. Less would be mostly rounding.
# Floors on the curvatures, which keep one stride from bending a variable or the response by more than a few per cent.
_BENDING_CURVATURE = 3000
_LEAST_CONSTANT_CURVATURE = 0.1
_LEAST_POWER_CURVATURE = 10


def tuned(warping: Warping, steps: int) -> Warping:
    """The warping after about `steps` evaluations of its likelihood. Its score is infinite if it is unusable."""
    try:
        mover = _WarpingMover(warping)
        hyperparameters, moves = tune_jointly(warping.hyperparameters, mover, len(mover.strides), steps)
    except FloatingPointError:
        return replace(warping, hyperparameters=replace(warping.hyperparameters, cost=np.inf))
    variables, power = mover.moved(moves)
    return replace(warping, variables=variables, power=power, hyperparameters=hyperparameters)


class _WarpingMover:
    """A warping's data as a function of moves: one for each constant, then one for a free power, in `strides`."""

    def __init__(self, warping: Warping) -> None:
        self._warping = warping
        self._task = warping.task
        self._start = warping.data()
        self._tunable = [index for index, variable in enumerate(warping.variables) if len(variable.constants)]
        self._ends = np.cumsum([len(warping.variables[index].constants) for index in self._tunable], dtype=int)
        self.strides = self._strides()

    def moved(self, moves: np.ndarray) -> tuple[tuple[Expression, ...], float]:
        """The variables and the power after these moves."""
        *constant_changes, power_change = np.split(moves * self.strides, self._ends)
        variables = list(self._warping.variables)
        for index, change in zip(self._tunable, constant_changes, strict=True):
            variables[index] = variables[index].with_constants(variables[index].constants + change)
        return tuple(variables), self._warping.power + power_change.sum()

    def __call__(self, moves: np.ndarray) -> MovedData:
        variables, power = self.moved(moves)
        U = self._start.U.copy()
        jacobians = {}
        for index in self._tunable:
            if not variables[index].is_finite(self._task.bounds):
                raise FloatingPointError("the variable has a pole")
            U[:, index], jacobians[index] = _standardised(variables[index], self._task.X)

        def chain_rule(by_u: np.ndarray, by_y: np.ndarray) -> np.ndarray:
            by_constants = [by_u[:, index] @ jacobian for index, jacobian in jacobians.items()]
            by_power = [self._task.response.by_power(power) @ by_y[:, 0]] if self._warping.free_power else []
            return np.concatenate([*by_constants, by_power]) * self.strides

        return MovedData(self._task.data_at(U, power), chain_rule, self._log_noise_slopes())

    def _log_noise_slopes(self) -> np.ndarray | None:
        """The power magnifies a known noise, by a different factor in each row."""
        if self._task.noise_variance is None or not self._warping.free_power:
            return None
        slopes = np.zeros((len(self._task.X), len(self.strides)))
        slopes[:, -1] = 2 * self._task.response.levels * self.strides[-1]
        return slopes

    def _strides(self) -> np.ndarray:
        """For each move, a step that changes the likelihood about as much as one in log(theta)."""
        warping = self._warping
        process = warping.process(self._start)
        curvatures: list[float] = []
        for index in self._tunable:
            _, jacobian = _standardised(warping.variables[index], self._task.X)
            by_z = np.exp(warping.hyperparameters.log_theta[index] / 2) * jacobian
            information = (by_z * (process.information(index) @ by_z)).sum(axis=0)
            bending = _BENDING_CURVATURE * jacobian.var(axis=0)
            curvatures.extend(np.maximum(information / 4, 0) + bending + _LEAST_CONSTANT_CURVATURE)
        if warping.free_power:
            slope = self._task.response.by_power(warping.power)
            information = slope @ process.precision @ slope / process.variance[0]
            curvatures.append(max(information / 4, 0) + _LEAST_POWER_CURVATURE)
        return np.array(curvatures) ** -0.5


def _standardised(variable: Expression, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The variable with mean 0 and spread 1, and that one's derivatives by the constants, up to an offset."""
    values, jacobian = variable.jacobian(X)
    centred = values - values.sum() / len(X)
    spread = np.sqrt(EVEN_SPREAD * (centred @ centred) / len(X))
    if not _LEAST_SPREAD * abs(values).max() < spread < np.inf:
        raise FloatingPointError("the variable is constant to within rounding")
    u = centred / spread
    through_spread = np.outer(u, u @ jacobian * (EVEN_SPREAD / len(X)))
    return u, (jacobian - through_spread) / spread
