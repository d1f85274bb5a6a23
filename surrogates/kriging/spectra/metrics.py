"""Kriging of spectra under a metric, which says how far apart two designs are near some frequency.

A resonance moves with a combination of the inputs, so the level near it has a ridge that lies askew to their axes,
and to that of frequency. A metric therefore shears the inputs, and lets the frequencies drift with them.
"""

from dataclasses import dataclass, replace

import numpy as np

from surrogates.kriging.correlations import correlate
from surrogates.kriging.data import ProcessData, spread_rows
from surrogates.kriging.hyperparameters import Hyperparameters, condition
from surrogates.kriging.likelihood import MovedData, tune, tune_jointly
from surrogates.kriging.spectra.sliding import slid, slid_slopes
from surrogates.kriging.spectra.training import TrainingSpectra, tuning_columns

# What a unit move of the optimiser does. The drift's is in widths of the window.
_SHEAR_STEP = 0.1
_DRIFT_STEP = 0.1
_RANKING_EVALUATIONS = 8
_EVALUATIONS = 25
_TUNING_DESIGNS = 320


@dataclass(frozen=True)
class Metric:
    """Length scales, and what is done to the data before they apply."""

    hyperparameters: Hyperparameters
    shear: np.ndarray  # (inputs, inputs): the points are multiplied by it.
    drift: np.ndarray  # (inputs,): how many frequencies the curves move by, across each input's range.


class MetricExpert:
    """Kriging under one metric. It keeps no matrix of designs by designs, as there are many experts."""

    def __init__(self, metric: Metric, spectra: TrainingSpectra) -> None:
        self._metric = metric
        self._stretch = metric.hyperparameters.stretched(metric.shear)
        self._points = spectra.U @ self._stretch
        process = condition(metric.hyperparameters, _as_seen(metric, spectra)).process
        self._alpha = process.alpha.reshape(spectra.curves.shape)
        self._beta = process.beta.reshape(spectra.curves.shape[1:])

    def predict(self, U: np.ndarray) -> np.ndarray:
        """The curves (rows, channels, frequencies) at points in the unit box."""
        correlation = correlate(self._metric.hyperparameters.kernel, U @ self._stretch, self._points).value
        return slid(self._beta + np.tensordot(correlation, self._alpha, axes=1), -U @ self._metric.drift)


def left_out_errors(metric: Metric, spectra: TrainingSpectra) -> np.ndarray:
    """Each design's curves less their prediction from all the other designs."""
    data = _as_seen(metric, spectra)
    predicted = data.Y - condition(metric.hyperparameters, data).process.left_out_errors()
    return spectra.curves - slid(predicted.reshape(spectra.curves.shape), -spectra.U @ metric.drift)


def plain_metric(hyperparameters: Hyperparameters) -> Metric:
    """The metric with no shear and no drift."""
    inputs = len(hyperparameters.log_theta)
    return Metric(hyperparameters, np.eye(inputs), np.zeros(inputs))


def tune_metric(start: Hyperparameters, spectra: TrainingSpectra, window: slice) -> Metric:
    """The likeliest metric near `start` for a window of frequencies."""
    spectra = spectra.at(spread_rows(len(spectra.U), _TUNING_DESIGNS))
    rows, inputs = spectra.U.shape
    most_mixed = int(np.sqrt(rows / 2))  # Only as many of the weightiest inputs mix as the rows can support.
    if inputs > most_mixed:
        start = tune(start, spectra.within(window).for_tuning(), _RANKING_EVALUATIONS)
    mixes = np.isin(range(inputs), np.argsort(-start.log_theta)[:most_mixed])
    mover = _MetricMover(spectra, window, free=np.outer(mixes, mixes) & ~np.eye(inputs, dtype=bool))
    tuned, moves = tune_jointly(start, mover, mover.count, _EVALUATIONS)
    return Metric(tuned, mover.shear(moves), mover.drift(moves))


class _MetricMover:
    """A window's data as a function of the optimiser's moves: the drift, and then the `free` terms of the shear."""

    def __init__(self, spectra: TrainingSpectra, window: slice, free: np.ndarray) -> None:
        self._spectra = spectra
        self._window = window
        self._free = free
        self._inputs = len(free)
        self._columns = tuning_columns(spectra.within(window).columns().Y)
        self._drift_step = _DRIFT_STEP * (window.stop - window.start)
        self.count = self._inputs + int(free.sum())

    def drift(self, moves: np.ndarray) -> np.ndarray:
        return self._drift_step * moves[: self._inputs]

    def shear(self, moves: np.ndarray) -> np.ndarray:
        matrix = np.eye(self._inputs)
        matrix[self._free] = _SHEAR_STEP * moves[self._inputs :]
        return matrix

    def __call__(self, moves: np.ndarray) -> MovedData:
        U = self._spectra.U
        steps = U @ self.drift(moves)

        def chain_rule(by_u: np.ndarray, by_y: np.ndarray) -> np.ndarray:
            by_steps = (by_y * self._chosen(slid_slopes(self._spectra.curves, steps, self._window))).sum(axis=1)
            return np.r_[self._drift_step * by_steps @ U, _SHEAR_STEP * (U.T @ by_u)[self._free]]

        Y = self._chosen(slid(self._spectra.curves, steps, self._window))
        return MovedData(ProcessData(U @ self.shear(moves), Y - Y.mean(axis=0), self._spectra.weights), chain_rule)

    def _chosen(self, curves: np.ndarray) -> np.ndarray:
        return curves.reshape(len(curves), -1)[:, self._columns]


def _as_seen(metric: Metric, spectra: TrainingSpectra) -> ProcessData:
    return replace(spectra, U=spectra.U @ metric.shear, curves=slid(spectra.curves, spectra.U @ metric.drift)).columns()
