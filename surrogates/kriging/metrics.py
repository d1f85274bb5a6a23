"""Kriging of a whole spectrum under several metrics, each tuned to one window of its frequencies."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from surrogates.kriging.correlations import correlate
from surrogates.kriging.data import ProcessData
from surrogates.kriging.hyperparameters import Hyperparameters, condition
from surrogates.kriging.likelihood import (
    MovedData,
    best_hyperparameters,
    for_each_kernel,
    likeliest,
    tune,
    tune_jointly,
)

_KERNELS = ("matern32", "cauchy")
_SHEAR_STEP = 0.03


@dataclass(frozen=True)
class MetricExpert:
    """Kriging of every frequency under one metric. It keeps no matrix of rows by rows, as there are many experts."""

    kernel: str
    metric: np.ndarray  # (inputs, inputs): takes the unit box to a correlation length of 1.
    points: np.ndarray  # The training points, in the unit box.
    alpha: np.ndarray  # As in `GaussianProcess`.
    beta: np.ndarray
    errors: np.ndarray  # (frequencies,): the weighted sum of squared leave-one-out errors.

    def predict(self, U: np.ndarray) -> np.ndarray:
        """The responses (rows, frequencies) at points in the unit box."""
        correlation = correlate(self.kernel, U @ self.metric, self.points @ self.metric).value
        return self.beta + correlation @ self.alpha


def fit_experts(data: ProcessData, windows: int) -> list[MetricExpert]:
    """One expert for the whole spectrum without shear, and one for each window."""
    tuning = data.thinned()
    distinct = data.merged()
    varying = tuning.Y[:, np.ptp(tuning.Y, axis=0) > 0]
    shared = best_hyperparameters(replace(tuning, Y=varying if varying.size else tuning.Y), _KERNELS)
    no_shear = np.eye(data.U.shape[1])
    experts = [_expert(shared, no_shear, distinct)]

    # Each window is two neighbouring pieces, so that the windows overlap by half.
    pieces = np.array_split(varying, min(windows, varying.shape[1]) + 1, axis=1)
    for pair in pairwise(pieces):
        hyperparameters, shear = _tune_with_shear(shared, replace(tuning, Y=np.hstack(pair)))
        experts.append(_expert(hyperparameters, shear, distinct))
    return experts


def _expert(hyperparameters: Hyperparameters, shear: np.ndarray, data: ProcessData) -> MetricExpert:
    hyperparameters, process = condition(hyperparameters, replace(data, U=data.U @ shear))
    return MetricExpert(
        kernel=hyperparameters.kernel,
        metric=hyperparameters.stretched(shear),
        points=data.U,
        alpha=process.alpha,
        beta=process.beta,
        errors=data.weights @ process.left_out_errors() ** 2,
    )


def _tune_with_shear(start: Hyperparameters, data: ProcessData) -> tuple[Hyperparameters, np.ndarray]:
    """The likeliest hyperparameters and shear. Only as many of the weightiest inputs mix as the rows can support."""
    unsheared = tune(start, data, steps=30)
    rows, inputs = data.U.shape
    weightiest = np.argsort(-unsheared.log_theta)[: int(np.sqrt(rows / 2))]
    mixes = np.isin(range(inputs), weightiest)
    free = np.outer(mixes, mixes) & ~np.eye(inputs, dtype=bool)

    def shear(moves: np.ndarray) -> np.ndarray:
        matrix = np.eye(inputs)
        matrix[free] = _SHEAR_STEP * moves
        return matrix

    def chain_rule(by_u: np.ndarray, by_y: np.ndarray) -> np.ndarray:
        return _SHEAR_STEP * (data.U.T @ by_u)[free]

    def sheared(moves: np.ndarray) -> MovedData:
        return MovedData(replace(data, U=data.U @ shear(moves)), chain_rule)

    tuned, moves = tune_jointly(unsheared, sheared, free.sum(), steps=60)
    return likeliest(for_each_kernel(tuned, sheared(moves).data, _KERNELS)), shear(moves)
