"""A surrogate of the whole frequency response."""

import itertools
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_array

from surrogates.base import blocks, check_whole, one_thread, to_unit_box
from surrogates.kriging.likelihood import (
    Data,
    Settings,
    best_settings,
    check_rows,
    condition,
    for_each_kernel,
    tune,
    tune_jointly,
)
from surrogates.kriging.process import KERNELS
from surrogates.validation import prediction_data, training_data

_KERNELS = ("matern32", "cauchy")
_SHEAR_STEP = 0.03
_SHARPNESS = 6  # How strongly a frequency prefers the metric with the least error.


class _Expert(NamedTuple):
    """Kriging of every frequency under one metric."""

    kernel: str
    metric: np.ndarray
    alpha: np.ndarray
    beta: np.ndarray
    errors: np.ndarray


class SpectrumSurrogate(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Design in, spectrum out. `y` holds levels in dB, one row a design and one column a frequency.

    A resonance moves with some combination of the inputs, so near it the level has a ridge that lies askew
    to the axes. Each of `windows` overlapping frequency windows therefore learns its own kriging metric,
    with shear. Each frequency then averages the metrics that predict it best when rows are left out.

    Parameters
    ----------
    frequencies_hz : the columns' frequencies, ascending. `band_average` needs them, unless they are
        evenly spaced and all are wanted.
    windows : about one for each resonance in the spectrum
    """

    def __init__(self, frequencies_hz: ArrayLike | None = None, windows: int = 20) -> None:
        self.frequencies_hz = frequencies_hz
        self.windows = windows

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        check_whole("windows", self.windows, least=0)
        inputs, levels, weights = self._checked(X, y, sample_weight)
        self.box_ = np.c_[inputs.min(axis=0), inputs.max(axis=0)]
        self._points = to_unit_box(inputs, self.box_)
        self._offset = levels.mean(axis=0)
        data = Data(self._points, levels - self._offset, weights)
        with one_thread():
            experts = _experts(data, self.windows)
        errors = np.maximum([expert.errors for expert in experts], 1e-300)
        shares = (errors.min(axis=0) / errors) ** _SHARPNESS
        self._experts, self._shares = experts, shares / shares.sum(axis=0)
        return self

    def _checked(
        self, X: ArrayLike, y: Any, sample_weight: ArrayLike | None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Inputs, levels and weights, with repeated rows merged."""
        if y is None:
            raise ValueError("SpectrumSurrogate requires y to be passed, but the target y is None")
        levels = check_array(y, dtype=np.float64, ensure_2d=False, ensure_all_finite=False)
        self._shape = levels.shape[1:]
        levels = levels.reshape(len(levels), -1)
        for row, column in np.argwhere(~np.isfinite(levels))[:1]:
            kind = "NaN" if np.isnan(levels[row, column]) else "infinity"
            raise ValueError(f"y holds {kind} in row {row}, column {column} (counting from 0)")
        inputs, _, weights = training_data(self, X, levels[:, 0], sample_weight)
        count = levels.shape[1]
        self._axis = np.asarray(range(count) if self.frequencies_hz is None else self.frequencies_hz, dtype=float)
        if self._axis.shape != (count,) or not (np.diff(self._axis) > 0).all():
            raise ValueError(f"frequencies_hz must ascend, with one for each of the {count} columns of y")
        rows, index = np.unique(np.c_[inputs, levels][weights > 0], axis=0, return_inverse=True)
        weights = np.bincount(index.ravel(), weights[weights > 0])
        check_rows(len(rows))
        return rows[:, :-count], rows[:, -count:], weights / weights.mean()

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The levels in dB, (designs, frequencies)."""
        parts = blocks(to_unit_box(prediction_data(self, X), self.box_), len(self._points))
        return np.vstack([self._levels(U) for U in parts]).reshape(-1, *self._shape)

    def _levels(self, U: np.ndarray) -> np.ndarray:
        levels = self._offset
        for (kernel, metric, alpha, beta, _), share in zip(self._experts, self._shares, strict=True):
            correlation = KERNELS[kernel](cdist(U @ metric, self._points @ metric, "sqeuclidean"))[0]
            levels = levels + share * (beta + correlation @ alpha)
        return levels

    def band_average(self, X: ArrayLike, band_hz: tuple[float, float] | None = None) -> np.ndarray:
        """The level in dB of the predicted energy's mean over a band, by default the whole spectrum."""
        levels = self.predict(X).reshape(-1, len(self._axis))
        low, high = self._axis[[0, -1]] if band_hz is None else band_hz
        if band_hz is not None and self.frequencies_hz is None:
            raise ValueError("a band needs the model's frequencies_hz")
        if not self._axis[0] <= low < high <= self._axis[-1]:
            raise ValueError(f"the band must ascend within {self._axis[0]:g} to {self._axis[-1]:g} Hz")
        nodes = self._axis.clip(low, high)
        peaks = levels.max(axis=1)
        energies = (np.interp(nodes, self._axis, row) for row in 10 ** ((levels - peaks[:, None]) / 10))
        return peaks + 10 * np.log10([np.trapezoid(energy, nodes) / (high - low) for energy in energies])


def _experts(data: Data, windows: int) -> list[_Expert]:
    """One for the whole spectrum without shear, and one for each window."""
    tuning = data.thinned()
    varying = tuning.Y[:, np.ptp(tuning.Y, axis=0) > 0]
    shared = best_settings(replace(tuning, Y=varying if varying.size else tuning.Y), _KERNELS)
    experts = [_expert(shared, np.eye(data.U.shape[1]), data)]
    pieces = np.array_split(varying, min(windows, varying.shape[1]) + 1, axis=1)
    for pair in itertools.pairwise(pieces):
        experts.append(_expert(*_sheared(shared, replace(tuning, Y=np.hstack(pair))), data))
    return experts


def _expert(settings: Settings, shear: np.ndarray, data: Data) -> _Expert:
    settings, process = condition(settings, replace(data, U=data.U @ shear))
    errors = data.weights @ process.left_out_errors() ** 2
    return _Expert(settings.kernel, settings.stretched(shear), process.alpha, process.beta, errors)


def _sheared(start: Settings, data: Data) -> tuple[Settings, np.ndarray]:
    """The likeliest settings and shear. Only as many of the weightiest inputs mix as the rows can support."""
    settings = tune(start, data, steps=30)
    n, k = data.U.shape
    mixing = np.isin(range(k), np.argsort(-settings.log_theta)[: int(np.sqrt(n / 2))])
    free = np.outer(mixing, mixing) & ~np.eye(k, dtype=bool)

    def shear(moves: np.ndarray) -> np.ndarray:
        matrix = np.eye(k)
        matrix[free] = _SHEAR_STEP * moves
        return matrix

    def reshape(moves: np.ndarray) -> tuple[Data, Any]:
        return replace(data, U=data.U @ shear(moves)), lambda by_u, by_y: _SHEAR_STEP * (data.U.T @ by_u)[free]

    settings, moves = tune_jointly(settings, reshape, free.sum(), steps=60)
    choices = for_each_kernel(settings, reshape(moves)[0], _KERNELS)
    return min(choices, key=lambda choice: choice.cost), shear(moves)
